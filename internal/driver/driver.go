// Package driver is what the interfaces do with a session, written once: send to
// it, stop it, change its model, draw its calls and delete it. It also has the
// frame of the servers on standard input and output.
package driver

import (
	"cmp"
	"context"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Stop ends an agent's turn, and with it its subagents, in the user's name. What is queued stays.
func Stop(a agent.Agent) { a.Cancel(session.Cause{Kind: "user"}, agent.CancelOptions{KeepInbox: true}) }

// Cancel is [Stop] that drops what is queued too.
func Cancel(a agent.Agent) { a.Cancel(session.Cause{Kind: "user"}, agent.CancelOptions{}) }

// RunCommand runs a line as a slash command, and returns once that is on disk. The result is nil if the line names none.
func RunCommand(ctx context.Context, c *kernel.Context, a agent.Agent, line string, images []llm.Block) (*human.CommandResult, error) {
	commands, ok := human.CommandService.Lookup(c)
	if !ok {
		return nil, nil
	}
	ran, err := commands.Execute(ctx, a, line, images)
	if ran == nil {
		return nil, err
	}
	return &ran.Result, cmp.Or(err, a.Session().Commit(session.Synced))
}

// Submit is [RunCommand] for text and images, which it queues as a turn if they are no command.
func Submit(ctx context.Context, c *kernel.Context, a agent.Agent, content ...llm.Block) (*human.CommandResult, error) {
	images := slices.DeleteFunc(slices.Clone(content), func(b llm.Block) bool { return b.Type != llm.ImageBlock })
	result, err := RunCommand(ctx, c, a, llm.TextOf(content), images)
	if result == nil && err == nil {
		err = a.Followup(llm.NewMessage(llm.User, llm.Source{Kind: llm.FromUser}, content...))
	}
	return result, err
}
