package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/scrollback"
)

const (
	backgroundKey      = "run_in_background"
	backgroundProperty = `{"type":"boolean","description":"Return a job id at once; for servers and long work."}`
	// maxUnread bounds the live output that waits for a reader.
	maxUnread = 128 << 10
)

// withBackground adds the parameter to the schema of a tool that allows it.
func withBackground(d *tool.Definition, schema llm.ToolSchema) *llm.ToolSchema {
	var object struct {
		Properties struct {
			Declared   jsontext.Value `json:",embed"`
			Background jsontext.Value `json:"run_in_background"`
		} `json:"properties"`
		Rest jsontext.Value `json:",embed"`
	}
	if !d.Background || jsonx.Unmarshal(schema.Parameters, &object) != nil {
		return nil
	}
	object.Properties.Background = jsontext.Value(backgroundProperty)
	schema.Parameters = jsonx.Must(object)
	return &schema
}

func (r *registry) schemaFor(t *registered, a agent.Agent) *llm.ToolSchema {
	if t.detachable != nil {
		if service, ok := jobs.Service.Lookup(r.c); ok && service.Serves(a) {
			return t.detachable
		}
	}
	return &t.schema
}

// split takes run_in_background out of the arguments, as the tool's own check doesn't know it.
func (t *registered) split(arguments jsontext.Value) (own jsontext.Value, background bool, err error) {
	if !t.Background || arguments.Kind() != '{' || !bytes.Contains(arguments, []byte(backgroundKey)) {
		return arguments, false, nil
	}
	var object struct {
		Background bool           `json:"run_in_background,omitzero"`
		Rest       jsontext.Value `json:",embed"`
	}
	if err := jsonx.Unmarshal(arguments, &object); err != nil {
		return arguments, false, tool.InvalidArgs("invalid arguments for %s: %s must be true or false", t.Name, backgroundKey)
	}
	background, object.Background = object.Background, false
	return jsonx.Must(object), background, nil
}

// startedJob reports whether a result is a job's start, which the tool's card knows nothing of.
func (t *registered) startedJob(arguments jsontext.Value, shown tool.Shown) bool {
	_, background, _ := t.split(arguments)
	return background && len(shown.Meta) == 0
}

// detach runs an admitted call until its body detaches, and makes the job's
// start its result. A body that ends before that gives the result itself.
func (r *registry) detach(ctx context.Context, outer *run) {
	service, ok := jobs.Service.Lookup(r.c)
	if !ok {
		outer.result = tool.Failure(errors.New("background jobs are not available: leave out " + backgroundKey))
		return
	}
	work, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	unlink := context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })
	defer unlink()
	b := &background{registry: r, run: *outer, ctx: work, cancel: cancel, ended: make(chan struct{}), live: scrollback.Buffer{Limit: maxUnread}}

	started := make(chan string, 1)
	b.call.OnDetach(sync.OnceValue(func() error {
		if work.Err() != nil || !unlink() {
			return errNotDispatched
		}
		id, err := service.Start(jobs.Start{Kind: b.call.Name, Label: b.label(), Owner: b.call.Agent, Run: b.hooks})
		if err == nil {
			started <- id
		}
		return err
	}))
	go b.execute()

	var id string
	select {
	case id = <-started:
	case <-b.ended:
		if len(started) > 0 { // a quick job has both started and ended
			id = <-started
		}
	}
	if id == "" {
		cancel(nil)
		outer.result = b.result
		return
	}
	value := jobs.Started{Kind: "background", JobID: id}
	outer.tool = nil // this value is not the tool's to render
	outer.result = tool.Result{Value: value, Shown: tool.Shown{Content: []llm.Block{llm.Text(value.Text())}}}
}

// background is a call that runs as a job.
type background struct {
	run
	registry *registry
	ctx      context.Context
	cancel   context.CancelCauseFunc
	ended    chan struct{}
	live     scrollback.Buffer
	cursor   int
}

func (b *background) execute() {
	defer close(b.ended)
	defer tool.Progress.On(b.registry.c.In(b.call.Scope()), func(p tool.Partial) {
		if p.Call == b.call {
			b.live.Add(p.Text)
		}
	})()
	b.registry.execute(b.ctx, &b.run)
}

func (b *background) label() string {
	card := b.registry.PresentCall(b.call.Name, b.arguments, b.call.Agent)
	if card.Title == "" || card.Title == b.call.Name {
		return b.call.Name + " " + string(b.arguments)
	}
	return card.Title
}

func (b *background) hooks() (jobs.Hooks, error) {
	return jobs.Hooks{
		Cancel:     func(reason string) error { b.cancel(errors.New(reason)); return nil },
		Done:       b.outcome,
		ReadOutput: func() string { return b.live.Advance(&b.cursor) },
	}, nil
}

// outcome has the result reviewed as a foreground one would be.
func (b *background) outcome(context.Context) (jobs.Outcome, error) {
	<-b.ended
	defer b.cancel(nil)
	ctx, stop := context.WithCancel(context.WithoutCancel(b.ctx)) // a killed call is reviewed too
	defer stop()
	defer context.AfterFunc(b.registry.c.Lifetime(), stop)()
	result := b.registry.review(ctx, &b.run)
	if b.call.Agent != nil {
		for _, message := range result.AdditionalContexts {
			_ = b.call.Agent.Inject(message) // fails only once the agent has ended
		}
	}

	outcome := jobs.Outcome{Status: jobs.Completed, Output: llm.TextOf(result.Content), Detail: b.detail(result)}
	untouched := slices.EqualFunc(result.Content, b.result.Content, func(a, b llm.Block) bool { return a.Text == b.Text })
	switch closing := b.tool.Value.Output.Closing; {
	case b.result.IsError && b.ctx.Err() == nil && b.tool.Owner.Lifetime().Err() != nil:
		outcome.Status, outcome.Detail = jobs.Failed, "its plugin was unloaded or has crashed"
	case b.result.IsError && b.ctx.Err() != nil:
		if outcome.Status = jobs.Killed; untouched {
			outcome.Output = "" // what it had written says more than the cancellation
		}
	case result.IsError:
		outcome.Status = jobs.Failed
	case untouched && closing != nil:
		_ = b.tool.Owner.Call(func() error { // without it, the whole text serves
			text, err := closing(b.arguments, result.Value)
			if err == nil {
				outcome.Closing = &text
			}
			return err
		})
	}
	return outcome, nil
}

func (b *background) detail(result tool.Result) string {
	switch card := b.registry.PresentResult(b.call.Name, b.arguments, result.Shown, b.call.Agent); {
	case card == nil:
	case card.Signal != "":
		return "signal: " + card.Signal
	case card.ExitCode != nil:
		return fmt.Sprint("exit code: ", *card.ExitCode)
	}
	return ""
}
