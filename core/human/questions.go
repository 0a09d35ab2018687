package human

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/kernel"
)

// QuestionService puts questions to the user.
var QuestionService = kernel.Key[Questions]{Name: "userQuestions"}

// CodeNobodyToAsk is the code of Ask's error when no interface takes questions.
const CodeNobodyToAsk = "NO_PROVIDER"

// Questions routes questions to the interface that the user is at.
type Questions interface {
	// RegisterProvider takes the questions of c's scope.
	RegisterProvider(c *kernel.Context, provider QuestionProvider) (kernel.Dispose, error)
	// CanAsk reports whether anyone takes an agent's questions.
	CanAsk(a agent.Agent) bool
	// Ask waits for the answers.
	Ask(ctx context.Context, request QuestionRequest) (Answers, error)
}

// QuestionProvider is an interface that can ask the user.
type QuestionProvider interface {
	// Ask waits for the answers.
	Ask(ctx context.Context, request QuestionRequest) (Answers, error)
}

// QuestionRequest is questions that are asked together.
type QuestionRequest struct {
	Questions []Question  `json:"questions"`
	Agent     agent.Agent `json:"agent,omitzero"`
}

// Question may be answered with its options or in the user's own words.
type Question struct {
	ID       string `json:"id"`
	Question string `json:"question"`
	// Detail is Markdown to read before answering, such as a plan.
	Detail      string          `json:"detail,omitzero"`
	Header      string          `json:"header,omitzero"`
	Options     []Choice        `json:"options,omitzero"`
	MultiSelect bool            `json:"multiSelect,omitzero"`
	Intent      *QuestionIntent `json:"intent,omitzero"`
}

// Choice is one option of a question.
type Choice struct {
	Label       string `json:"label"`
	Description string `json:"description,omitzero"`
}

// QuestionIntent lets an interface draw a question specially. For the kind
// plan-review, Approve is the label of the option that approves.
type QuestionIntent struct {
	Kind    string `json:"kind"`
	Approve string `json:"approve,omitzero"`
}

// Answers answers a request.
type Answers struct {
	Answers []Answer `json:"answers"`
}

// Answer gives the chosen labels and what the user typed.
type Answer struct {
	ID       string   `json:"id"`
	Selected []string `json:"selected"`
	Custom   string   `json:"custom,omitzero"`
}
