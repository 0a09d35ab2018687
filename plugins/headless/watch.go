package headless

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/jsonx"
)

// watch shows the run as it goes: as events with --json, or as progress on a
// terminal. It follows with a cursor, so a slow reader never holds up the agent.
// Finish shows the rest.
func (r *runner) watch(a agent.Agent) (finish func() error) {
	var out *bufio.Writer
	var show func(*session.Event)
	switch {
	case r.JSON:
		out = bufio.NewWriter(r.run.Stdout)
		show = func(e *session.Event) {
			// The writer keeps its first error for Flush.
			_ = json.MarshalWrite(out, e, jsonx.Options)
			_ = out.WriteByte('\n')
		}
	case isTerminal(r.run.Stderr):
		out = bufio.NewWriter(r.run.Stderr)
		show = func(e *session.Event) { r.showProgress(out, a, e) }
	default:
		return func() error { return nil }
	}
	ctx, stop := context.WithCancel(context.Background())
	cursor, done := a.Session().Follow(r.from), make(chan error, 1)
	go func() {
		var failed error
		for events, ended := cursor.Next(ctx); ended == nil && failed == nil; events, ended = cursor.Next(ctx) {
			for e := range events {
				show(e)
			}
			failed = out.Flush()
		}
		done <- failed
	}()
	return func() error {
		stop()
		return <-done
	}
}

func (r *runner) showProgress(out io.Writer, a agent.Agent, e *session.Event) {
	line := func(mark, text string) {
		first, _, more := strings.Cut(strings.TrimSpace(text), "\n")
		if short := cut.Head(first, 160); more || short != first {
			first = short + " …"
		}
		fmt.Fprintln(out, mark, inert.Text(first))
	}
	if call, ok := session.ToolCall.Of(e); ok {
		line("•", driver.CardsOf(r.c, a).Call(call.Name, tool.ParseArguments(call.Arguments)).Title)
	}
	if result, ok := session.ToolResult.Of(e); ok {
		if _, shown := driver.Outcome(result); shown.IsError {
			line("  ✗", inert.Output(llm.TextOf(shown.Content)))
		}
	}
	if retry, ok := agent.RetryScheduled.Of(e); ok {
		line("↻", fmt.Sprintf("retry %d in %.1f s: %s", retry.Retry, retry.DelayMs/1000, retry.Failure.Message))
	}
}
