// Package transcript turns a session's log into lines for the terminal.
//
// It draws from events and tools' cards alone, so a conversation looks the same
// whether it is live or resumed.
package transcript

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/code"
	"github.com/dsh/dsh/core/compaction"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/plugins/tui/cards"
	"github.com/dsh/dsh/plugins/tui/paint"
)

// Transcript is for one goroutine.
type Transcript struct {
	cards.Pen
	Cards driver.Cards

	out      []string
	reply    reply
	calls    []Call
	since    int64
	activity string
	// Messages that follow a prompt are its context. One that begins a turn is its cause.
	afterPrompt, turnBegins bool
}

// Call is a tool call that has no result yet.
type Call struct {
	ID   string
	Card *tool.Card

	name      string
	arguments jsontext.Value
	todos     []plan.Todo
}

// Live is the part of a conversation that may still change.
type Live struct {
	Lines []string
	Calls []Call
	// Since is when the running turn began, in epoch milliseconds, or 0.
	Since int64
	// Activity says what is going on, if more is known than that the agent works.
	Activity string
}

type drawer struct {
	kind string
	draw func(*Transcript, *session.Event)
}

func on[T any](kind session.Kind[T], draw func(*Transcript, T)) drawer {
	return drawer{string(kind), func(t *Transcript, e *session.Event) {
		if data, ok := kind.Of(e); ok {
			draw(t, data)
		}
	}}
}

// drawers begins with the fragments, which a replay can do without.
func drawers() []drawer {
	return []drawer{
		on(session.AssistantChunk, (*Transcript).chunk),
		on(session.AssistantMessage, (*Transcript).message),
		on(session.UserMessage, (*Transcript).userMessage),
		on(session.ToolCall, (*Transcript).call),
		on(session.ToolResult, (*Transcript).result),
		on(session.TurnEnd, (*Transcript).turnEnd),
		on(agent.Spliced, (*Transcript).spliced),
		on(agent.RetryScheduled, (*Transcript).retry),
		on(code.DispatchEnded, (*Transcript).dispatched),
		on(plan.TodosWritten, (*Transcript).todos),
		on(human.CommandStarted, (*Transcript).commandStart),
		on(human.CommandEnded, (*Transcript).commandEnd),
		on(compaction.Started, func(t *Transcript, _ compaction.Bracket) { t.activity = "Compacting" }),
		on(compaction.Ended, (*Transcript).compacted),
		{string(session.TurnStart), func(t *Transcript, e *session.Event) { t.since, t.turnBegins, t.afterPrompt = e.Time, true, false }},
	}
}

// Add draws events.
func (t *Transcript) Add(events ...*session.Event) {
	all := drawers()
	for _, e := range events {
		// A replacement changes what the model sees, not what happened.
		if i := slices.IndexFunc(all, func(d drawer) bool { return d.kind == e.Type }); i >= 0 && (e.Op == nil || !e.Op.Replace) {
			all[i].draw(t, e)
		}
	}
	t.flushText()
}

// Replay draws a log from the event with seq on.
func (t *Transcript) Replay(log session.Log, seq int) {
	var kinds []string
	for _, d := range drawers()[1:] {
		kinds = append(kinds, d.kind)
	}
	t.Add(slices.Collect(log.Since(seq, kinds...))...)
}

// Take returns the lines that have become final since the last call.
func (t *Transcript) Take() []string {
	lines := t.out
	t.out = nil
	return lines
}

// Live draws what is not final.
func (t *Transcript) Live() Live {
	live := Live{Calls: slices.Clone(t.calls), Since: t.since, Activity: t.activity}
	if t.reply.thought.Len() > 0 {
		live.Lines = t.thinking()
	} else {
		live.Lines = t.reply.margin(t.reply.stream.Pending())
	}
	return live
}

// block adds lines that stand apart from what came before.
func (t *Transcript) block(lines ...string) { t.out = append(append(t.out, ""), lines...) }

