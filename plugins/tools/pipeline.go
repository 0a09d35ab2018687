package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/stack"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
)

// cancelGrace is how long a cancelled body may take to return what it has.
const cancelGrace = time.Second

// run is one call on its way through the pipeline.
type run struct {
	call    *tool.Call
	tool    *entry
	refusal error
	result  tool.Result
	// arguments are the call's without run_in_background.
	arguments jsontext.Value
}

func (r *registry) Execute(ctx context.Context, c *kernel.Context, call *tool.Call) tool.Result {
	run := r.prepare(ctx, c, call)
	r.dispatch(ctx, run)
	return r.finish(ctx, run)
}

func (r *registry) prepare(ctx context.Context, caller *kernel.Context, call *tool.Call) *run {
	if call.ID == "" {
		call.ID = uuid.NewString()
	}
	if call.Parent != nil {
		call.RootID = cmp.Or(call.RootID, call.Parent.RootID)
	}
	call.RootID = cmp.Or(call.RootID, call.ID)
	if len(call.Arguments) == 0 {
		call.Arguments = jsontext.Value("{}")
	}
	run := &run{call: call, arguments: call.Arguments}
	if ctx.Err() == nil {
		run.refusal = r.admit(ctx, caller, call)
	}
	if run.tool = r.find(call.Name, call.Agent); run.tool == nil && caller.Fiber().State() == kernel.Active {
		r.c.Kernel().Pause(ctx) // its plugin may be reloading
		run.tool = r.find(call.Name, call.Agent)
	}
	if ctx.Err() != nil {
		run.refusal = errNotDispatched
	}
	return run
}

var errNotDispatched = &tool.Error{Name: "AbortError", Code: tool.CodeNotDispatched, Message: "the call was cancelled before it started"}

func (r *registry) dispatch(ctx context.Context, run *run) {
	if run.refusal == nil && run.tool != nil {
		var background bool
		if run.arguments, background, run.refusal = run.tool.Value.split(run.call.Arguments); background {
			r.detach(ctx, run)
			return
		}
	}
	r.execute(ctx, run)
}

func (r *registry) execute(ctx context.Context, run *run) {
	err := run.refusal
	if err == nil {
		var began atomic.Bool
		run.result, err = tool.Execute.Run(ctx, r.c, run.call, func(ctx context.Context) (tool.Result, error) {
			began.Store(true)
			result, err := r.runBody(ctx, run)
			if err != nil {
				return tool.Failure(err), nil
			}
			return result, nil
		})
		if err != nil && began.Load() { // a listener has failed around the body
			err = fmt.Errorf("%w; the call had started and may have had effects", err)
		}
	}
	if err == nil && !run.result.IsError && run.result.Content == nil && run.result.Value != nil && run.tool != nil {
		run.result, err = run.withValue(run.result, run.result.Value) // a listener has answered for the tool
	}
	if err != nil {
		run.result = tool.Failure(err)
	}
}

func (r *registry) runBody(ctx context.Context, run *run) (tool.Result, error) {
	if ctx.Err() != nil {
		return tool.Result{}, errNotDispatched
	}
	if run.tool == nil {
		return tool.Result{}, r.unknownTool(run.call)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(run.tool.Owner.Lifetime(), func() { cancel(kernel.ErrClosed) })()

	var result tool.Result
	done := make(chan error, 1)
	go func() {
		stack.Reserve()
		done <- run.tool.Owner.Call(func() error {
			if !run.tool.Value.Detaches {
				if err := run.call.Detach(); err != nil {
					return err
				}
			}
			made, err := run.tool.Value.execute(ctx, run.arguments, run.call)
			if err == nil {
				result, err = run.present(made)
			}
			return err
		})
	}()
	if err := awaitBody(ctx, done); err != nil {
		return tool.Result{}, err
	}
	return result, nil
}

// awaitBody gives up on a body that ignores its cancellation.
func awaitBody(ctx context.Context, done <-chan error) (err error) {
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(cancelGrace):
			err = ctx.Err()
		}
	}
	if err == nil || ctx.Err() == nil {
		return err
	}
	// A plugin that unloads because it has crashed says so itself.
	if errors.Is(context.Cause(ctx), kernel.ErrClosed) && !errors.Is(err, context.Canceled) && !errors.Is(err, kernel.ErrClosed) {
		return err
	}
	if cause, ok := errors.AsType[*tool.Error](context.Cause(ctx)); ok {
		return cause
	}
	return tool.Errorf("AbortError", tool.CodeAborted, "the call was stopped and may have had effects: %v", context.Cause(ctx))
}

func (r *registry) unknownTool(call *tool.Call) error {
	var names []string
	for _, schema := range r.Schemas(call.Agent) {
		names = append(names, schema.Name)
	}
	return tool.Errorf("ToolNotFoundError", tool.CodeUnknownTool, "there is no tool %q%s", call.Name, suggest.Hint(call.Name, names))
}
