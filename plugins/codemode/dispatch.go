package codemode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/code"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// maxLoggedBytes bounds what the log keeps of an inner result. The program gets all of it.
const maxLoggedBytes = 50_000

// dispatcher runs one program's calls. They start in the program's order; a
// safe call takes one seat and any other takes them all.
type dispatcher struct {
	c       *kernel.Context
	tools   tool.Tools
	outer   *tool.Call
	seats   chan struct{}
	dropped atomic.Int64

	mu     sync.Mutex
	count  int
	seated chan struct{} // closed once the newest call has its seats
}

func newDispatcher(c *kernel.Context, tools tool.Tools, outer *tool.Call) *dispatcher {
	seats := 1
	if nesting, ok := tools.(tool.Nesting); ok {
		seats = nesting.MaxSubCalls()
	}
	d := &dispatcher{c: c, tools: tools, outer: outer, seats: make(chan struct{}, seats), seated: make(chan struct{})}
	close(d.seated)
	return d
}

func (d *dispatcher) namespace() code.Namespace {
	functions := map[string]code.Function{}
	for _, schema := range withoutRunCode(d.tools.Schemas(d.outer.Agent)) {
		functions[schema.Name] = func(ctx context.Context, args jsontext.Value) (jsontext.Value, error) {
			return d.begin(ctx, schema.Name, args)()
		}
	}
	class := &code.ErrorClass{Name: "ToolCallError", MemberNameProperty: "toolName"}
	return code.Namespace{Global: "tools", Functions: functions, Begin: d.begin, ErrorClass: class}
}

func (d *dispatcher) begin(ctx context.Context, name string, args jsontext.Value) func() (jsontext.Value, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	previous, seated := d.seated, make(chan struct{})
	d.count, d.seated = d.count+1, seated
	call := &tool.Call{
		ID: fmt.Sprintf("%s:code:%d", d.outer.ID, d.count), RootID: d.outer.RootID,
		Name: name, Arguments: args, Agent: d.outer.Agent, Parent: d.outer,
	}
	return func() (jsontext.Value, error) {
		<-previous
		defer d.seat(call)()
		err := context.Cause(ctx)
		if err == nil && call.Agent != nil {
			_, err = code.DispatchStarted.Append(call.Agent.Session(), record(call))
		}
		close(seated)
		var value jsontext.Value
		if err == nil {
			value, err = d.execute(ctx, call)
		}
		if err != nil && ctx.Err() != nil {
			d.dropped.Add(1)
		}
		return value, err
	}
}

// seat waits for room. Calls that hold seats end with the program, so it needs no context.
func (d *dispatcher) seat(call *tool.Call) (leave func()) {
	n := cap(d.seats)
	if d.tools.ExecutionMode(call).Kind == "parallel" {
		n = 1
	}
	for range n {
		d.seats <- struct{}{}
	}
	return func() {
		for range n {
			<-d.seats
		}
	}
}

func record(call *tool.Call) code.Dispatch {
	return code.Dispatch{RootCallID: call.RootID, ParentCallID: call.Parent.ID, SubCallID: call.ID, Name: call.Name, Arguments: call.Arguments}
}

func (d *dispatcher) execute(ctx context.Context, call *tool.Call) (jsontext.Value, error) {
	result := d.tools.Execute(ctx, d.c, call)
	for _, message := range result.AdditionalContexts {
		d.outer.DeferContext(message)
	}
	// A program cannot look at an image, so the model gets it.
	if !result.IsError && slices.ContainsFunc(result.Content, func(b llm.Block) bool { return b.Type == llm.ImageBlock }) {
		d.outer.DeferContext(llm.NewMessage(llm.User, llm.Source{Kind: llm.FromPlugin, Plugin: runCode}, result.Content...))
	}
	if result.ConcludesTurn {
		d.outer.ConcludeTurn()
	}
	if err := d.log(ctx, call, result); err != nil {
		return nil, err
	}
	switch {
	case !result.IsError:
		return jsonx.Marshal(result.Value)
	case result.Error != nil:
		return nil, errors.New(result.Error.Message)
	}
	return nil, errors.New(llm.TextOf(result.Content))
}

func (d *dispatcher) log(ctx context.Context, call *tool.Call, result tool.Result) error {
	if call.Agent == nil {
		return nil
	}
	entry := code.Entry{Call: d.outer, Agent: call.Agent, SubCallID: call.ID, Name: call.Name, IsError: result.IsError, Content: result.Content}
	content, err := code.Logging.Run(ctx, d.c, entry, func(context.Context) ([]llm.Block, error) { return result.Content, nil })
	if err != nil {
		// The listener may have been there to keep something out of the log.
		content = []llm.Block{llm.Text("[not logged: " + err.Error() + "]")}
	}
	if text := llm.TextOf(content); len(text) > maxLoggedBytes {
		content = []llm.Block{llm.Text(fmt.Sprintf("%s\n[%d bytes in all]", cut.Head(text, maxLoggedBytes), len(text)))}
	}
	_, err = code.DispatchEnded.Append(call.Agent.Session(), code.Dispatched{Dispatch: record(call), IsError: result.IsError, Content: content})
	return err
}
