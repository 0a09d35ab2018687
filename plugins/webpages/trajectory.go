package webpages

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/code"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/kernel"
)

const summaryLength = 140

// Trajectory is the row web-trajectory. The page gets a short line for each
// event, and asks for the rest when it is wanted.
var Trajectory = methods("dsh:web-trajectory", func(c *kernel.Context) error {
	sessions := server.SessionService.Get(c)
	return errors.Join(
		server.Serve(c, "trajectory.follow", func(ctx context.Context, request inSession, send server.Send) error {
			var t *tracer
			return ticking(ctx).Follow(ctx, func() error {
				s, err := sessions.View(ctx, request.SessionID)
				if err != nil {
					return err
				}
				whole := t == nil || t.session != s
				if whole {
					t = &tracer{session: s, calls: map[string]*span{}}
				}
				if spans := t.advance(); whole || len(spans) > 0 {
					return send(object{"whole": whole, "spans": spans})
				}
				return nil
			})
		}),
		server.Handle(c, "trajectory.search", func(ctx context.Context, request struct {
			inSession
			Query string `json:"query"`
		}) ([]int, error) {
			s, err := sessions.View(ctx, request.SessionID)
			if err != nil {
				return nil, err
			}
			return search(s, request.Query), nil
		}),
		server.Handle(c, "trajectory.detail", func(ctx context.Context, request struct {
			inSession
			span
		}) (object, error) {
			s, err := sessions.View(ctx, request.SessionID)
			if err != nil {
				return nil, err
			}
			return detail(s.Log(), request.span)
		}))
}, server.SessionService)

// span is an event together with the one that answers it.
type span struct {
	Seq    int `json:"seq"`
	Result int `json:"result,omitzero"`
	// Lane is input, model, tool or other.
	Lane    string     `json:"lane"`
	Name    string     `json:"name"`
	Summary string     `json:"summary,omitzero"`
	CallID  string     `json:"callId,omitzero"`
	Turn    int        `json:"turn"`
	Step    int        `json:"step,omitzero"`
	Start   int64      `json:"start"`
	First   int64      `json:"first,omitzero"` // the model's first fragment
	End     int64      `json:"end,omitzero"`
	Failed  bool       `json:"failed,omitzero"`
	Usage   *llm.Usage `json:"usage,omitzero"`
}

// tracer folds a log into spans, reading each event once.
type tracer struct {
	session    *session.Session
	next       int
	turn, step int
	asked      int64 // when the step's request could begin
	reply      *span // the one that is arriving
	calls      map[string]*span
	changed    map[int]*span
}

// advance returns the spans that are new or have changed, in order.
func (t *tracer) advance() []*span {
	t.changed = map[int]*span{}
	log := t.session.Log()
	for event := range log.Since(t.next) {
		t.add(event)
	}
	t.next = log.Len()
	return slices.SortedFunc(maps.Values(t.changed), func(a, b *span) int { return a.Seq - b.Seq })
}

func (t *tracer) open(event *session.Event, lane, name, text string) *span {
	s := &span{Seq: event.Seq, Lane: lane, Name: name, Summary: summary(text), Turn: t.turn, Step: t.step, Start: event.Time}
	t.changed[s.Seq] = s
	return s
}

func (t *tracer) finish(s *span, event *session.Event, failed bool) {
	if s != nil {
		s.Result, s.End, s.Failed, t.changed[s.Seq] = event.Seq, event.Time, failed, s
	}
}

func (t *tracer) add(event *session.Event) {
	switch event.Type {
	case string(session.TurnStart):
		data, _ := session.TurnStart.Of(event)
		t.turn, t.step = data.Turn, 0
	case string(session.StepStart):
		data, _ := session.StepStart.Of(event)
		t.step, t.asked = data.Step, event.Time
	case string(session.StepEnd):
		t.finish(t.reply, event, true)
		t.reply = nil
	case string(session.AssistantChunk):
		t.beginReply(event)
	case string(session.AssistantMessage):
		t.endReply(event)
	case string(session.UserMessage):
		if message, ok := session.UserMessage.Of(event); ok && message != nil {
			t.open(event, "input", cmp.Or(message.Source.Plugin, message.Source.Kind), textOf(message.Content)).End = event.Time
		}
	case string(session.ToolCall):
		call, _ := session.ToolCall.Of(event)
		t.beginCall(event, call.CallID, call.Name, call.Arguments)
	case string(code.DispatchStarted):
		call, _ := code.DispatchStarted.Of(event)
		t.beginCall(event, call.SubCallID, call.Name, string(call.Arguments))
	case string(session.ToolResult):
		if result, ok := session.ToolResult.Of(event); ok && result.Message != nil {
			t.endCall(event, result.Message.Source.CallID, slices.ContainsFunc(result.Message.Content, func(b llm.Block) bool { return b.IsError }))
		}
	case string(code.DispatchEnded):
		result, _ := code.DispatchEnded.Of(event)
		t.endCall(event, result.SubCallID, result.IsError)
	default:
		ended, _ := session.TurnEnd.Of(event)
		t.note(event).Failed = ended.Reason.Kind == session.Errored
	}
}

