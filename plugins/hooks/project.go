package hooks

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/kernel"
)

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
		p.listenForCalls() // to become a policy later would have every open question put again
		agent.Preparing.On(c, func(_ context.Context, subject agent.Subject) error {
			p.load(subject.Agent)
			return nil
		})
		human.TrustChanged.On(c, p.reload)
		for _, a := range agent.Service.Get(c).List() {
			p.load(a)
		}
		return nil
	},
})

// projectHooks keeps each session's hooks as they were when it began or its project's trust last changed.
type projectHooks struct {
	*runner
	loaded  session.Local[atomic.Pointer[reading]]
	clock   atomic.Int64
	changed sync.Map // by root, the clock at its last change of trust
}

// reading is what a session found in a project that has hooks, trusted or not.
type reading struct {
	root    string
	at      int64
	trusted []*hook
}

func (p *projectHooks) of(a agent.Agent) []*hook {
	if a == nil {
		return nil
	}
	a = agent.Eldest(a)
	read := p.loaded.Of(a.Session()).Load()
	if read == nil {
		return nil
	}
	human.Trust.Get(p.c).Refresh()
	if at, ok := p.changed.Load(read.root); ok && at.(int64) > read.at {
		return p.load(a)
	}
	return read.trusted
}

// reload reaches the sessions that have no hooks yet. One that is still starting is left to of.
func (p *projectHooks) reload(root string) {
	p.changed.Store(root, p.clock.Add(1))
	for _, a := range agent.Service.Get(p.c).List() {
		if project.Root(a.Session().Header().Cwd) == root {
			p.load(a)
		}
	}
}

func (p *projectHooks) load(a agent.Agent) []*hook {
	cwd := a.Session().Header().Cwd
	if cwd == "" || agent.Parent(a) != nil {
		return nil
	}
	var hooks, refused []*hook
	var root, refusal string
	var disabled bool
	at := p.clock.Load()
	for _, from := range projectFiles {
		stored, err := human.Trust.Get(p.c).Read(cwd, from.path)
		if p.report(err); stored == nil {
			continue
		}
		if taken, _ := inUse.Run(p.c.Lifetime(), p.c, filepath.Join(stored.Root, from.path)); taken {
			continue
		}
		root, from.projectDir = stored.Root, stored.Root
		found, err := parse(&from, stored.Content)
		if p.report(err); stored.Trusted {
			p.report(found.faults)
			hooks, disabled = append(hooks, found.hooks...), disabled || found.disabled
		} else if len(found.hooks) > 0 {
			refused, refusal = append(refused, found.hooks...), cmp.Or(refusal, stored.Refusal())
		}
	}
	if refusal != "" {
		p.report(errors.New(refusal))
	}
	hooks = slices.DeleteFunc(hooks, func(h *hook) bool { return disabled && h.dialect == claudeCode })
	var read *reading
	if len(hooks)+len(refused) > 0 {
		read = &reading{root, at, hooks}
	}
	p.loaded.Of(a.Session()).Store(read)
	p.listenFor(slices.Concat(hooks, refused)) // a shell may trust them at any moment
	return hooks
}
