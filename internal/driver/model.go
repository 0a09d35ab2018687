package driver

import (
	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
)

// ModelSelected holds a choice of model until a request's header does.
const ModelSelected session.Kind[llm.Selection] = "model/selected"

// ChooseModel changes a session's model, and logs that so that it outlasts the agent.
func ChooseModel(a agent.Agent, choice llm.Selection) error {
	_, err := ModelSelected.Append(a.Session(), choice)
	if err == nil {
		SetModel(a, choice)
	}
	return err
}

// SetModel changes an agent's model, and keeps its other options.
func SetModel(a agent.Agent, choice llm.Selection) {
	options := a.Options()
	options.Provider, options.Model, options.ReasoningEffort = choice.Provider, choice.Model, choice.ReasoningEffort
	a.SetOptions(options)
}

// PendingModel returns a choice that no request has used yet.
func PendingModel(s *session.Session) (llm.Selection, bool) {
	chosen, used := s.Latest(string(ModelSelected)), s.Latest(string(session.RequestHeader))
	if chosen == nil || used != nil && used.Seq > chosen.Seq {
		return llm.Selection{}, false
	}
	return ModelSelected.Of(chosen)
}
