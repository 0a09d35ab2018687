// Package mcp is the Model Context Protocol client. Servers connect in the
// background and end with dsh; one that is slow, dead or malformed is reported
// by name and holds up nothing for longer than a stated time.
package mcp

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/mcp"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row mcp, which provides the service.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:mcp",
	Needs: []kernel.Dep{tool.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		s := &service{c: c, tools: tool.Service.Get(c)}
		s.servers = kernel.NewTable[*server](c, kernel.TableOptions{Kind: "MCP server", Changed: s.announce})
		agent.PreStep.On(c, s.beforeStep, kernel.Prepend)
		c.Mount(s.commands(), kernel.Options{})
		c.Mount(s.projectServers(), kernel.Options{})
		return mcp.Service.Provide(c, s)
	},
})

// ClientConfig is the config of a row that names one server.
type ClientConfig struct {
	mcp.ServerConfig
	FailOnStartupError bool `json:"failOnStartupError,omitzero"`
}

// Client is the row that users insert, once for each server.
var Client = kernel.Define(kernel.Spec[ClientConfig]{
	Name:  "@deepseek-ai/dsh-mcp-client",
	Needs: []kernel.Dep{mcp.Service},
	Setup: func(c *kernel.Context, config ClientConfig) error {
		if s, ours := kernel.Undecorated(mcp.Service.Get(c)).(*service); ours && config.FailOnStartupError {
			defer s.standAside(c)()
		}
		server, err := mcp.Service.Get(c).Connect(c, config.ServerConfig)
		if err != nil || !config.FailOnStartupError {
			return err
		}
		c.Yield()
		return server.Ready(c.Lifetime())
	},
})

type service struct {
	c             *kernel.Context
	tools         tool.Tools
	servers       *kernel.Table[*server]
	roots         session.Local[projectRoot]
	resourceTools sync.Once
	consents      sync.Map // by folder
	aside         sync.Map // the fibers of the rows that wait for their servers
	toldOfBulk    atomic.Bool
	anyProject    atomic.Bool // some project has had a file of servers
}

type projectRoot struct {
	once sync.Once
	path string
}

func (s *service) rootOf(a agent.Agent) string {
	if a == nil {
		return ""
	}
	root := s.roots.Of(a.Session())
	root.once.Do(func() {
		if cwd := a.Session().Header().Cwd; cwd != "" {
			root.path = project.Root(cwd)
		}
	})
	return root.path
}

func (s *service) announce() { mcp.Changed.Emit(s.c, kernel.Args{}) }

func (s *service) Connect(c *kernel.Context, config mcp.ServerConfig) (mcp.Server, error) {
	if err := config.Validate(); err != nil { // before its name becomes a folder's
		return nil, err
	}
	policy, err := s.place(&config)
	if err != nil {
		return nil, err
	}
	started, err := s.start(c, config, origin{policy: policy, register: s.tools.Register})
	if err != nil {
		return nil, err
	}
	return started, nil
}

// visible returns the servers of an agent's scope and project.
func (s *service) visible(a agent.Agent) (servers []*server) {
	for _, entry := range s.servers.List(agent.ScopeOf(a)) {
		if x := entry.Value; !x.project.withdrawn() && (x.root == "" || a == nil || x.root == s.rootOf(a)) {
			servers = append(servers, x)
		}
	}
	return servers
}

func (s *service) List(a agent.Agent) []mcp.ServerStatus {
	servers := s.visible(a)
	if agents, ok := agent.Service.Lookup(s.c); ok && a == nil {
		for _, live := range agents.List() {
			servers = append(servers, slices.DeleteFunc(s.visible(live), func(x *server) bool { return slices.Contains(servers, x) })...)
		}
	}
	statuses := make([]mcp.ServerStatus, len(servers))
	for i, server := range servers {
		statuses[i] = server.Status()
	}
	return statuses
}

// settle gives an agent's servers their time to start, or to send the lists that they said have changed.
func (s *service) settle(ctx context.Context, a agent.Agent) {
	s.heedTrust()
	wait := func() {
		for _, server := range s.visible(a) {
			server.settle(ctx)
		}
	}
	if wait(); s.admit(ctx, a) {
		wait()
	}
}

func (s *service) beforeStep(ctx context.Context, step agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
	s.settle(ctx, step.Agent)
	s.noteBulk(step.Agent)
	admission, err := next(ctx)
	if err == nil {
		err = s.expandPrompts(ctx, step.Agent, admission.Messages)
	}
	return admission, err
}
