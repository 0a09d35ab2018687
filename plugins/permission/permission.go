// Package permission names combinations of sandbox mode and approval policy.
// Each session logs its own when it starts, so a later change of the defaults
// never widens a session that is resumed.
package permission

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/kernel"
)

// Config is the permission row's config, and the settings section "permission".
type Config struct {
	// Presets replace the three that are named after the modes.
	Presets       map[string]machine.Preset `json:"presets,omitzero"`
	DefaultPreset string                    `json:"defaultPreset,omitzero"`
}

var standard = map[string]machine.Preset{
	"read-only":          {Sandbox: machine.ReadOnly, Approval: human.Ask, Description: "Change nothing without asking."},
	"workspace-write":    {Sandbox: machine.WorkspaceWrite, Approval: human.Ask, Description: "Change the workspace; ask for more."},
	"danger-full-access": {Sandbox: machine.FullAccess, Approval: human.Never, Description: "No sandbox, and no questions."},
}

func (c Config) presets() map[string]machine.Preset {
	if len(c.Presets) == 0 {
		return standard
	}
	return c.Presets
}

func (c Config) names() []string {
	presets := c.presets()
	return slices.SortedFunc(maps.Keys(presets), func(a, b string) int {
		return cmp.Or(slices.Index(machine.Modes, presets[a].Sandbox)-slices.Index(machine.Modes, presets[b].Sandbox), strings.Compare(a, b))
	})
}

func (c Config) resolve(name string) (machine.Preset, error) {
	preset, ok := c.presets()[name]
	if !ok {
		return preset, fmt.Errorf("unknown permission preset %q: use one of %s", name, strings.Join(c.names(), ", "))
	}
	return preset, nil
}

// Validate refuses unknown modes, policies and presets.
func (c Config) Validate() error {
	for name, preset := range c.Presets {
		err := preset.Sandbox.Validate()
		if preset.Approval != human.Ask && preset.Approval != human.Never {
			err = fmt.Errorf("approval must be ask or never, not %q", preset.Approval)
		}
		if name == machine.CustomPreset {
			err = errors.New("the name is reserved")
		}
		if err != nil {
			return fmt.Errorf("presets.%s: %w", name, err)
		}
	}
	if c.DefaultPreset == "" {
		return nil
	}
	_, err := c.resolve(c.DefaultPreset)
	return err
}

// Plugin provides the service permissionPresets.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:  "@deepseek-ai/dsh-permission-presets",
	Needs: []kernel.Dep{machine.Sandbox},
	Setup: func(c *kernel.Context, row Config) error {
		config, err := settings.Bind(c, "permission", row)
		if err != nil {
			return err
		}
		p := &presets{c: c, config: config}
		agent.Created.On(c, func(subject agent.Subject) {
			if err := p.pin(subject.Agent.Session()); err != nil {
				c.Log().Error("cannot log the session's permissions", "error", err)
			}
		}, kernel.Prepend)
		return machine.Permissions.Provide(c, p)
	},
})

type presets struct {
	c      *kernel.Context
	config func() *Config
}

func (p *presets) Names() []string                             { return p.config().names() }
func (p *presets) Resolve(name string) (machine.Preset, error) { return p.config().resolve(name) }

func (p *presets) DefaultPreset() string { return p.match(p.config().DefaultPreset, p.defaults()) }

// defaults is what a new session gets. DSH_PERMISSION_MODE is said for this
// run, so it goes before a stored defaultPreset.
func (p *presets) defaults() machine.Preset {
	config, fromEnv := p.config(), strings.TrimSpace(os.Getenv("DSH_PERMISSION_MODE"))
	if config.DefaultPreset != "" && fromEnv == "" {
		return config.presets()[config.DefaultPreset]
	}
	preset := machine.Preset{Sandbox: machine.Sandbox.Get(p.c).Standing(nil).Mode, Approval: human.Ask}
	if approvals, ok := human.Approval.Lookup(p.c); ok {
		preset.Approval = approvals.Policy(nil)
	}
	if machine.Mode(fromEnv) == machine.FullAccess && preset.Sandbox == machine.FullAccess {
		preset.Approval = human.Never
	}
	return preset
}

// match names the preset with a mode and policy, preferring the one that was chosen.
func (p *presets) match(chosen string, state machine.Preset) string {
	config := p.config()
	for _, name := range append([]string{chosen}, config.names()...) {
		if preset := config.presets()[name]; preset.Sandbox == state.Sandbox && preset.Approval == state.Approval {
			return name
		}
	}
	return machine.CustomPreset
}

// state is a session's mode and policy, with fallback for what it has not logged.
func state(s *session.Session, fallback machine.Preset) machine.Preset {
	mode, _ := machine.ModeSet.Latest(s)
	policy, _ := human.PolicySet.Latest(s)
	return machine.Preset{Sandbox: cmp.Or(mode.Mode, fallback.Sandbox), Approval: cmp.Or(policy.Policy, fallback.Approval)}
}

func (p *presets) Current(s *session.Session) string {
	chosen, _ := machine.PresetSet.Latest(s)
	return p.match(chosen.Preset, state(s, p.defaults()))
}

func (p *presets) Set(s *session.Session, name string) error {
	preset, err := p.Resolve(name)
	if err == nil {
		err = record(s, name, preset)
	}
	if err != nil {
		return err
	}
	return session.KeepChoice(s)
}

// pin logs what a session has not logged yet. A subagent takes after its parent.
func (p *presets) pin(s *session.Session) error {
	fallback := p.defaults()
	if sessions, ok := session.Service.Lookup(p.c); ok && s.Header().DelegationDepth > 0 {
		if parent := sessions.Get(s.Header().ParentSession); parent != nil {
			fallback = state(parent, fallback)
		}
	}
	current := state(s, fallback)
	if chosen, ok := machine.PresetSet.Latest(s); ok {
		return record(s, chosen.Preset, current)
	}
	return record(s, p.match(p.config().DefaultPreset, current), current)
}

// record logs whichever of the three differs from the log.
func record(s *session.Session, name string, preset machine.Preset) (err error) {
	if chosen, _ := machine.PresetSet.Latest(s); chosen.Preset != name && name != machine.CustomPreset {
		_, err = machine.PresetSet.Append(s, machine.PresetChange{Preset: name})
	}
	logged := state(s, machine.Preset{})
	if err == nil && logged.Sandbox != preset.Sandbox {
		_, err = machine.ModeSet.Append(s, machine.ModeChange{Mode: preset.Sandbox})
	}
	if err == nil && logged.Approval != preset.Approval {
		_, err = human.PolicySet.Append(s, human.PolicyChange{Policy: preset.Approval})
	}
	return err
}
