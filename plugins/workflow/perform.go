package workflow

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/core/workflow"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

const (
	keptNotes     = 10
	keptNoteBytes = 300
)

// recorder logs one run in the caller's session, and shows its progress.
type recorder struct {
	c    *kernel.Context
	call *tool.Call
	id   string
	// resume tells undo that the call may change something itself.
	resume func()

	mu    sync.Mutex
	notes []string
}

// perform runs a workflow for a call.
func perform(ctx context.Context, c *kernel.Context, call *tool.Call, request workflow.Request) (outcome, error) {
	if call.Agent == nil {
		return outcome{}, errors.New("only an agent can run a workflow")
	}
	r := &recorder{c: c, call: call, id: uuid.NewString(), resume: undo.Wait(ctx)}
	defer r.resume()
	for _, stop := range r.listen() {
		defer stop()
	}
	request.ID, request.Parent = r.id, call.Agent
	run, err := workflow.Service.Get(c).Start(request)
	if err != nil {
		return outcome{}, err
	}
	defer context.AfterFunc(ctx, func() { run.Cancel("its call was stopped") })()
	patient := context.WithoutCancel(ctx)
	result, err := run.Result(patient)
	if err = errors.Join(err, run.Dispose(patient)); err != nil {
		return outcome{}, err
	}
	r.log(workflow.RunEnd, workflow.Record{StopReason: result.StopReason})
	r.mu.Lock()
	defer r.mu.Unlock()
	value := outcome{RunID: run.ID, AgentsStarted: result.AgentsStarted, Result: result.Value, Notes: r.notes}
	if result.StopReason != workflow.Completed {
		return value, fmt.Errorf("the workflow failed (agents started: %d): %s%s", result.AgentsStarted, result.Error, value.notes())
	}
	return value, nil
}

func (r *recorder) listen() []kernel.Dispose {
	note := func(n workflow.Note) {
		if n.Info.ID == r.id {
			r.note(n.Text)
		}
	}
	return []kernel.Dispose{
		workflow.Phased.On(r.c, note),
		workflow.Logged.On(r.c, note),
		workflow.Started.On(r.c, func(info workflow.Info) {
			if info.ID == r.id {
				r.log(workflow.RunStart, workflow.Record{Name: info.Meta.Name})
			}
		}),
		workflow.AgentStarted.On(r.c, func(news workflow.AgentNews) {
			if a := news.Agent; news.Info.ID == r.id {
				r.log(workflow.AgentStart, workflow.Record{Seq: a.Seq, Label: a.Label, Phase: a.Phase, ChildID: a.ChildID})
				if agents, ok := agent.Service.Lookup(r.c); !ok || agents.Get(a.ChildID) == nil {
					r.resume() // undo sees no call of a child in another process
				}
			}
		}),
		workflow.AgentEnded.On(r.c, func(news workflow.AgentNews) {
			if a := news.Agent; news.Info.ID == r.id {
				r.log(workflow.AgentEnd, workflow.Record{Seq: a.Seq, Outcome: a.Outcome})
				if a.Problem != "" {
					r.note(fmt.Sprintf("agent %d (%s) gave null: %s", a.Seq, a.Label, a.Problem))
				}
			}
		}),
	}
}

func (r *recorder) log(kind session.Kind[workflow.Record], record workflow.Record) {
	record.RunID = r.id
	// A log that takes nothing more fails the turn at this call's result.
	_, _ = kind.Append(r.call.Agent.Session(), record)
}

func (r *recorder) note(text string) {
	tool.Progress.Emit(r.c, tool.Partial{Call: r.call, Text: text + "\n"})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notes = append(r.notes[max(0, len(r.notes)-keptNotes+1):], cut.Head(text, keptNoteBytes))
}
