package webapi

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/goal"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// outputTail is how much of a running call's output the page is shown.
const outputTail = 16 << 10

type projection = func(*session.Session, agent.Agent) any

func (h *hub) Project(c *kernel.Context, key string, compute projection) (kernel.Dispose, error) {
	defer h.Refresh()
	return h.projections.Add(c.In(nil), key, compute)
}

func (h *hub) Refresh() { h.changed.Notify() }

func (h *hub) projected(s *session.Session, a agent.Agent) map[string]jsontext.Value {
	values := map[string]jsontext.Value{}
	for _, p := range h.projections.List(nil) {
		var value jsontext.Value
		err := p.Owner.Call(func() (err error) {
			value, err = jsonx.Marshal(p.Value(s, a))
			return err
		})
		if err == nil { // one that fails keeps its last value
			values[p.Name] = value
		}
	}
	return values
}

// latest projects the data of the last event of a kind.
func latest[T any](kind session.Kind[T]) projection {
	return func(s *session.Session, _ agent.Agent) any {
		if e := s.Latest(string(kind)); e != nil {
			return e.Data
		}
		return nil
	}
}

func (h *hub) project() (err error) {
	builtIn := map[string]projection{
		"running":    func(_ *session.Session, a agent.Agent) any { return a != nil && a.Status() == agent.Running },
		"elsewhere":  func(s *session.Session, a agent.Agent) any { return a == nil && runsElsewhere(s) },
		"queue":      queueOf,
		"todoList":   latest(plan.TodosWritten),
		"goalChange": latest(goal.Recorded),
		"model":      h.modelOf,
		"planMode":   h.planModeOf,
		"permission": h.permissionOf,
		"preset":     h.presetOf,
		"usage":      h.usageOf,
		"jobs":       func(s *session.Session, _ agent.Agent) any { return h.jobsOf(s.ID()) },
		"output":     watchOutput(h),
	}
	for key, compute := range builtIn {
		_, failed := h.Project(h.c, key, compute)
		err = errors.Join(err, failed)
	}
	plan.Switched.On(h.c, func(agent.Subject) { h.Refresh() })
	return err
}

func (h *hub) modelOf(s *session.Session, a agent.Agent) any {
	if a != nil {
		return a.Model()
	}
	chosen, used := s.Latest("model/selected"), s.Latest(string(session.RequestHeader))
	if chosen != nil && (used == nil || chosen.Seq > used.Seq) {
		return chosen.Data
	}
	if frame := s.RequestHeader(); frame != nil {
		return frame.Config.Selection
	}
	if fallback, ok := llm.DefaultModel.Lookup(h.c); ok {
		return fallback.CurrentSelection()
	}
	return nil
}

func (h *hub) planModeOf(s *session.Session, a agent.Agent) any {
	mode, ok := plan.Service.Lookup(h.c)
	switch {
	case !ok:
		return nil
	case a != nil:
		return mode.Get(a)
	}
	state, _ := plan.ModeSet.Latest(s)
	return state
}

func (h *hub) permissionOf(s *session.Session, _ agent.Agent) any {
	presets, ok := machine.Permissions.Lookup(h.c)
	if !ok {
		return nil
	}
	current := presets.DefaultPreset()
	if s.Seq() > 0 {
		current = presets.Current(s)
	}
	return map[string]any{"current": current, "names": presets.Names()}
}

func (h *hub) presetOf(s *session.Session, a agent.Agent) any {
	presets, ok := preset.Service.Lookup(h.c)
	switch {
	case !ok:
		return nil
	case a != nil:
		return presets.Current(a)
	}
	chosen, _ := preset.Selected.Latest(s)
	return cmp.Or(chosen.AgentPreset, s.Header().AgentPreset, presets.DefaultID())
}

func (h *hub) usageOf(s *session.Session, _ agent.Agent) any {
	if ledger, ok := usage.Service.Lookup(h.c); ok {
		return ledger.Of(s)
	}
	return nil
}

// mail is the inbox as the log has it, so that a session that is only read shows it too.
type mail struct {
	queues map[agent.Target][]*llm.Message
	// accepted holds the id of every message that the user has sent.
	accepted map[string]bool
}

var inbox = session.Fold[mail]{
	Kinds: []string{string(agent.Spliced)},
	From:  func(s *session.Session) int { return s.Header().SeedLength },
	Apply: func(m *mail, e *session.Event) {
		if m.queues == nil {
			m.queues, m.accepted = map[agent.Target][]*llm.Message{}, map[string]bool{}
		}
		splice, _ := agent.Spliced.Of(e)
		queue := m.queues[splice.Target]
		start := min(max(splice.Start, 0), len(queue))
		inserted := slices.DeleteFunc(splice.Inserted, func(message *llm.Message) bool { return message == nil })
		m.queues[splice.Target] = slices.Replace(queue, start, min(start+max(splice.RemovedCount, 0), len(queue)), inserted...)
		for _, message := range inserted {
			m.accepted[message.ID] = true
		}
	},
}

type queued struct {
	ID        string      `json:"id"`
	Placement string      `json:"placement"`
	Content   []llm.Block `json:"content"`
}

func queueOf(s *session.Session, _ agent.Agent) any {
	var items []queued
	inbox.Read(s, func(m *mail) {
		add := func(target agent.Target, placement string) {
			for _, message := range m.queues[target] {
				if message.Source.Kind == llm.FromUser {
					items = append(items, queued{message.ID, placement, message.Content})
				}
			}
		}
		add(agent.NextStep, "steering")
		add(agent.NextTurn, "queued")
	})
	return items
}

// liveOutput is the end of what each running call has printed.
type liveOutput struct {
	mu    sync.Mutex
	calls map[string]string
}

func watchOutput(h *hub) projection {
	var outputs session.Local[liveOutput]
	edit := func(call *tool.Call, change func(calls map[string]string)) {
		if call.Agent == nil {
			return
		}
		o := outputs.Of(call.Agent.Session())
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.calls == nil {
			o.calls = map[string]string{}
		}
		change(o.calls)
	}
	tool.Progress.On(h.c, func(p tool.Partial) {
		if !p.Call.InBackground() {
			edit(p.Call, func(calls map[string]string) { calls[p.Call.ID] = cut.Tail(calls[p.Call.ID]+p.Text, outputTail) })
			h.Refresh()
		}
	})
	tool.Finished.On(h.c, func(o tool.Outcome) { edit(o.Call, func(calls map[string]string) { delete(calls, o.Call.ID) }) })
	return func(s *session.Session, _ agent.Agent) any {
		o := outputs.Of(s)
		o.mu.Lock()
		defer o.mu.Unlock()
		return maps.Clone(o.calls)
	}
}
