package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/internal/jsonfile"
	"github.com/dsh/dsh/kernel"
)

const projectFile = ".mcp.json"

// projectServers is a plugin of its own, since rows work without project trust too.
func (s *service) projectServers() *kernel.Plugin {
	return kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "mcp-project",
		Needs: []kernel.Dep{human.Trust, agent.Service},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			p := &projects{service: s, c: c, opened: map[string]*opened{}, shared: map[string]*sharedTool{}}
			agent.Preparing.On(c, func(_ context.Context, subject agent.Subject) error {
				if agent.Parent(subject.Agent) == nil {
					p.open(subject.Agent)
					p.heedTrust()
				}
				return nil
			})
			agent.PreStep.On(c, p.confineAgain, kernel.Prepend)
			human.TrustChanged.On(c, p.reopen)
			for _, a := range agent.Service.Get(c).Roots() {
				p.open(a)
			}
			_, err := human.Trust.Get(c).Cover(c, projectFile)
			return err
		},
	})
}

// projects runs each project's servers once, for all the agents that work in it.
type projects struct {
	*service
	c *kernel.Context

	opening sync.Mutex
	opened  map[string]*opened
	anyFree atomic.Bool // some project has been opened with no sandbox

	sharing sync.Mutex
	shared  map[string]*sharedTool
}

type opened struct {
	file    human.ProjectFile
	policy  *machine.Policy
	servers []*server
	// closed takes effect at once, while the servers take a moment to unload.
	closed atomic.Bool
}

// withdrawn reports whether a server's project has been closed. A row's server has none.
func (o *opened) withdrawn() bool { return o != nil && o.closed.Load() }

// heedTrust applies what `dsh trust` has changed from another process. It is free until a project has servers.
func (s *service) heedTrust() {
	if !s.anyProject.Load() {
		return
	}
	if trust, ok := human.Trust.Lookup(s.c); ok {
		trust.Refresh()
	}
}

// standsFor reports whether the servers are those of the file, and no freer than the policy has them.
func (o *opened) standsFor(file *human.ProjectFile, policy *machine.Policy) bool {
	return o != nil && file != nil && o.file.Trusted == file.Trusted && bytes.Equal(o.file.Content, file.Content) &&
		(o.policy != nil || policy == nil)
}

// confineAgain restarts a project's servers in the sandbox once an agent there has less than full access.
func (p *projects) confineAgain(ctx context.Context, step agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
	if a := step.Agent; p.anyFree.Load() && agent.Parent(a) == nil && p.confinement(a, "") != nil && p.runFree(p.rootOf(a)) {
		p.open(a)
		p.settle(ctx, a)
	}
	return next(ctx)
}

func (p *projects) runFree(root string) bool {
	p.opening.Lock()
	defer p.opening.Unlock()
	project := p.opened[root]
	return project != nil && project.policy == nil
}

func (p *projects) close(root string) {
	if old := p.opened[root]; old != nil {
		old.closed.Store(true)
		for _, x := range old.servers {
			x.Close()
		}
	}
	delete(p.opened, root)
}

// reopen stops a project's servers if their file or its trust has changed, and starts them if any agent works there.
func (p *projects) reopen(root string) {
	p.opening.Lock()
	if old := p.opened[root]; old != nil {
		if file, _ := human.Trust.Get(p.c).Read(root, projectFile); !old.standsFor(file, nil) { // open reports the error
			p.close(root)
		}
	}
	p.opening.Unlock()
	for _, a := range agent.Service.Get(p.c).Roots() {
		if p.rootOf(a) == root {
			p.open(a)
		}
	}
}

func (p *projects) open(a agent.Agent) {
	root := p.rootOf(a)
	if root == "" {
		return
	}
	p.opening.Lock()
	defer p.opening.Unlock()
	file, err := human.Trust.Get(p.c).Read(root, projectFile)
	old, policy := p.opened[root], p.confinement(a, root)
	if old.standsFor(file, policy) {
		return
	}
	p.close(root)
	if file != nil {
		p.opened[root] = &opened{file: *file, policy: policy}
		p.anyProject.Store(true)
		if policy == nil {
			p.anyFree.Store(true)
		}
		err = p.startAll(p.opened[root])
	}
	if err != nil {
		p.service.c.Log().Warn(err.Error())
	}
}

func (p *projects) startAll(project *opened) error {
	var document struct {
		Servers map[string]jsontext.Value `json:"mcpServers"`
		Others  map[string]jsontext.Value `json:",embed"`
	}
	file := project.file
	err := jsonfile.DecodeCommands(projectFile, file.Content, &document)
	switch {
	case err != nil:
		return err
	case document.Servers == nil && len(document.Others) > 0:
		return errors.New(projectFile + `: the servers must stand under "mcpServers"`)
	case len(document.Servers) > 0 && !file.Trusted:
		return errors.New(file.Refusal())
	}
	variables := newVariables(p.c, file.Root)
	for _, name := range slices.Sorted(maps.Keys(document.Servers)) {
		config, fault := readEntry(name, document.Servers[name], variables)
		if config != nil && p.servers.Get(nil, config.ServerName) == nil { // the user's own row wins
			var x *server
			if x, fault = p.start(p.c, *config, origin{file.Root, project, project.policy, p.share(project)}); x != nil {
				project.servers = append(project.servers, x)
			}
		}
		if fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: server %q: %w", projectFile, name, fault))
		}
	}
	return err
}
