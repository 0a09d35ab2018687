package goal

import (
	"context"
	_ "embed" // for the Markdown beside this file
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/goal"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

//go:embed round.md
var roundPrompt string

// Driver is the row goal-round-driver.
var Driver = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-goal-round-driver",
	Needs: []kernel.Dep{goal.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		d := driver{c, goal.Service.Get(c)}
		agent.StatusChanged.On(c, d.afterTurn)
		goal.Changed.On(c, func(notice goal.Notice) { d.advance(notice.Agent) })
		plan.Switched.On(c, func(subject agent.Subject) { d.advance(subject.Agent) })
		agent.PreStep.On(c, d.admit, kernel.Prepend)
		return nil
	},
})

// driver queues a round before the agent has come to rest, which is what keeps
// an unattended run going. It needs no lock: admit drops a round queued twice.
type driver struct {
	c     *kernel.Context
	goals goal.Goals
}

func (d driver) armed(a agent.Agent) *goal.View {
	if view := d.goals.Get(a); view != nil && view.Activation == goal.Armed {
		return view
	}
	return nil
}

func nextRound(view *goal.View) round { return round{view.ID, view.Revision, view.RoundsStarted + 1} }

func (d driver) afterTurn(change agent.StatusChange) {
	a := change.Agent
	if change.Status != agent.Idle || d.armed(a) == nil {
		return
	}
	// A turn that was cancelled or failed is the user's to restart. So is one that could not be logged.
	started, _ := session.TurnStart.Latest(a.Session())
	if ended, ok := session.TurnEnd.Latest(a.Session()); !ok || ended.Turn != started.Turn || ended.Reason.Kind != session.Completed {
		d.goals.Disarm(a)
	}
	d.advance(a)
}

func (d driver) advance(a agent.Agent) {
	view := d.armed(a)
	if view == nil || a.Status() != agent.Idle {
		return
	}
	// One round may make the plan; more could only repeat it.
	if planning, ok := plan.Service.Lookup(d.c); ok && view.RoundsStarted > 0 && planning.Get(a).Active {
		return
	}
	var err error
	if view.RoundsStarted >= view.MaxRounds {
		reason := goal.Reason{Code: "round-limit", Message: fmt.Sprintf("it was not met in %d rounds", view.MaxRounds)}
		d.c.Log().Warn("the goal is blocked: " + reason.Message)
		_, err = d.goals.Block(a, view.Ref, reason)
	} else {
		r := nextRound(view)
		text := fmt.Sprintf("<goal goal_id=%q revision=\"%d\" round=\"%d of %d\">\n%s\n</goal>\n%s",
			r.GoalID, r.Revision, r.Round, view.MaxRounds, view.Objective, strings.TrimSpace(roundPrompt))
		err = a.Followup(llm.NewMessage(llm.User, llm.Source{Kind: roundKind, Extra: jsonx.Must(r)}, llm.Text(text)))
	}
	if err != nil {
		d.goals.Disarm(a)
		d.c.Log().Warn("the goal has stopped", "error", err)
	}
}

// admit drops a round whose goal has changed since it was queued.
func (d driver) admit(ctx context.Context, step agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
	at := slices.IndexFunc(step.Messages, func(m *llm.Message) bool { return m.Source.Kind == roundKind })
	if at < 0 {
		return next(ctx)
	}
	isRound := func(m *llm.Message) bool { return m.ID == step.Messages[at].ID }
	queued, _ := roundOf(step.Messages[at])
	view := d.armed(step.Agent)
	stale := view == nil || queued != nextRound(view)
	if stale && len(step.Messages) == 1 {
		return agent.Admission{Kind: agent.Enter}, nil
	}
	admission, err := next(ctx)
	if stale {
		admission.Messages = slices.DeleteFunc(slices.Clone(admission.Messages), isRound)
	} else if !slices.ContainsFunc(admission.Messages, isRound) {
		d.goals.Disarm(step.Agent) // another plugin took it out, and would do so forever
	}
	return admission, err
}
