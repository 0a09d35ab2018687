// Package texts provides the service sessionText and the command /export.
//
// A search keeps no index: it streams each log and parses only the lines that
// may match, so it is never stale and its memory does not grow with the logs.
package texts

import (
	"cmp"
	"context"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/sessiontext"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row session-text.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "dsh:session-text",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		t := &texts{c}
		human.OfferIfPossible(c, human.CommandInfo{
			Name: "export", Description: "Save this conversation as Markdown or HTML", Input: &human.CommandInput{Hint: "[FILE | markdown | html]"},
		}, t.exportCommand)
		return sessiontext.Service.Provide(c, t)
	},
})

// texts implements [sessiontext.Texts].
type texts struct{ c *kernel.Context }

func (t *texts) exportCommand(ctx context.Context, invocation human.Invocation) (human.CommandResult, error) {
	name := strings.Trim(strings.TrimSpace(invocation.RawInput), `"'`)
	format := sessiontext.FormatOf(name)
	if name == "md" || name == string(sessiontext.Markdown) || name == string(sessiontext.HTML) {
		name, format = "", sessiontext.Format(name)
	}
	document, err := t.Export(ctx, invocation.Agent.ID(), format)
	if err != nil {
		return human.CommandResult{}, err
	}
	path := paths.Absolute(cmp.Or(name, document.Name), agent.Cwd(invocation.Agent))
	if err := document.Save(path); err != nil {
		return human.CommandResult{}, err
	}
	return human.Success("Saved " + path)
}