func (t *tracer) note(event *session.Event) *span {
	s := t.open(event, "other", event.Type, string(event.Data[:min(len(event.Data), 4*summaryLength)]))
	s.End = event.Time
	return s
}

func (t *tracer) beginReply(event *session.Event) {
	if t.reply == nil {
		t.reply = t.open(event, "model", "", "")
		t.reply.Start, t.reply.First = cmp.Or(t.asked, event.Time), event.Time
	}
}

func (t *tracer) endReply(event *session.Event) {
	t.beginReply(event)
	if reply, ok := session.AssistantMessage.Of(event); ok && reply.Message != nil {
		t.reply.Name, t.reply.Summary, t.reply.Usage = reply.Message.Source.Model, summary(textOf(reply.Message.Content)), reply.Usage
		t.finish(t.reply, event, reply.Interrupted)
	}
	t.reply = nil
}

func (t *tracer) beginCall(event *session.Event, id, name, arguments string) {
	t.calls[id] = t.open(event, "tool", name, arguments)
	t.calls[id].CallID = id
}

func (t *tracer) endCall(event *session.Event, id string, failed bool) {
	if t.calls[id] == nil { // a result that was rewritten, or whose call never began
		t.note(event).Failed = failed
	}
	t.finish(t.calls[id], event, failed)
	delete(t.calls, id)
}

// textOf is what a message says, or else which tools it calls.
func textOf(blocks []llm.Block) string {
	var called []string
	for _, block := range blocks {
		if block.Type == llm.TextBlock && strings.TrimSpace(block.Text) != "" {
			return block.Text
		}
		if block.Type == llm.ToolCallBlock {
			called = append(called, "→ "+block.Name)
		}
	}
	return strings.Join(called, " ")
}

func summary(text string) string {
	text, _ = textfile.Clip(text, summaryLength)
	return strings.Join(strings.Fields(text), " ")
}

// search returns the events whose data holds the query, in any case.
func search(s *session.Session, query string) (found []int) {
	escape := func(text []byte) []byte {
		quoted := jsonx.AppendString(nil, string(text))
		return quoted[1 : len(quoted)-1]
	}
	once := escape([]byte(strings.ToLower(query)))
	twice := escape(once) // a call's arguments are JSON within JSON
	for event := range s.Since(0) {
		if event.Type == string(session.AssistantChunk) {
			continue
		}
		if data := bytes.ToLower(event.Data); bytes.Contains(data, once) || bytes.Contains(data, twice) || strings.Contains(event.Type, query) {
			found = append(found, event.Seq)
		}
	}
	return found
}

// detail gives a span's events in full, and what the model had been told at the time.
func detail(log session.Log, s span) (object, error) {
	if min(s.Seq, s.Result) < 0 || max(s.Seq, s.Result) >= log.Len() {
		return nil, server.Errorf("bad-request", "the session has no such event")
	}
	found := object{"event": log.At(s.Seq)}
	if s.Result > 0 {
		found["result"] = log.At(s.Result)
	}
	var last *session.Event
	for event := range log.Since(0, string(session.RequestHeader)) {
		if event.Seq > s.Seq {
			break
		}
		last = event
	}
	change, _ := session.RequestHeader.Of(last)
	if s.Lane == "model" {
		found["request"] = change.Header
	}
	for _, tool := range change.Header.Tools {
		if s.Lane == "tool" && tool.Name == s.Name {
			found["schema"] = tool
		}
	}
	return found, nil
}
