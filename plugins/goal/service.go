// Package goal provides goals: the service, the driver of rounds, /goal and the tools.
//
// A goal and its count of rounds are derived from the log. Whether it is armed
// is not, so opening a stored session never starts work by itself.
package goal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/goal"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// Config is the config of the row goal.
type Config struct {
	DefaultMaxRounds int `json:"defaultMaxGoalRounds"`
}

// Validate checks the limit.
func (c *Config) Validate() error {
	if c.DefaultMaxRounds < 1 {
		return errors.New("defaultMaxGoalRounds must be at least 1")
	}
	return nil
}

// Service is the row goal.
var Service = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-goal",
	Defaults: Config{DefaultMaxRounds: 256},
	Setup: func(c *kernel.Context, config Config) error {
		s := &service{Config: config, c: c}
		agent.InUse.On(c, func(_ context.Context, subject agent.Subject) (bool, error) {
			view := s.Get(subject.Agent)
			return view != nil && view.Activation == goal.Armed, nil
		})
		return goal.Service.Provide(c, s)
	},
})

const roundKind = "goal"

// round is what the source of a round's message records.
type round struct {
	GoalID   string `json:"goalId"`
	Revision int    `json:"revision"`
	Round    int    `json:"round"`
}

func roundOf(message *llm.Message) (r round, ok bool) {
	ok = message != nil && message.Source.Kind == roundKind && jsonx.Unmarshal(message.Source.Extra, &r) == nil
	return r, ok
}

// logged has no ID when there is no goal.
var logged = session.Fold[goal.View]{
	Kinds: []string{string(goal.Recorded), string(session.UserMessage)},
	Apply: func(view *goal.View, e *session.Event) {
		if record, ok := goal.Recorded.Of(e); ok {
			if *view = (goal.View{}); record.Goal != nil && record.Progress != nil {
				view.Snapshot, view.Progress = *record.Goal, *record.Progress
			}
		} else if view.ID != "" {
			message, _ := session.UserMessage.Of(e)
			if r, ok := roundOf(message); ok && r.GoalID == view.ID {
				view.RoundsStarted = max(view.RoundsStarted, r.Round)
			}
		}
	},
}

type service struct {
	Config
	c    *kernel.Context
	live session.Local[activation]
}

type activation struct {
	sync.Mutex
	armed bool
}

func failure(code, format string, args ...any) error {
	return tool.Errorf("GoalError", "GOAL_"+code, format, args...)
}

func (on *activation) view(log *session.Session) goal.View {
	view := logged.Of(log)
	if view.Activation = goal.Disarmed; on.armed && view.Phase == goal.Active {
		view.Activation = goal.Armed
	}
	return view
}

func (s *service) Get(a agent.Agent) *goal.View { return s.look(a, false) }

func (s *service) Disarm(a agent.Agent) *goal.View { return s.look(a, true) }

func (s *service) look(a agent.Agent, disarm bool) *goal.View {
	if a == nil || a.Session().Latest(string(goal.Recorded)) == nil {
		return nil
	}
	on := s.live.Of(a.Session())
	on.Lock()
	defer on.Unlock()
	on.armed = on.armed && !disarm
	if view := on.view(a.Session()); view.ID != "" {
		return &view
	}
	return nil
}

// change logs the next revision and announces it. Ref is nil for a new goal.
func (s *service) change(a agent.Agent, operation string, ref *goal.Ref, edit func(*goal.View) error) (*goal.View, error) {
	if a == nil {
		return nil, failure("AGENT_NOT_LIVE", "a goal needs an agent")
	}
	view, err := s.commit(a.Session(), operation, ref, edit)
	if err != nil {
		return nil, err
	}
	change := goal.Change{Operation: operation, Ref: view.Ref}
	if operation != "clear" {
		change.Goal = &view
	}
	goal.Changed.Emit(s.c, goal.Notice{Subject: agent.Subject{Agent: a}, Change: change})
	return &view, nil
}

