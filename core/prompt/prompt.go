// Package prompt assembles what frames a request: the system prompt, the tool
// list, and the changing facts that travel as messages.
package prompt

import (
	"context"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

var (
	// Service collects the parts of the prompt.
	Service = kernel.Key[Prompt]{Name: "systemPrompt"}

	// Assembling lets listeners change the parts before each step.
	//
	//dsh:mutable
	Assembling = kernel.Waterfall[Draft, *Assembly]{Name: "system-prompt/assemble"}
	// Changed fires when a part comes or goes.
	Changed = kernel.Event[kernel.Args]{Name: "system-prompt/change"}
)

// Prompt collects parts. One registered in an agent's scope concerns only that
// agent and hides a global one of the same name.
type Prompt interface {
	// Section adds to the system prompt. A change of its text costs the
	// provider's prompt cache, so facts that change belong in a context.
	Section(c *kernel.Context, section Section) (kernel.Dispose, error)
	// Context adds a changing fact, which is sent as a message when it changes.
	Context(c *kernel.Context, fact Section) (kernel.Dispose, error)
	// Variable gives the value of {{name}} in sections and contexts.
	Variable(c *kernel.Context, name string, value Text) (kernel.Dispose, error)
	// Tools adds a source of tool schemas.
	Tools(c *kernel.Context, source func(agent.Subject) []*llm.ToolSchema) (kernel.Dispose, error)
	// SuppressRuntimeContext leaves out all contexts in c's scope.
	SuppressRuntimeContext(c *kernel.Context) (kernel.Dispose, error)
	// Assemble gathers the parts for an agent, or the global ones for none.
	Assemble(ctx context.Context, subject agent.Subject) (*Assembly, error)
	// Render fills in an assembly's variables and joins its parts.
	Render(assembly *Assembly) (Rendered, error)
}

// Text computes a part for an agent. It runs at every step, so it must be quick.
type Text func(agent.Subject) (string, error)

// Static is a text that never changes.
func Static(text string) Text { return func(agent.Subject) (string, error) { return text, nil } }

// Section is a named part. Parts appear by ascending order; blank ones are dropped.
type Section struct {
	Name  string  `json:"name"`
	Order float64 `json:"order"`
	//dsh:constant
	Text Text `json:"text"`
	// Complete makes a section the whole system prompt.
	Complete bool `json:"complete,omitzero"`
	// Literal turns off {{variables}}, for text that holds a user's words or paths.
	Literal bool `json:"literal,omitzero"`
}

// Part is a section's text at one step.
type Part struct {
	Name    string `json:"name"`
	Text    string `json:"text"`
	Literal bool   `json:"literal,omitzero"`
}

// Assembly is the parts for one step.
type Assembly struct {
	Sections  []Part            `json:"sections"`
	Contexts  []Part            `json:"contexts"`
	Tools     []*llm.ToolSchema `json:"tools"`
	Variables map[string]string `json:"variables"`
}

// Draft is an assembly that listeners may still change.
type Draft struct {
	kernel.Args
	Assembly *Assembly
	Subject  agent.Subject
}

// Scope implements [kernel.Scoped].
func (d Draft) Scope() *kernel.Scope { return d.Subject.Scope() }

// Rendered is an assembly's final text.
type Rendered struct {
	System   string `json:"system"`
	Contexts []Part `json:"contexts"`
}

// Join puts an empty line between the parts' texts.
func Join(parts []Part) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
	}
	return strings.Join(texts, "\n\n")
}
