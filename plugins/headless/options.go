package headless

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/opening"
)

const (
	maxTaskBytes = 16 << 20
	// pipePatience is how long a task given as arguments waits for piped input to
	// begin. Many callers leave standard input open and never write to it.
	pipePatience = 500 * time.Millisecond
)

const help = `Usage: dsh run [flags] [task ...]

Runs one task to its end and prints the answer. Standard input is the task, or
is added to it; write - among the words to wait for input that is slow to start.

`

// options is the command line. Patches may read it as ctx.headlessStartup.
type options struct {
	Task string `json:"task"`
	JSON bool   `json:"json"`
	opening.Choice
	usage.Limits

	awaitInput bool
	flags      *pflag.FlagSet
	problem    error
}

func parse(args []string) *options {
	o := &options{flags: pflag.NewFlagSet("dsh run", pflag.ContinueOnError)}
	f := o.flags
	f.SortFlags, f.Usage = false, func() {}
	f.SetOutput(io.Discard)
	o.Declare(f)
	f.BoolVar(&o.JSON, "json", false, "print the log's events, one a line, instead of the answer")
	f.IntVar(&o.MaxSteps, "max-steps", 0, "fail rather than make more than `n` steps")
	f.IntVar(&o.MaxTokens, "max-tokens", 0, "stop once `n` tokens of input and output are used")
	f.Float64Var(&o.MaxCost, "max-cost", 0, "stop once this many US `dollars` are spent")
	o.problem = f.Parse(args)
	o.awaitInput = slices.Contains(f.Args(), "-")
	o.Task = strings.TrimSpace(strings.Join(slices.DeleteFunc(f.Args(), func(word string) bool { return word == "-" }), " "))
	switch {
	case o.problem != nil:
		o.problem = fmt.Errorf("%w; see dsh run --help, and put -- before a task that starts with a dash", o.problem)
	case o.Continue && f.Changed("resume"):
		o.problem = errors.New("use --continue or --resume, not both")
	case f.Changed("resume") && o.Resume == "":
		o.problem = errors.New("--resume needs an id; dsh sessions list shows them")
	case f.Changed("max-steps") && o.MaxSteps < 1:
		o.problem = errors.New("--max-steps must be at least 1")
	case f.Changed("max-tokens") && o.MaxTokens < 1:
		o.problem = errors.New("--max-tokens must be at least 1")
	case f.Changed("max-cost") && (o.MaxCost == 0 || o.Validate() != nil):
		o.problem = errors.New("--max-cost must be an amount above 0, such as 0.50")
	}
	return o
}

// wholeTask joins the task's words and standard input.
func (o *options) wholeTask(run *launch.Launch) (string, error) {
	var input string
	if o.awaitInput || !isTerminal(run.Stdin) {
		var err error
		if input, err = readInput(run, o.awaitInput || o.Task == ""); err != nil {
			return "", fmt.Errorf("standard input: %w", err)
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
	text, err := io.ReadAll(io.LimitReader(decoded, maxTaskBytes+1))
	if len(text) > maxTaskBytes {
		return "", fmt.Errorf("it is longer than %d MiB; save it to a file and name that in the task", maxTaskBytes>>20)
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
		close(late)
		return false
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(interface{ Fd() uintptr })
	return ok && term.IsTerminal(int(file.Fd()))
}
