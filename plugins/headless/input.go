package headless

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/bounded"
)

const (
	maxTaskBytes = 16 << 20
	// pipePatience is how long a task given as arguments waits for input that is
	// not a pipeline's. Many callers leave standard input open and never write to it.
	pipePatience = 500 * time.Millisecond
)

// wholeTask joins the task's words and standard input.
func (o *options) wholeTask(ctx context.Context, run *launch.Launch) (string, error) {
	var input string
	if o.awaitInput || !isTerminal(run.Stdin) {
		// A read can't be cancelled, so a signal leaves it behind.
		done := make(chan error, 1)
		go func() {
			var err error
			input, err = readInput(run, o.awaitInput || o.Task == "")
			done <- err
		}()
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case err := <-done:
			if err != nil {
				return "", fmt.Errorf("standard input: %w", err)
			}
		}
	}
	task := strings.TrimSpace(o.Task + "\n\n" + input)
	if task == "" {
		return "", errors.New(`no task was given: try dsh run "explain this project", or dsh run --help`)
	}
	return task, nil
}

func readInput(run *launch.Launch, wait bool) (string, error) {
	input := bufio.NewReader(run.Stdin)
	if !wait && !begins(run, input) {
		return "", nil
	}
	decoded := transform.NewReader(input, unicode.BOMOverride(transform.Nop))
	text, err := bounded.All(decoded, maxTaskBytes)
	if errors.Is(err, bounded.TooLarge(maxTaskBytes)) {
		return "", fmt.Errorf("%w; save it to a file and name that in the task", err)
	}
	return string(text), err
}

// begins reports whether input starts in time, and says so if it starts later.
func begins(run *launch.Launch, input *bufio.Reader) bool {
	started, late := make(chan bool), make(chan struct{})
	go func() {
		_, err := input.Peek(1)
		select {
		case started <- err == nil:
		case <-late:
			if err == nil {
				run.Report("standard input began after the task had started and was left out; add - to the task to wait for it")
			}
		}
	}()
	select {
	case ok := <-started:
		return ok
	case <-time.After(pipePatience):
		if inPipeline(run.Stdin) {
			return <-started
		}
		// Its writer may have finished while we looked.
		select {
		case ok := <-started:
			return ok
		case <-time.After(pipePatience / 10):
			close(late)
			return false
		}
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(interface{ Fd() uintptr })
	return ok && term.IsTerminal(int(file.Fd()))
}
