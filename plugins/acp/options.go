package acp

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/rpc"
)

const (
	planMode = "plan"
	// listingLimit bounds the wait for providers that ask a server for their models.
	listingLimit = 2 * time.Second
)

// choice is a mode, or a value of a config option.
type choice struct{ id, name, description string }

func listed(idKey string, choices []choice) []object {
	list := make([]object, len(choices))
	for i, c := range choices {
		list[i] = object{idKey: c.id, "name": cmp.Or(c.name, c.id)}
		if c.description != "" {
			list[i]["description"] = c.description
		}
	}
	return list
}

func offers(choices []choice, id string) bool {
	return slices.ContainsFunc(choices, func(c choice) bool { return c.id == id })
}

// option is a setting that the client shows as a menu.
type option struct {
	id, name, category, current string
	choices                     []choice
	set                         func(value string) error
}

// state is what the client needs to know of a session that it opens.
func (t *thread) state() object {
	return object{
		"modes":         object{"currentModeId": t.mode(), "availableModes": listed("id", t.modes())},
		"configOptions": t.configOptions(),
	}
}

func (t *thread) mode() string {
	if planning, ok := plan.Service.Lookup(t.c); ok && planning.Get(t.Agent).Active {
		return planMode
	}
	if presets, ok := machine.Permissions.Lookup(t.c); ok {
		return presets.Current(t.Agent.Session())
	}
	return machine.CustomPreset
}

func (t *thread) modes() (modes []choice) {
	if _, ok := plan.Service.Lookup(t.c); ok {
		modes = append(modes, choice{planMode, "Plan", "Look and propose; change nothing until the plan is approved"})
	}
	presets, ok := machine.Permissions.Lookup(t.c)
	if !ok || presets.Current(t.Agent.Session()) == machine.CustomPreset {
		modes = append(modes, choice{machine.CustomPreset, "As configured", ""})
	}
	if ok {
		for _, name := range presets.Names() {
			preset, _ := presets.Resolve(name)
			modes = append(modes, choice{name, preset.Name, preset.Description})
		}
	}
	return modes
}

func (t *thread) enter(mode string) (err error) {
	if presets, ok := machine.Permissions.Lookup(t.c); ok && mode != planMode && mode != machine.CustomPreset {
		err = presets.Set(t.Agent.Session(), mode)
	}
	if planning, ok := plan.Service.Lookup(t.c); ok && err == nil {
		_, err = planning.Set(t.Agent, mode == planMode)
	}
	return err
}

func (t *thread) listModels() (all []llm.Model) {
	models, ok := llm.Service.Lookup(t.c)
	if !ok {
		return nil
	}
	ctx, stop := context.WithTimeout(t.c.Lifetime(), listingLimit)
	defer stop()
	for _, provider := range models.ListProviders() {
		some, _ := models.ListModels(ctx, provider.ID) // a provider that is down offers none
		all = append(all, some...)
	}
	return all
}

func (t *thread) options() []option {
	now := t.Agent.Model()
	model := option{id: "model", name: "Model", category: "model", current: now.Provider + "/" + now.Model}
	effort := option{id: "effort", name: "Thinking", category: "thought_level"}
	selections := map[string]llm.Selection{model.current: now}
	for _, m := range t.models() {
		id := m.Provider + "/" + m.ID
		model.choices = append(model.choices, choice{id, m.Name, m.Provider})
		if id != model.current {
			selections[id] = llm.Selection{Provider: m.Provider, Model: m.ID}
		} else if m.Reasoning != nil {
			effort.current = cmp.Or(now.ReasoningEffort, m.Reasoning.DefaultEffort)
			for _, level := range m.Reasoning.Efforts {
				effort.choices = append(effort.choices, choice{id: level.ID, name: level.Name})
			}
		}
	}
	if !offers(model.choices, model.current) {
		model.choices = append(model.choices, choice{id: model.current})
	}
	model.set = func(id string) error { return driver.ChooseModel(t.Agent, selections[id]) }
	effort.set = func(id string) error {
		return driver.ChooseModel(t.Agent, llm.Selection{Provider: now.Provider, Model: now.Model, ReasoningEffort: id})
	}
	options := []option{{"mode", "Mode", "mode", t.mode(), t.modes(), t.enter}, model}
	if offers(effort.choices, effort.current) {
		options = append(options, effort)
	}
	return options
}

func (t *thread) configOptions() (list []object) {
	for _, o := range t.options() {
		list = append(list, object{
			"type": "select", "id": o.id, "name": o.name, "category": o.category,
			"currentValue": o.current, "options": listed("value", o.choices),
		})
	}
	return list
}

type setting struct {
	target
	ModeID   string `json:"modeId"`
	ConfigID string `json:"configId"`
	Value    string `json:"value"`
}

func (s *server) setMode(ctx context.Context, request *rpc.Request, p setting) (any, error) {
	_, err := s.setOption(ctx, request, setting{target: p.target, ConfigID: "mode", Value: p.ModeID})
	return nil, err
}

func (s *server) setOption(ctx context.Context, _ *rpc.Request, p setting) (any, error) {
	place, err := s.seat(p.SessionID)
	if err != nil {
		return nil, err
	}
	t, err := s.hold(ctx, place)
	if err != nil {
		return nil, err
	}
	defer t.release()
	for _, o := range t.options() {
		if o.id == p.ConfigID && offers(o.choices, p.Value) {
			err := o.set(p.Value)
			return object{"configOptions": t.configOptions()}, err
		}
	}
	return nil, rpc.Invalid("the session offers no %s %q", p.ConfigID, p.Value)
}
