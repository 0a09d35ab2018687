package human

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/kernel"
)

// Offer adds a command that gives way to a registered one of the same name, so
// that shipping it breaks no plugin. The caller needs [CommandService].
func Offer(c *kernel.Context, info CommandInfo, handler func(context.Context, Invocation) (CommandResult, error)) error {
	commands := []*Command{{CommandInfo: info, Handler: handler}}
	_, err := CommandService.Get(c).RegisterSource(c, func(agent.Agent) []*Command { return commands })
	return err
}
