package presets

import (
	"errors"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/kernel"
)

// PersonaConfig is the config of a persona row.
type PersonaConfig struct {
	Text string `json:"text"`
	// Complete makes the text the whole system prompt.
	Complete              bool `json:"complete"`
	IncludeRuntimeContext bool `json:"includeRuntimeContext"`
}

// Persona replaces the profile's persona for the agents of a preset.
var Persona = kernel.Define(kernel.Spec[PersonaConfig]{
	Name:     "@deepseek-ai/dsh-persona",
	Needs:    []kernel.Dep{prompt.Service},
	Defaults: PersonaConfig{IncludeRuntimeContext: true},
	Setup: func(c *kernel.Context, config PersonaConfig) error {
		parts, name := prompt.Service.Get(c), "deployment:persona"
		if c.Scope() == nil { // outside a preset there is nothing to hide, and the name is taken
			name = "persona:" + c.Fiber().ID()
		}
		_, err := parts.Section(c, prompt.Section{Name: name, Text: prompt.Static(config.Text), Complete: config.Complete})
		if isAgentsOwn(c, err) {
			err = nil
		}
		if err == nil && !config.IncludeRuntimeContext {
			_, err = parts.SuppressRuntimeContext(c)
		}
		return err
	},
})

// isAgentsOwn reports whether err says that c's agent was made with a persona, which outranks its preset's.
func isAgentsOwn(c *kernel.Context, err error) bool {
	var taken *kernel.DuplicateError
	a := agent.Of(c)
	return a != nil && errors.As(err, &taken) && taken.Holder == a.Ctx().Fiber().ID()
}
