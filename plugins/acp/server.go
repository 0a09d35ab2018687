// Package acp serves the Agent Client Protocol, version 1, to editors.
//
// What the client sees is drawn from the log, so a loaded session looks as it
// did live. A prompt is answered after its turn is on disk and its updates are
// sent, and nothing follows the answer to session/close.
package acp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/mcp"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/idle"
	"github.com/dsh/dsh/internal/rpc"
	"github.com/dsh/dsh/kernel"
)

const help = `Usage: dsh acp

Serves the Agent Client Protocol on standard input and output, for an editor such as Zed.
`

type object = rpc.Object

// Config is the config of the row acp. It names the model of new sessions.
type Config struct {
	Provider string `json:"provider,omitzero"`
	Model    string `json:"model,omitzero"`
	// IdleMs is how long an idle session stays in memory.
	IdleMs idle.Ms `json:"idleMs"`
}

// Validate refuses a time that is not positive.
func (c Config) Validate() error { return c.IdleMs.Validate() }

// Plugin is the row acp.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-acp",
	Needs:    []kernel.Dep{launch.Service, launch.Attended, agent.Service},
	Defaults: Config{IdleMs: idle.Default},
	Setup: func(c *kernel.Context, config Config) error {
		return driver.Serve(c, help, func(conn *rpc.Conn, _ func()) driver.Server {
			s := &server{c: c, conn: conn, config: config, seats: map[string]*seat{}, threads: map[string]*thread{}}
			s.lasting, s.end = context.WithCancel(context.WithoutCancel(c.Lifetime()))
			conn.Abandoned = func(id jsontext.Value) { s.notify("$/cancel_request", object{"requestId": id}) }
			s.listen()
			config.IdleMs.Sweep(c, s.sweep)
			return s
		})
	},
})

type server struct {
	c      *kernel.Context
	conn   *rpc.Conn
	config Config
	forms  atomic.Bool // the client can show a form
	sequel atomic.Pointer[sequel]
	// lasting ends with Close. A signal ends c's lifetime before that, while the client is still owed answers.
	lasting context.Context
	end     context.CancelFunc

	mu      sync.Mutex
	seats   map[string]*seat
	threads map[string]*thread // of the seats that are in memory
}

// target is the params that name a session.
type target struct {
	SessionID string `json:"sessionId"`
}

func (s *server) Methods() rpc.Methods {
	return rpc.Methods{
		"initialize":                rpc.Method(s.initialize),
		"authenticate":              func(context.Context, *rpc.Request) (any, error) { return nil, nil },
		"session/new":               rpc.Method(s.create),
		"session/load":              s.reopen(true),
		"session/resume":            s.reopen(false),
		"session/list":              rpc.Method(s.list),
		"session/close":             rpc.Method(s.closeSession),
		"session/delete":            rpc.Method(s.deleteSession),
		"session/prompt":            rpc.Method(s.prompt),
		"session/cancel":            rpc.Method(s.cancel),
		"session/set_mode":          rpc.Method(s.setMode),
		"session/set_config_option": rpc.Method(s.setOption),
		"$/cancel_request":          rpc.Method(s.cancelRequest),
	}
}

type greeting struct {
	Capabilities struct {
		Elicitation struct {
			Form *struct{} `json:"form"`
		} `json:"elicitation"`
	} `json:"clientCapabilities"`
}

func (s *server) initialize(_ context.Context, _ *rpc.Request, p greeting) (any, error) {
	s.forms.Store(p.Capabilities.Elicitation.Form != nil)
	_, stores := session.Persistence.Lookup(s.c)
	_, images := attachment.Service.Lookup(s.c)
	_, servers := mcp.Service.Lookup(s.c)
	sessions := object{"close": object{}}
	if stores {
		sessions["list"], sessions["resume"], sessions["delete"] = object{}, object{}, object{}
	}
	return object{
		"protocolVersion": 1,
		"agentInfo":       object{"name": "dsh", "title": "dsh", "version": launch.Service.Get(s.c).Version},
		"authMethods":     []object{},
		"agentCapabilities": object{
			"loadSession":         stores,
			"promptCapabilities":  object{"image": images, "audio": false, "embeddedContext": true},
			"mcpCapabilities":     object{"http": servers, "sse": servers},
			"sessionCapabilities": sessions,
		},
	}, nil
}

func (s *server) cancelRequest(_ context.Context, _ *rpc.Request, p struct {
	ID jsontext.Value `json:"requestId"`
}) (any, error) {
	s.conn.Cancel(p.ID)
	return nil, nil
}

func (s *server) listen() {
	human.Approving.On(s.c, s.approve, kernel.Last)
	human.CommandsChanged.On(s.c, func(kernel.Args) {
		for _, t := range s.all() {
			t.feed.Then(t.view.showCommands)
		}
	})
	tool.Progress.On(s.c, func(partial tool.Partial) {
		if t := s.threadOf(partial.Call.Agent); t != nil && t.Agent == partial.Call.Agent {
			t.view.progress(partial)
		}
	})
}

func (s *server) notify(method string, params any) {
	_ = s.conn.Notify(s.lasting, method, params) // a client that has gone ends the server
}

func (s *server) thread(id string) *thread {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.threads[id]
}

func (s *server) all() []*thread {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.threads))
}

// threadOf finds the thread of an agent or of the one that delegated to it.
func (s *server) threadOf(a agent.Agent) *thread {
	threads := s.all()
	for ancestor := range agent.Lineage(a) {
		for _, t := range threads {
			if t.Agent == ancestor {
				return t
			}
		}
	}
	return nil
}

// ending reports whether dsh is on its way out. Other rows may go before ours does.
func (s *server) ending() bool { return s.c.Kernel().Root().Fiber().State() == kernel.Unloading }

func (s *server) Close(ctx context.Context) {
	defer s.end()
	defer context.AfterFunc(ctx, s.end)()
	var closing sync.WaitGroup
	for _, t := range s.all() {
		closing.Go(func() {
			if err := s.vacate(ctx, t.seat); err != nil && !errors.Is(err, ctx.Err()) {
				s.c.Log().Warn("a session did not close cleanly", "error", err)
			}
		})
	}
	closing.Wait()
}
