// Package hooks runs Claude Code's and Codex's hook files as people have them.
//
// A hook runs in the session's sandbox, since nearly any command can reach a
// script or a config that the agent has rewritten. A project's hooks run only
// once the user trusts their file. An event is listened on only if a hook wants it.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/kernel"
)

// Limits is the config that every hooks row has.
type Limits struct {
	DefaultTimeoutMs      float64 `json:"defaultTimeoutMs"`
	StderrSummaryMaxChars int     `json:"stderrSummaryMaxChars"`
	// MaxStopBlocks is how often in a row Stop hooks may keep a turn going.
	MaxStopBlocks int `json:"maxStopBlocks"`
	// Sandbox set to false runs the hooks with all of the user's rights.
	Sandbox bool `json:"sandbox"`
}

var defaults = Limits{DefaultTimeoutMs: 600_000, StderrSummaryMaxChars: 500, MaxStopBlocks: 8, Sandbox: true}

// Validate refuses limits that are not positive.
func (l Limits) Validate() error {
	if l.DefaultTimeoutMs <= 0 || l.StderrSummaryMaxChars <= 0 || l.MaxStopBlocks <= 0 {
		return errors.New("defaultTimeoutMs, stderrSummaryMaxChars and maxStopBlocks must be positive")
	}
	return nil
}

// ClaudeCodeConfig is the config of a row for one of Claude Code's files.
type ClaudeCodeConfig struct {
	Limits
	ConfigPath string `json:"configPath"`
	PluginRoot string `json:"pluginRoot,omitzero"`
	ProjectDir string `json:"projectDir,omitzero"`
}

// CodexConfig is the config of a row for one of Codex's files.
type CodexConfig struct {
	Limits
	ConfigPath string `json:"configPath"`
	// Model is what hooks are told in place of the agent's model.
	Model string `json:"model,omitzero"`
}

// ClaudeCode is the row that users insert for one of Claude Code's files.
var ClaudeCode = kernel.Define(kernel.Spec[ClaudeCodeConfig]{
	Name:     "@deepseek-ai/dsh-hooks-claude-code",
	Defaults: ClaudeCodeConfig{Limits: defaults},
	Setup: func(c *kernel.Context, config ClaudeCodeConfig) error {
		return runFile(c, config.Limits, &source{dialect: claudeCode, path: config.ConfigPath, pluginRoot: config.PluginRoot, projectDir: config.ProjectDir})
	},
})

// Codex is the row that users insert for one of Codex's files.
var Codex = kernel.Define(kernel.Spec[CodexConfig]{
	Name:     "@deepseek-ai/dsh-hooks-codex",
	Defaults: CodexConfig{Limits: defaults},
	Setup: func(c *kernel.Context, config CodexConfig) error {
		return runFile(c, config.Limits, &source{dialect: codex, path: config.ConfigPath, model: config.Model})
	},
})

// inUse asks whether a row already runs the file at a path.
var inUse = kernel.Serial[string, bool]{Name: "hooks/file-in-use"}

func runFile(c *kernel.Context, limits Limits, from *source) error {
	if from.path == "" {
		return errors.New("configPath is required")
	}
	var found file
	data, err := bounded.File(from.path, bounded.Config)
	if err == nil {
		found, err = parse(from, data)
	}
	r := &runner{c: c, limits: limits, hooksOf: func(agent.Agent) []*hook { return found.hooks }}
	r.report(errors.Join(err, found.faults))
	r.listenFor(found.hooks)
	own, _ := filepath.Abs(from.path) // with no working folder, no project has the file either
	inUse.On(c, func(_ context.Context, path string) (bool, error) { return path == own, nil })
	return nil
}

var projectFiles = [...]source{
	{dialect: claudeCode, path: ".claude/settings.json"},
	{dialect: claudeCode, path: ".claude/settings.local.json"},
	{dialect: codex, path: ".codex/hooks.json"},
}

// Project is the row project-hooks, for the files of a trusted project.
var Project = kernel.Define(kernel.Spec[Limits]{
	Name:     "dsh:project-hooks",
	Needs:    []kernel.Dep{human.Trust, agent.Service},
	Defaults: defaults,
	Setup: func(c *kernel.Context, limits Limits) error {
		p := new(projectHooks)
		p.runner = &runner{c: c, limits: limits, hooksOf: p.of}
		for _, from := range projectFiles {
			if _, err := human.Trust.Get(c).Cover(c, from.path); err != nil {
				return err
			}
		}
		agent.Preparing.On(c, func(_ context.Context, subject agent.Subject) error {
			p.load(subject.Agent)
			return nil
		})
		loadAll := func(string) {
			for _, a := range agent.Service.Get(c).List() {
				p.load(a)
			}
		}
		human.TrustChanged.On(c, loadAll)
		loadAll("")
		return nil
	},
})

// projectHooks keeps each session's hooks as they were when it began or trust last changed.
type projectHooks struct {
	*runner
	loaded session.Local[atomic.Pointer[[]*hook]]
}

func (p *projectHooks) of(a agent.Agent) []*hook {
	if a != nil {
		if hooks := p.loaded.Of(agent.Eldest(a).Session()).Load(); hooks != nil {
			return *hooks
		}
	}
	return nil
}

func (p *projectHooks) load(a agent.Agent) {
	cwd := a.Session().Header().Cwd
	if cwd == "" || agent.Parent(a) != nil {
		return
	}
	var hooks []*hook
	var refusal string
	var disabled bool
	for _, from := range projectFiles {
		stored, err := human.Trust.Get(p.c).Read(cwd, from.path)
		if p.report(err); stored == nil {
			continue
		}
		if taken, _ := inUse.Run(p.c.Lifetime(), p.c, filepath.Join(stored.Root, from.path)); taken {
			continue
		}
		from.projectDir = stored.Root
		found, err := parse(&from, stored.Content)
		if p.report(err); stored.Trusted {
			p.report(found.faults)
			hooks, disabled = append(hooks, found.hooks...), disabled || found.disabled
		} else if len(found.hooks) > 0 {
			refusal = cmp.Or(refusal, stored.Refusal())
		}
	}
	if refusal != "" {
		p.report(errors.New(refusal))
	}
	hooks = slices.DeleteFunc(hooks, func(h *hook) bool { return disabled && h.dialect == claudeCode })
	p.loaded.Of(a.Session()).Store(&hooks)
	p.listenFor(hooks)
}
