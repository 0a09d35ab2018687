// Package sandbox decides what tools may touch, and has the kernel hold
// commands to it. File tools and commands share one account of the disk, so
// what one can't reach, the other can't either.
//
// Below full access, no tool reads a secret or writes outside the workspace,
// the temporary folder and the sandbox's own cache, nor to what would have code
// run outside: git's hooks and config, dsh's home, a login's files.
package sandbox

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/kernel"
)

// PolicyConfig is the sandbox-policy row's config, and the settings section "sandbox".
type PolicyConfig struct {
	// Mode is for sessions that have logged none. The default is DSH_PERMISSION_MODE, or workspace-write.
	Mode machine.Mode `json:"mode,omitzero"`
	// WorkspaceRoot is for calls without a session. The default is the working folder.
	WorkspaceRoot string `json:"workspaceRoot,omitzero"`
	Network       bool   `json:"network"`
	// Writable adds folders that workspace-write may change.
	Writable []string `json:"writable,omitzero"`
	// Hidden adds secrets, and Readable takes well-known ones off the list.
	Hidden   []string `json:"hidden,omitzero"`
	Readable []string `json:"readable,omitzero"`
}

// Validate refuses an unknown mode and relative paths.
func (c PolicyConfig) Validate() error {
	for key, paths := range map[string][]string{"writable": c.Writable, "hidden": c.Hidden, "readable": c.Readable} {
		for _, path := range paths {
			if !filepath.IsAbs(path) && expandHome(path, "") == path {
				return fmt.Errorf("%s: %q must be absolute or start with ~/", key, path)
			}
		}
	}
	return cmp.Or(c.Mode, machine.WorkspaceWrite).Validate()
}

// Policy provides the service sandboxPolicy.
var Policy = kernel.Define(kernel.Spec[PolicyConfig]{
	Name:     "@deepseek-ai/dsh-sandbox-policy",
	Needs:    []kernel.Dep{launch.Service},
	Defaults: PolicyConfig{Network: true},
	Setup: func(c *kernel.Context, row PolicyConfig) error {
		if row.Mode == "" {
			row.Mode = cmp.Or(machine.Mode(strings.TrimSpace(os.Getenv("DSH_PERMISSION_MODE"))), machine.WorkspaceWrite)
			if err := row.Mode.Validate(); err != nil {
				return fmt.Errorf("DSH_PERMISSION_MODE: %w", err)
			}
		}
		config, err := settings.Bind(c.AsFallback(), "sandbox", row)
		if err != nil {
			return err
		}
		p := &policies{c: c, run: launch.Service.Get(c), config: config}
		c.Mount(p.modeNotice(), kernel.Options{})
		return machine.Sandbox.Provide(c, p)
	},
})

type policies struct {
	c      *kernel.Context
	run    *launch.Launch
	config func() *PolicyConfig
	cached atomic.Pointer[places]
}

func (p *policies) places() *places {
	current := p.cached.Load()
	if config := p.config(); current == nil || current.config != config {
		current = newPlaces(config, p.run.Home, p.layers, p.sources)
		p.cached.Store(current)
	}
	return current
}

func (p *policies) layers() []string {
	if loader, ok := launch.LoaderService.Lookup(p.c); ok {
		return loader.Files()
	}
	return nil
}

func (p *policies) sources() (files []string) {
	if resolver, ok := launch.ResolverService.Lookup(p.c); ok {
		files = resolver.Files()
	}
	if halves, ok := server.ModulesService.Lookup(p.c); ok {
		files = append(files, halves.Files()...)
	}
	return files
}

func (p *policies) Standing(a agent.Agent) machine.Policy {
	config := p.config()
	policy := machine.Policy{Mode: config.Mode, WorkspaceRoot: filepath.Clean(from(p.run.Cwd, config.WorkspaceRoot))}
	if a == nil {
		return policy
	}
	policy.WorkspaceRoot = cmp.Or(a.Session().Header().Cwd, policy.WorkspaceRoot)
	if change, ok := machine.ModeSet.Latest(a.Session()); ok {
		policy.Mode = change.Mode
	}
	if policy.Mode.Validate() != nil {
		policy.Mode = machine.ReadOnly
	}
	return policy
}

