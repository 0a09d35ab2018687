package loop

import (
	"context"
	"errors"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

type loop struct {
	c      *kernel.Context
	config func() *Config
}

// step is one request to the model, with the tool calls that it leads to.
type step struct {
	*loop
	at  agent.Step
	log *session.Session
}

// progress is how a step left the turn.
type progress int

const (
	answered  progress = iota // the model has no more to do
	continues                 // the model is owed its tools' results
	cutOff                    // the reply reached the output limit
)

func (l *loop) RunTurn(ctx context.Context, turn agent.Turn) (session.Ending, error) {
	inbox, state := turn.Agent.Inbox(), answered
	for number := 1; ctx.Err() == nil; number++ {
		s := &step{l, agent.Step{Subject: turn.Subject, Turn: turn.Turn, Step: number}, turn.Agent.Session()}
		admission, err := s.admit(ctx)
		switch {
		case err != nil:
			return session.Ending{}, err
		case admission.Kind == agent.Reject:
			return session.Ending{Kind: session.Blocked}, nil
		case len(admission.Messages) == 0 && state != continues:
			return session.Ending{}, nil
		}
		if state, err = s.run(ctx, admission.Messages); err != nil {
			return session.Ending{}, err
		}
		if state == cutOff {
			return session.Ending{Kind: session.MaxTokens}, nil
		}
		if state == answered && len(inbox.NextStep()) == 0 {
			if _, err := agent.TurnStopping.Run(ctx, l.c, turn); err != nil || len(inbox.NextStep()) == 0 {
				return session.Ending{}, err
			}
		}
	}
	return session.Ending{}, ctx.Err()
}

// admit claims the step's messages and lets listeners change or reject them.
func (s *step) admit(ctx context.Context) (agent.Admission, error) {
	s.c.Kernel().Pause(ctx)
	inbox, target := s.at.Agent.Inbox(), agent.NextStep
	if s.at.Step == 1 {
		target = agent.NextTurn
	}
	messages, err := inbox.Claim(target, s.at.Turn)
	if err != nil {
		return agent.Admission{}, err
	}
	admission, err := agent.PreStep.Run(ctx, s.c, agent.Proposal{Step: s.at, Messages: messages},
		func(context.Context) (agent.Admission, error) {
			return agent.Admission{Kind: agent.Enter, Messages: slices.Clone(messages)}, nil
		})
	if err == nil && admission.Kind != agent.Enter && admission.Kind != agent.Reject {
		err = errors.New("an agent/pre-step listener returned neither a decision nor next()'s result")
	}
	discarded := ctx.Err() != nil && !errors.Is(context.Cause(ctx), agent.ErrInboxKept)
	if err != nil && !discarded && target == agent.NextStep {
		// A limit, a fault or an interrupt stopped the turn; what the user steered with waits for the next.
		_, failed := inbox.Splice(target, 0, 0, messages)
		err = errors.Join(err, failed)
	}
	return admission, err
}

func (s *step) run(ctx context.Context, messages []*llm.Message) (state progress, err error) {
	if _, err := session.StepStart.Append(s.log, s.number()); err != nil {
		return state, err
	}
	for _, message := range messages {
		if _, err := session.UserMessage.Append(s.log, message); err != nil {
			return state, err
		}
	}
	reply, finish, err := s.ask(ctx)
	if err != nil {
		return state, err
	}
	if finish == llm.MaxTokens {
		state = cutOff
	} else if state, err = s.runTools(ctx, reply); err != nil {
		return state, err
	}
	_, err = session.StepEnd.Append(s.log, s.number())
	return state, err
}

func (s *step) number() session.Step { return session.Step{Turn: s.at.Turn, Step: s.at.Step} }

// need finds a service at each use, so that a turn outlasts a reload of its provider.
func need[T any](ctx context.Context, s *step, key kernel.Key[T]) (T, error) {
	service, ok := key.Lookup(s.c)
	if !ok {
		s.c.Kernel().Pause(ctx)
		if service, ok = key.Lookup(s.c); !ok {
			return service, llm.Fail("NO_SERVICE", "no plugin provides the service %s", key.Name)
		}
	}
	return service, nil
}
