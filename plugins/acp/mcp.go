package acp

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/mcp"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/rpc"
	"github.com/dsh/dsh/kernel"
)

// mcpServer is a server that the client wants the session to use.
type mcpServer struct {
	Type    string   `json:"type"`
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Env     pairs    `json:"env"`
	URL     string   `json:"url"`
	Headers pairs    `json:"headers"`
}

type pairs []struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (p pairs) table() map[string]string {
	table := map[string]string{}
	for _, pair := range p {
		table[pair.Name] = pair.Value
	}
	return table
}

// home is the context to make the agent in. The client's servers get a scope around
// the agent's, since subagents are kept out of that one but not out of those around it.
func (t *thread) home() *kernel.Context {
	if len(t.servers) == 0 {
		return t.c
	}
	return t.c.In(&kernel.Scope{Parent: t.c.Scope()})
}

// connect starts the client's servers. One that can't be used costs the session only its tools.
func (t *thread) connect(own *kernel.Context, cwd string) error {
	family := own.In(own.Scope().Parent)
	servers, ok := mcp.Service.Lookup(t.c)
	if !ok && len(t.servers) > 0 {
		return rpc.Invalid("mcpServers needs the row mcp, which is off")
	}
	taken := map[string]bool{}
	for i, s := range t.servers {
		name := identifier(s.Name)
		if taken[name] {
			name += "_" + strconv.Itoa(i+1)
		}
		taken[name] = true
		config := mcp.ServerConfig{
			ServerName: name, Transport: cmp.Or(s.Type, mcp.Stdio),
			Command: s.Command, Args: s.Args, Env: s.Env.table(), Cwd: cwd, URL: s.URL, Headers: s.Headers.table(),
		}
		if s.Type == "http" {
			config.Transport = mcp.StreamableHTTP
		}
		if _, err := servers.Connect(family, config); err != nil {
			t.c.Log().Warn("the client's MCP server is left out", "server", s.Name, "error", err)
		}
	}
	if len(taken) > 0 {
		keepUsedServers(own, family, taken)
	}
	return nil
}

// identifier makes a name that people chose fit for part of a tool's name.
func identifier(name string) string {
	return cut.Head(strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, cmp.Or(name, "server")), 28)
}

// keepUsedServers holds the agent once it or a subagent has called a server of the client's,
// which would end with it and may have state, such as a browser's pages.
func keepUsedServers(own, family *kernel.Context, names map[string]bool) {
	var used atomic.Bool
	tool.Finished.On(family, func(outcome tool.Outcome) {
		for name := range names {
			if strings.HasPrefix(outcome.Call.Name, "mcp__"+name+"__") {
				used.Store(true)
			}
		}
	})
	agent.InUse.On(own, func(context.Context, agent.Subject) (bool, error) { return used.Load(), nil })
}