func (p *policies) ForCall(ctx context.Context, call *tool.Call, escalation machine.Escalation) (machine.Policy, error) {
	standing := p.Standing(call.Agent)
	wanted := standing
	if escalation.Permissions.Exceeds(standing.Mode) {
		wanted.Mode = escalation.Permissions
	}
	// Listeners go first, so that nobody is asked for what they would take away.
	policy, err := machine.ResolvePolicy.Run(ctx, p.c, call, func(context.Context) (machine.Policy, error) { return wanted, nil })
	if err == nil {
		err = policy.Mode.Validate()
	}
	if policy.Mode.Exceeds(wanted.Mode) {
		policy.Mode = wanted.Mode
	}
	if err == nil && policy.Mode.Exceeds(standing.Mode) {
		if strings.TrimSpace(escalation.Justification) == "" {
			return machine.Policy{}, tool.InvalidArgs("sandbox_permissions needs a justification for the user")
		}
		err = ask(ctx, p.c, call, policy.Mode, fmt.Sprintf("Run with %s: %s", policy.Mode, escalation.Justification), "running with "+string(policy.Mode))
	}
	if err != nil {
		return machine.Policy{}, err
	}
	return policy, nil
}

// ask returns nil only if the user approves; subject names what needed that.
func ask(ctx context.Context, c *kernel.Context, call *tool.Call, wider machine.Mode, reason, subject string) error {
	outcome := human.Unavailable
	if approvals, ok := human.Approval.Lookup(c); ok && call.Agent != nil {
		var err error
		request := human.ApprovalFor(call, reason)
		request.Escalation = string(wider)
		if outcome, err = approvals.Request(ctx, request); err != nil {
			return err
		}
	}
	if outcome != human.AllowedOnce {
		return fmt.Errorf("%s was denied: %s", subject, outcome.Refusal())
	}
	return nil
}

func (p *policies) CheckRead(policy machine.Policy, path string) error {
	if policy.Mode != machine.FullAccess && p.places().isSecret(path) {
		return tool.Errorf("FsError", "FS_SANDBOX_DENIED", "%s may hold secrets and is out of reach\n[sandbox: file access denied under %s mode]", path, policy.Mode)
	}
	return nil
}

func (p *policies) CheckWrite(policy machine.Policy, path string) error {
	if policy.Mode == machine.FullAccess {
		return nil
	}
	why := p.places().whyNotWritable(policy, path)
	if why == "" && p.places().isSecret(path) {
		why = "it may hold secrets"
	}
	if why == "" {
		return nil
	}
	return tool.Errorf("FsError", "FS_SANDBOX_DENIED", "cannot write %s: %s\n%s", path, why, policy.Mode.Denial())
}

func (p *policies) Offline(policy machine.Policy) bool {
	return policy.Mode != machine.FullAccess && !p.config().Network
}

func (p *policies) Hidden(policy machine.Policy) []string {
	if policy.Mode == machine.FullAccess {
		return nil
	}
	places := p.places()
	hidden := append(places.findSecrets().present, "/proc")
	for _, dir := range []string{places.home, "/dev"} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); kernelSecret(path) || dir == places.home && !shownInHome(entry.Name(), isDir(path)) {
				hidden = append(hidden, path)
			}
		}
	}
	return hidden
}

//go:embed modes.md
var modeTexts string

// modeNotice is a plugin of its own, since the policy holds without a prompt too.
func (p *policies) modeNotice() *kernel.Plugin {
	return kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "sandbox-notice",
		Needs: []kernel.Dep{prompt.Service},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			_, err := prompt.Service.Get(c).Context(c, prompt.Section{Name: "sandbox:policy", Order: 110, Text: p.describe, Literal: true})
			return err
		},
	})
}

// describe tells the model its mode, in the line of modes.md that starts with it.
func (p *policies) describe(subject agent.Subject) (string, error) {
	policy := p.Standing(subject.Agent)
	text := "Sandbox mode: " + string(policy.Mode) + ". " + briefing.Line(modeTexts, string(policy.Mode))
	if p.Offline(policy) {
		text += " " + briefing.Line(modeTexts, "offline")
	}
	return text, nil
}
