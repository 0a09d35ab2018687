package human

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

// Offer adds a command that gives way to a registered one of the same name, so
// that shipping it breaks no plugin. The caller needs [CommandService].
func Offer(c *kernel.Context, info CommandInfo, handler func(context.Context, Invocation) (CommandResult, error)) error {
	commands := []*Command{{CommandInfo: info, Handler: handler}}
	_, err := CommandService.Get(c).RegisterSource(c, func(agent.Agent) []*Command { return commands })
	return err
}

// WithCommands runs register in a child plugin whenever [CommandService] is provided, so that c's plugin runs without it too.
func WithCommands(c *kernel.Context, register func(*kernel.Context) error) {
	c.Mount(kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  c.Fiber().ID() + "-commands",
		Needs: []kernel.Dep{CommandService},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error { return register(c) },
	}), kernel.Options{})
}

// OfferIfPossible is [Offer] for a plugin that does not need [CommandService].
func OfferIfPossible(c *kernel.Context, info CommandInfo, handler func(context.Context, Invocation) (CommandResult, error)) {
	WithCommands(c, func(c *kernel.Context) error { return Offer(c, info, handler) })
}

// Prompt is a command's text and images as the user's message.
func Prompt(text string, invocation Invocation) *llm.Message {
	message := llm.UserText(text)
	message.Content = append(message.Content, invocation.Attachments...)
	return message
}
