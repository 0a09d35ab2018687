package headless

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// report gathers how the run went.
type report struct {
	command *human.CommandResult // if the task was a slash command

	mu      sync.Mutex
	replies []*session.Event
	plan    string // the last that was submitted and not approved
	ending  session.Ending
	// failure also covers a turn whose end could not be logged.
	failure *llm.Failure
}

func (r *report) listen(own *kernel.Context) {
	agent.Failed.On(own, func(fault agent.Fault) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failure = fault.Error
	})
	session.Appended.On(own, func(added session.Appendix) {
		if added.Session != agent.Of(own).Session() {
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		switch added.Event.Type {
		case string(session.TurnStart):
			r.ending, r.failure = session.Ending{}, nil
		case string(session.AssistantMessage):
			r.replies = append(r.replies, added.Event)
		case string(session.ToolCall):
			r.notePlan(added)
		case string(plan.ModeSet):
			r.plan = ""
		case string(session.TurnEnd):
			ended, _ := session.TurnEnd.Of(added.Event)
			r.ending = ended.Reason
		}
	})
}

func (r *report) notePlan(added session.Appendix) {
	if mode, _ := plan.ModeSet.Latest(added.Session); !mode.Active {
		return
	}
	var submitted plan.Submission
	if call, _ := session.ToolCall.Of(added.Event); call.Name == plan.ExitTool && jsonx.Unmarshal([]byte(call.Arguments), &submitted) == nil {
		r.plan = strings.TrimSpace(submitted.Plan)
	}
}

// lastAnswer begins with a plan that nobody could review, unless the model has said it again.
func (r *report) lastAnswer() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	answer := r.lastText()
	if title, _, _ := strings.Cut(r.plan, "\n"); strings.Contains(answer, title) && len(answer) >= len(r.plan)/2 {
		return answer
	}
	return strings.TrimSpace(r.plan + "\n\n" + answer)
}

func (r *report) lastText() string {
	for i := len(r.replies) - 1; i >= 0; i-- {
		if reply, ok := session.AssistantMessage.Of(r.replies[i]); ok {
			if text := llm.TextOf(reply.Message.Content); text != "" {
				return text
			}
		}
	}
	if r.command != nil {
		return r.command.Text
	}
	return ""
}

func (r *report) verdict() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure == nil {
		r.failure = r.ending.Error
	}
	switch kind := r.ending.Kind; {
	case r.failure != nil:
		return fmt.Errorf("%s: %w", r.failure.Code, r.failure)
	case kind == session.Completed, kind == "" && r.command != nil:
		return nil
	case kind == session.MaxTokens:
		return errors.New("MAX_TOKENS: the reply was cut off at the model's output limit; raise maxTokens, or go on with --continue")
	case kind == session.Blocked:
		return errors.New("BLOCKED: a plugin or hook rejected the step")
	case r.ending.Cause != nil:
		return fmt.Errorf("ABORTED: the turn was cancelled (%s) %s", r.ending.Cause.Kind, r.ending.Cause.Reason)
	case kind == "":
		return errors.New("the task never ran: a plugin took it out of the inbox")
	}
	return fmt.Errorf("the turn ended as %s", r.ending.Kind)
}

// printAnswer gives a program the exact text, and a terminal nothing that could steer it.
func printAnswer(out io.Writer, answer string) error {
	if isTerminal(out) {
		answer = inert.Text(answer)
	}
	_, err := fmt.Fprintln(out, answer)
	return err
}
