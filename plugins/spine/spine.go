// Package spine is the row with which DeepSeek Harness's row lists for SDKs get
// the core services. It mounts shipped plugins, and fails if any of them refuses its config.
package spine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dsh/dsh/kernel"
)

const prefix = "@deepseek-ai/dsh-"

type object = map[string]any

// Config is the config of the row. Each key goes to the plugin that owns it.
type Config struct {
	Persona                any `json:"persona,omitzero"`
	ToolOrder              any `json:"toolOrder,omitzero"`
	IncludeHarnessIdentity any `json:"includeHarnessIdentity,omitzero"`
	IncludeRuntimeContext  any `json:"includeRuntimeContext,omitzero"`
	MaxParallelToolCalls   any `json:"maxParallelToolCalls,omitzero"`
	Agents                 any `json:"agents,omitzero"`
	DSHHome                any `json:"dshHome,omitzero"`
	Tools                  any `json:"tools,omitzero"`
	SessionTitle           any `json:"sessionTitle,omitzero"`
	Jobs                   any `json:"jobs,omitzero"`
	Skills                 struct {
		Enabled    *bool  `json:"enabled,omitzero"`
		Registry   any    `json:"registry,omitzero"`
		Filesystem object `json:"filesystem,omitzero"`
		Tool       any    `json:"tool,omitzero"`
	} `json:"skills,omitzero"`
	// These four may be false, which leaves their plugins out.
	WorkspaceContext any `json:"workspaceContext,omitzero"`
	ToolBash         any `json:"toolBash,omitzero"`
	ToolJobs         any `json:"toolJobs,omitzero"`
	Goals            any `json:"goals,omitzero"`
	// Invariants has no effect.
	Invariants any `json:"invariants,omitzero"`
}

// part is a plugin, named without the prefix, and its config.
type part struct {
	name   string
	config any
}

// New returns the row, which finds its parts among the shipped plugins.
func New(shipped []*kernel.Plugin) *kernel.Plugin {
	return kernel.Define(kernel.Spec[Config]{
		Name: prefix + "agent-spine-demo",
		Setup: func(c *kernel.Context, config Config) error {
			for _, p := range config.parts() {
				if p.config == false {
					continue
				}
				plugin := shipped[slices.IndexFunc(shipped, func(s *kernel.Plugin) bool { return s.Name == prefix+p.name })]
				if err := plugin.Check(p.config); err != nil {
					return fmt.Errorf("the config for %s: %w", p.name, err)
				}
				c.Mount(plugin, kernel.Options{ID: p.name, Config: p.config})
			}
			return nil
		},
	})
}

func (c Config) parts() []part {
	parts := []part{
		{"llm", nil}, {"llm-retry", nil}, {"session", nil}, {"session-title", c.SessionTitle}, {"agent", nil},
		{"system-prompt", given(object{
			"persona": c.Persona, "toolOrder": c.ToolOrder,
			"includeHarnessIdentity": c.IncludeHarnessIdentity, "includeRuntimeContext": c.IncludeRuntimeContext,
		})},
		{"tools", c.Tools}, {"jobs-local", c.Jobs}, {"tool-jobs", c.ToolJobs}, {"agent-instructions", c.WorkspaceContext},
	}
	if c.ToolBash != false {
		parts = append(parts, part{"shell-env", given(object{"dshHome": c.DSHHome})}, part{"tool-bash", c.ToolBash})
	}
	if skills := c.Skills; skills.Enabled == nil || *skills.Enabled {
		folders := given(object{"dshHome": c.DSHHome})
		maps.Copy(folders, skills.Filesystem)
		parts = append(parts, part{"skill", skills.Registry}, part{"skill-filesystem", folders}, part{"tool-skill", skills.Tool})
	}
	if goals, ok := c.Goals.(object); ok {
		parts = append(parts, part{"goal", goals["domain"]}, part{"tool-goal", goals["tool"]}, part{"goal-round-driver", nil})
	}
	return append(parts, part{"agent-loop", given(object{"agents": c.Agents, "maxParallelToolCalls": c.MaxParallelToolCalls})})
}

// given leaves out the keys that were not set, so that their defaults stand.
func given(config object) object {
	maps.DeleteFunc(config, func(_ string, value any) bool { return value == nil })
	return config
}
