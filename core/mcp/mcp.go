// Package mcp connects Model Context Protocol servers. Their tools become tools
// named mcp__<server>__<tool>, and their prompts slash commands.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/kernel"
)

var (
	// Service connects and lists servers.
	Service = kernel.Key[Servers]{Name: "mcp"}
	// Changed fires when a server comes or goes, or its status changes.
	Changed = kernel.Event[kernel.Args]{Name: "mcp/change"}
)

// Servers connects and lists servers.
type Servers interface {
	// Connect starts a server in the background and returns at once. It serves the
	// agents in c's scope, whose next request waits a bounded time for it, and ends with c.
	Connect(c *kernel.Context, config ServerConfig) (Server, error)
	// List describes the servers that an agent can use; for nil, all of them.
	List(a agent.Agent) []ServerStatus
}

// Server is a connection that keeps itself up.
//
//dsh:handle
type Server interface {
	// Status is how the server is now.
	//
	//dsh:property
	Status() ServerStatus
	// Ready waits for the first attempt to connect, as long as a request would, and returns its error.
	Ready(ctx context.Context) error
	// Close disconnects and withdraws the server's tools.
	Close()
}

// ServerState is where a connection stands.
type ServerState string

// The states. A server that is reconnecting keeps its tools; one that has failed has none.
const (
	Connecting   ServerState = "connecting"
	Connected    ServerState = "connected"
	Reconnecting ServerState = "reconnecting"
	Failed       ServerState = "failed"
)

// ServerStatus describes a server. It holds no address, header or variable, as those may be secret.
type ServerStatus struct {
	Name      string `json:"name"`
	Transport string `json:"transport"`
	// Project is the root of the project whose .mcp.json names the server.
	Project   string      `json:"project,omitzero"`
	State     ServerState `json:"state"`
	Error     string      `json:"error,omitzero"`
	Tools     int         `json:"tools"`
	Prompts   int         `json:"prompts"`
	Resources bool        `json:"resources"`
}

// The transports. SSE is the protocol's older form of HTTP.
const (
	Stdio          = "stdio"
	StreamableHTTP = "streamable-http"
	SSE            = "sse"
)

// ServerConfig says how to reach a server. A number that is zero takes its default.
type ServerConfig struct {
	ServerName string `json:"serverName"`
	Transport  string `json:"transport"`

	Command string   `json:"command,omitzero"`
	Args    []string `json:"args,omitzero"`
	// Env is laid over our environment without its secrets.
	Env map[string]string `json:"env,omitzero"`
	Cwd string            `json:"cwd,omitzero"`

	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`

	ToolCallTimeoutMs float64 `json:"toolCallTimeoutMs,omitzero"`
	// StartupWaitMs is how long after the server's start a request still waits for it.
	StartupWaitMs float64   `json:"startupWaitMs,omitzero"`
	Reconnect     Reconnect `json:"reconnect,omitzero"`
}

// Reconnect says how a lost server is tried again: with a delay that doubles.
type Reconnect struct {
	Enabled        *bool   `json:"enabled,omitzero"`
	InitialDelayMs float64 `json:"initialDelayMs,omitzero"`
	MaxDelayMs     float64 `json:"maxDelayMs,omitzero"`
	MaxAttempts    int     `json:"maxAttempts,omitzero"`
}

// Validate refuses a config that names no reachable server.
func (c ServerConfig) Validate() error {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if c.ServerName == "" || len(c.ServerName) > 32 || strings.Trim(c.ServerName, nameCharacters) != "" {
		return fmt.Errorf("serverName %q must be 1 to 32 letters, digits, underscores and dashes", c.ServerName)
	}
	if r := c.Reconnect; min(c.ToolCallTimeoutMs, c.StartupWaitMs, r.InitialDelayMs, r.MaxDelayMs, float64(r.MaxAttempts)) < 0 {
		return errors.New("times and maxAttempts cannot be negative")
	}
	switch c.Transport {
	case Stdio:
		if c.Command == "" {
			return errors.New("a stdio server needs a command")
		}
	case StreamableHTTP, SSE:
		if u, err := url.Parse(c.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return errors.New("url must start with https:// or http://")
		}
	default:
		return fmt.Errorf("transport %q is not one of stdio, streamable-http, sse", c.Transport)
	}
	return nil
}
