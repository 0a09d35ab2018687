package switches

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
)

// Model is the row command-model.
var Model = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "dsh:command-model",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		agent.Preparing.On(c, func(_ context.Context, subject agent.Subject) error {
			restore(c, subject.Agent)
			return nil
		})
		c.Mount(modelCommands, kernel.Options{})
		return nil
	},
})

var modelCommands = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:command-model/commands",
	Needs: []kernel.Dep{human.CommandService, llm.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		p := picker{llm.Service.Get(c)}
		return errors.Join(
			human.Offer(c, info("model", "Show or change this session's model", "[[provider/]model]"), p.model),
			human.Offer(c, info("effort", "Show or change how hard the model thinks", "[level]"), p.effort))
	},
})

// restore applies a choice that no request has used yet, unless the agent's creator named a model.
func restore(c *kernel.Context, a agent.Agent) {
	options := a.Options()
	choice, ok := driver.PendingModel(a.Session())
	if !ok || options.Provider != "" || options.Model != "" {
		return
	}
	models, ok := llm.Service.Lookup(c)
	if ok && llm.Serves(models, choice.Provider) {
		choice.ReasoningEffort = cmp.Or(options.ReasoningEffort, choice.ReasoningEffort)
		driver.SetModel(a, choice)
	}
}

func choose(a agent.Agent, choice llm.Selection, text string) (human.CommandResult, error) {
	if err := driver.ChooseModel(a, choice); err != nil {
		return human.CommandResult{}, err
	}
	return human.Success(text)
}

type picker struct{ models llm.Models }

func (p picker) model(ctx context.Context, in human.Invocation) (human.CommandResult, error) {
	choice, name, listed := in.Agent.Model(), strings.TrimSpace(in.RawInput), p.listed(ctx)
	if name == "" {
		return human.Success(menu("Model", choice.Provider+"/"+choice.Model, listed))
	}
	choice.Provider, choice.Model = llm.FindModel(ctx, p.models, choice.Provider, name)
	if choice.Model == "" || strings.ContainsFunc(name, unicode.IsSpace) {
		return human.CommandResult{}, errors.New("/model takes one name, as model or provider/model; /model alone lists them")
	}
	model, err := p.models.ResolveModelInfo(ctx, choice.Provider, choice.Model)
	if err != nil {
		return human.CommandResult{}, err
	}
	if !slices.Contains(efforts(model), choice.ReasoningEffort) {
		choice.ReasoningEffort = ""
	}
	name = choice.Provider + "/" + choice.Model
	if !slices.Contains(listed, name) {
		name += ", which the provider does not list" + suggest.Hint(name, listed)
	}
	return choose(in.Agent, choice, "Model: "+name)
}

func (p picker) listed(ctx context.Context) (names []string) {
	for _, provider := range p.models.ListProviders() {
		models, _ := p.models.ListModels(ctx, provider.ID) // a provider that can't say lists nothing
		for _, model := range models {
			names = append(names, provider.ID+"/"+model.ID)
		}
	}
	return names
}

func (p picker) effort(ctx context.Context, in human.Invocation) (human.CommandResult, error) {
	choice, level := in.Agent.Model(), strings.TrimSpace(in.RawInput)
	model, err := p.models.ResolveModelInfo(ctx, choice.Provider, choice.Model)
	levels := efforts(model)
	switch {
	case err != nil:
		return human.CommandResult{}, err
	case len(levels) == 0:
		return human.CommandResult{}, fmt.Errorf("%s has no levels of effort", choice.Model)
	case level == "":
		return human.Success(menu("Effort", cmp.Or(choice.ReasoningEffort, model.Reasoning.DefaultEffort, "the provider's default"), levels))
	case !slices.Contains(levels, level):
		return human.CommandResult{}, fmt.Errorf("%s has no effort %q; it has %s", choice.Model, level, strings.Join(levels, ", "))
	}
	choice.ReasoningEffort = level
	return choose(in.Agent, choice, "Effort: "+level)
}

func efforts(model llm.Model) (levels []string) {
	if model.Reasoning != nil {
		for _, effort := range model.Reasoning.Efforts {
			levels = append(levels, effort.ID)
		}
	}
	return levels
}
