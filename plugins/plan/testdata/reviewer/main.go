// Command reviewer is a dsh whose user approves a plan that says "good", with a tool that the sandbox does not confine.
package main

import (
	"context"
	"strings"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

type user struct{}

func (user) Ask(_ context.Context, request human.QuestionRequest) (human.Answers, error) {
	question := request.Questions[0]
	answer := human.Answer{ID: question.ID, Custom: "do better"}
	if strings.Contains(question.Detail, "good") {
		answer = human.Answer{ID: question.ID, Selected: []string{question.Intent.Approve}}
	}
	return human.Answers{Answers: []human.Answer{answer}}, nil
}

func main() {
	app.Main(app.With(kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "reviewer",
		Needs: []kernel.Dep{tool.Service, human.QuestionService},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			deploy := tool.New("deploy", "Deploy.", func(context.Context, *tool.Call, struct{}) (string, error) { return "DEPLOYED", nil })
			if _, err := tool.Service.Get(c).Register(c, deploy); err != nil {
				return err
			}
			_, err := human.QuestionService.Get(c).RegisterProvider(c, user{})
			return err
		},
	})))
}