func (s *service) commit(log *session.Session, operation string, ref *goal.Ref, edit func(*goal.View) error) (goal.View, error) {
	defer log.Hush()() // listeners may ask for the goal
	on := s.live.Of(log)
	on.Lock()
	defer on.Unlock()
	view := on.view(log)
	switch {
	case ref != nil && view.ID == "":
		return view, failure("NOT_FOUND", "there is no goal")
	case ref != nil && *ref != view.Ref:
		return view, failure("STALE_REVISION", "the goal is now %s at revision %d", view.ID, view.Revision)
	}
	if err := edit(&view); err != nil {
		return view, err
	}
	view.Revision, view.UpdatedAt = view.Revision+1, max(view.UpdatedAt, time.Now().UnixMilli())
	record := goal.Record{Kind: string(goal.Recorded), Version: 1, Operation: operation}
	if operation == "clear" {
		record.Cleared, record.ClearedAt = &view.Ref, view.UpdatedAt
	} else {
		record.Goal, record.Progress = &view.Snapshot, &view.Progress
	}
	_, err := goal.Recorded.Append(log, record)
	if err == nil {
		on.armed = view.Activation == goal.Armed
	}
	return view, err
}

func (s *service) Create(a agent.Agent, request goal.Request) (*goal.View, error) {
	return s.change(a, "create", nil, func(view *goal.View) error {
		if view.ID != "" && view.Phase != goal.Complete {
			return failure("ALREADY_EXISTS", "there is an unfinished goal; edit, complete or clear it first")
		}
		*view = goal.View{Activation: goal.Armed}
		view.ID, view.Phase, view.MaxRounds, view.CreatedAt = "goal-"+uuid.NewString(), goal.Active, s.DefaultMaxRounds, time.Now().UnixMilli()
		return fill(view, request)
	})
}

func fill(view *goal.View, request goal.Request) error {
	view.Objective, view.MaxRounds = strings.TrimSpace(cmp.Or(request.Objective, view.Objective)), cmp.Or(request.MaxRounds, view.MaxRounds)
	switch {
	case view.Objective == "":
		return failure("INVALID_OBJECTIVE", "a goal needs an objective")
	case view.MaxRounds < 1:
		return failure("INVALID_MAX_ROUNDS", "the limit of rounds must be at least 1")
	}
	return nil
}

func (s *service) Edit(a agent.Agent, ref goal.Ref, request goal.Request) (*goal.View, error) {
	return s.change(a, "edit", &ref, func(view *goal.View) error {
		if request == (goal.Request{}) {
			return failure("INVALID_EDIT", "an edit needs an objective or a limit of rounds")
		}
		return fill(view, request)
	})
}

// move changes the phase, if it is one of those in from.
func move(view *goal.View, to goal.Phase, from ...goal.Phase) error {
	if !slices.Contains(from, view.Phase) {
		return failure("INVALID_TRANSITION", "the goal is %s and cannot become %s", view.Phase, to)
	}
	view.Phase, view.BlockedReason, view.Activation = to, nil, goal.Disarmed
	return nil
}

func (s *service) Pause(a agent.Agent, ref goal.Ref) (*goal.View, error) {
	return s.change(a, "pause", &ref, func(view *goal.View) error { return move(view, goal.Paused, goal.Active) })
}

func (s *service) Resume(a agent.Agent, ref goal.Ref) (*goal.View, error) {
	return s.change(a, "resume", &ref, func(view *goal.View) error {
		switch {
		case view.Activation == goal.Armed:
			return failure("INVALID_TRANSITION", "the goal is already running")
		case view.RoundsStarted >= view.MaxRounds:
			return failure("INVALID_TRANSITION", "the goal has used its %d rounds; raise the limit first", view.MaxRounds)
		}
		err := move(view, goal.Active, goal.Active, goal.Paused, goal.Blocked)
		view.Activation = goal.Armed
		return err
	})
}

func (s *service) Complete(a agent.Agent, ref goal.Ref) (*goal.View, error) {
	return s.change(a, "complete", &ref, func(view *goal.View) error {
		return move(view, goal.Complete, goal.Active, goal.Paused, goal.Blocked)
	})
}

func (s *service) Block(a agent.Agent, ref goal.Ref, reason goal.Reason) (*goal.View, error) {
	return s.change(a, "block", &ref, func(view *goal.View) error {
		if reason.Message = strings.TrimSpace(reason.Message); reason.Code == "" || reason.Message == "" {
			return failure("INVALID_BLOCK_REASON", "a blocked goal needs a reason")
		}
		err := move(view, goal.Blocked, goal.Active)
		view.BlockedReason = &reason
		return err
	})
}

func (s *service) Clear(a agent.Agent, ref goal.Ref) (goal.Ref, error) {
	view, err := s.change(a, "clear", &ref, func(*goal.View) error { return nil })
	if err != nil {
		return goal.Ref{}, err
	}
	return view.Ref, nil
}