func (t *Transcript) call(call session.Call) {
	t.calls, t.activity = append(t.calls, t.newCall(call.CallID, call.Name, tool.ParseArguments(call.Arguments))), ""
}

func (t *Transcript) newCall(id, name string, arguments jsontext.Value) Call {
	return Call{ID: id, name: name, arguments: arguments, Card: t.Cards.Call(name, arguments)}
}

func (t *Transcript) result(result session.Result) {
	id, shown := driver.Outcome(result)
	i := slices.IndexFunc(t.calls, func(c Call) bool { return c.ID == id })
	if i < 0 {
		return
	}
	if call := t.calls[i]; call.todos != nil && !shown.IsError {
		t.block(append([]string{paint.Green.On("● ") + paint.Bold.On("To-dos")}, Todos(call.todos, t.Width)...)...)
	} else {
		t.block(t.finished(t.Pen, call, shown)...)
	}
	t.calls = slices.Delete(t.calls, i, i+1)
}

func (t *Transcript) finished(pen cards.Pen, call Call, shown tool.Shown) []string {
	return pen.Finished(call.Card, t.Cards.Result(call.name, call.arguments, shown), shown)
}

// dispatched draws a call that a program has made.
func (t *Transcript) dispatched(d code.Dispatched) {
	pen := t.Pen
	pen.Width -= 2
	lines := t.finished(pen, t.newCall(d.SubCallID, d.Name, d.Arguments), tool.Shown{IsError: d.IsError, Content: d.Content})
	t.block(paint.Indent(lines, "  ", "  ")...)
}

func (t *Transcript) todos(list plan.TodoList) {
	if i := slices.IndexFunc(t.calls, func(c Call) bool { return c.name == "todo_write" && c.todos == nil }); i >= 0 {
		t.calls[i].todos = list.Todos
	}
}

// Todos draws a to-do list.
func Todos(todos []plan.Todo, width int) (lines []string) {
	for _, todo := range todos {
		mark, style := "  ○ ", paint.Plain
		switch todo.Status {
		case "completed":
			mark, style = paint.Green.On("  ✓ "), paint.Dim
		case "in_progress":
			mark, style = paint.Accent.On("  ◐ "), paint.Bold
		}
		lines = append(lines, paint.Hang(mark, style.On(paint.OneLine(todo.Content)), width)...)
	}
	return lines
}

// Prompt draws what the user typed.
func Prompt(text string, width int) []string {
	return paint.Hang(paint.Accent.And(paint.Bold).On("› "), paint.Bold.On(paint.Clean(strings.TrimSpace(text))), width)
}

func (t *Transcript) userMessage(m *llm.Message) {
	switch text := llm.TextOf(m.Content); {
	case m.Source.Kind == llm.FromUser:
		t.afterPrompt = true
		lines := Prompt(text, t.Width)
		for _, block := range m.Content {
			if block.Attachment != nil {
				lines = append(lines, paint.Fit(paint.Dim.On("  [image] "+paint.OneLine(block.Attachment.Name)), t.Width))
			}
		}
		t.block(t.Fold(lines, promptLines)...)
	case m.Source.Plugin == shellSource: // drawn when it was run
	case t.Unfolded:
		t.block(append([]string{paint.Dim.On("◇ " + paint.OneLine(label(m.Source)))}, paint.Hang("  ", paint.Dim.On(paint.Clean(text)), t.Width)...)...)
	case t.afterPrompt || slices.Contains([]string{"instructions", "catalog", "snapshot"}, m.Source.Form):
	case m.Source.Kind == "goal":
		t.block(paint.Fit(paint.Dim.On("◇ Working toward the goal"), t.Width))
	case m.Source.Summary != "":
		t.block(paint.Fit(paint.Dim.On("◇ "+paint.OneLine(m.Source.Summary)), t.Width))
	case t.turnBegins || m.Source.Form == "relay":
		t.block(paint.Fit(paint.Dim.On("◇ "+paint.OneLine(label(m.Source)+": "+cut.Head(text, 4*t.Width))), t.Width))
	}
	t.turnBegins = false
}
