// Package commands provides the registry of slash commands, and /help.
package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row commands.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "@deepseek-ai/dsh-commands",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		changed := func() { human.CommandsChanged.Emit(c, kernel.Args{}) }
		r := &registry{
			commands: kernel.NewTable[*human.Command](c, kernel.TableOptions{Kind: "command", Changed: changed}),
			sources:  kernel.NewTable[func(agent.Agent) []*human.Command](c, kernel.TableOptions{Kind: "source of commands", Changed: changed}),
		}
		// As a source, so that a plugin may register a /help of its own.
		help := &human.Command{CommandInfo: human.CommandInfo{Name: "help", Description: "List the commands"}, Handler: r.help}
		_, err := r.RegisterSource(c, func(agent.Agent) []*human.Command { return []*human.Command{help} })
		return errors.Join(err, human.CommandService.Provide(c, r))
	},
})

type registry struct {
	commands *kernel.Table[*human.Command]
	sources  *kernel.Table[func(agent.Agent) []*human.Command]
}

// offer is a command with the plugin that answers for it.
type offer struct {
	*human.Command
	owner *kernel.Context
}

func (r *registry) Register(c *kernel.Context, command *human.Command) (kernel.Dispose, error) {
	if command == nil || command.Handler == nil {
		return nil, errors.New("a command needs a name and a handler")
	}
	if !human.IsCommandName(command.Name) {
		return nil, fmt.Errorf("command %q: a name is lower-case letters, digits, _, - and :, without the slash", command.Name)
	}
	return r.commands.Add(c, command.Name, command)
}

func (r *registry) RegisterSource(c *kernel.Context, source func(agent.Agent) []*human.Command) (kernel.Dispose, error) {
	return r.sources.Add(c, "", source)
}

// offers lists an agent's commands by name, keeping the first of each name.
func (r *registry) offers(a agent.Agent) []offer {
	var offers []offer
	for _, e := range r.commands.List(agent.ScopeOf(a)) {
		offers = append(offers, offer{e.Value, e.Owner})
	}
	for _, source := range r.sources.List(agent.ScopeOf(a)) {
		err := source.Owner.Call(func() error {
			for _, command := range source.Value(a) {
				offers = append(offers, offer{command, source.Owner})
			}
			return nil
		})
		if err != nil {
			source.Owner.Log().Warn("its commands could not be listed", "error", err)
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(offers, func(a, b offer) bool { return a.Name == b.Name })
}

func (r *registry) find(a agent.Agent, name string) offer {
	if e := r.commands.Get(agent.ScopeOf(a), name); e != nil {
		return offer{e.Value, e.Owner}
	}
	for _, o := range r.offers(a) {
		if o.Name == name {
			return o
		}
	}
	return offer{}
}

func (r *registry) Find(a agent.Agent, name string) *human.Command { return r.find(a, name).Command }

func (r *registry) List(a agent.Agent) []human.CommandInfo {
	var infos []human.CommandInfo
	for _, o := range r.offers(a) {
		infos = append(infos, o.CommandInfo)
	}
	return infos
}

func (r *registry) Execute(ctx context.Context, a agent.Agent, line string, images []llm.Block) (*human.CommandRun, error) {
	name, input, ok := human.ParseCommand(line)
	if !ok {
		return nil, nil
	}
	if a == nil {
		return nil, errors.New("a command needs an agent")
	}
	command := r.find(a, name)
	if command.Command == nil {
		return nil, nil
	}
	start := human.CommandStart{CommandID: uuid.NewString(), Name: name, Source: jsontext.Value(`{"kind":"user"}`)}
	if command.RecordInput == nil || *command.RecordInput {
		start.Args = &input
	}
	if _, err := human.CommandStarted.Append(a.Session(), start); err != nil {
		return nil, err
	}
	result := command.run(ctx, human.Invocation{CommandID: start.CommandID, Agent: a, RawInput: input, Attachments: images})
	_, err := human.CommandEnded.Append(a.Session(), human.CommandEnd{CommandID: start.CommandID, CommandResult: result})
	return &human.CommandRun{CommandID: start.CommandID, Result: result}, err
}

func (o offer) run(ctx context.Context, invocation human.Invocation) (result human.CommandResult) {
	err := o.owner.Call(func() (err error) {
		if len(invocation.Attachments) > 0 && (o.Input == nil || !o.Input.Images) {
			return fmt.Errorf("/%s takes no images", o.Name)
		}
		result, err = o.Handler(ctx, invocation)
		return err
	})
	if err != nil {
		return human.CommandResult{Kind: human.CommandFailed, Text: err.Error()}
	}
	result.Kind = cmp.Or(result.Kind, human.CommandSucceeded)
	return result
}

// helpColumn is fixed, so that one long hint does not push every description off the screen.
const helpColumn = 30

func (r *registry) help(_ context.Context, invocation human.Invocation) (human.CommandResult, error) {
	var text strings.Builder
	for _, info := range r.List(invocation.Agent) {
		usage := "/" + info.Name
		if info.Input != nil {
			usage += " " + info.Input.Hint
		}
		fmt.Fprintf(&text, "%-*s  %s\n", helpColumn, usage, strings.Join(strings.Fields(info.Description), " "))
	}
	return human.Success(strings.TrimSpace(text.String()))
}
