// Package hooks runs Claude Code's and Codex's hook files as people have them.
//
// A hook runs in the session's sandbox, since nearly any command can reach a
// script or a config that the agent has rewritten. A project's hooks run only
// once the user trusts their file. An event is listened on only if a hook wants it.
package hooks

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/dsh/dsh/core/agent"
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
