package plan

import (
	"context"
	_ "embed" // for the Markdown beside this file
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/tool"
)

//go:embed tool.md
var description string

const (
	approve    = "Approve"
	unreviewed = "Nobody here can approve a plan, so plan mode stays on: give the whole result as your final answer, without exit_plan_mode."
)

type verdict struct {
	Approved bool `json:"approved"`
}

func (m *mode) exitTool() *tool.Definition {
	exit := tool.Define(tool.Spec[plan.Submission, verdict]{
		Name: plan.ExitTool, Description: strings.TrimSpace(description), Effects: tool.NoEffects,
		Run: m.review,
		Text: func(plan.Submission, verdict) string {
			return "The user approved the plan, and plan mode is off. Carry it out."
		},
		CallCard: func(args plan.Submission) *tool.Card {
			return &tool.Card{Card: tool.GenericCard, Title: "Plan", Content: []llm.Block{llm.Text(args.Plan)}}
		},
	})
	exit.Offered = agent.TopLevel
	return exit
}

// reviewer returns who can approve an agent's plan, or nil.
func (m *mode) reviewer(a agent.Agent) human.Questions {
	if questions, ok := human.QuestionService.Lookup(m.c); ok && agent.Parent(a) == nil && questions.CanAsk(a) {
		return questions
	}
	return nil
}

func (m *mode) review(ctx context.Context, call *tool.Call, args plan.Submission) (verdict, error) {
	questions := m.reviewer(call.Agent)
	switch {
	case !m.Get(call.Agent).Active:
		return verdict{}, errors.New("plan mode is off, so there is nothing to approve")
	case strings.TrimSpace(args.Plan) == "":
		return verdict{}, tool.InvalidArgs("the plan is empty")
	case questions == nil:
		return verdict{}, llm.Fail(human.CodeNobodyToAsk, unreviewed)
	}
	answers, err := questions.Ask(ctx, human.QuestionRequest{Agent: call.Agent, Questions: []human.Question{{
		ID: "plan-review", Header: "Plan", Question: "Carry out this plan?", Detail: args.Plan,
		Options: []human.Choice{{Label: approve, Description: "Leave plan mode and start"}, {Label: "Keep planning"}},
		Intent:  &human.QuestionIntent{Kind: "plan-review", Approve: approve},
	}}})
	if err != nil {
		return verdict{}, err
	}
	var answer human.Answer
	if len(answers.Answers) == 1 {
		answer = answers.Answers[0]
	}
	if strings.TrimSpace(answer.Custom) != "" {
		return verdict{}, fmt.Errorf("plan mode stays on; the user says: %s", answer.Custom)
	}
	if !slices.Equal(answer.Selected, []string{approve}) {
		return verdict{}, errors.New("the user did not approve the plan, so plan mode stays on; ask what should change")
	}
	_, err = m.Set(call.Agent, false)
	return verdict{Approved: err == nil}, err
}
