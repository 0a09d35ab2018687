package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/lsp"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/kernel"
)

const (
	// A server that fails this often in a row rests before it is tried again.
	maxFailures = 3
	restTime    = time.Minute
	// maxInstances bounds one server's processes: there is one for each workspace and mode.
	maxInstances = 4
)

// StdioConfig lists the servers by id.
type StdioConfig struct {
	Servers map[string]ServerConfig `json:"servers"`
}

// ServerConfig describes one server. A limit of zero is the default.
type ServerConfig struct {
	Command               string            `json:"command"`
	Args                  []string          `json:"args,omitzero"`
	Env                   map[string]string `json:"env,omitzero"`
	ExtensionToLanguage   map[string]string `json:"extensionToLanguage"`
	InitializationOptions jsontext.Value    `json:"initializationOptions,omitzero"`
	// Configuration answers each item of the server's workspace/configuration.
	Configuration    jsontext.Value `json:"configuration,omitzero"`
	MaxMessageBytes  int            `json:"maxMessageBytes,omitzero"`
	MaxStderrBytes   int            `json:"maxStderrBytes,omitzero"`
	MaxDocumentBytes int            `json:"maxDocumentBytes,omitzero"`
	// ShutdownTimeoutMs is accepted and unused: a server is ended by closing its input and a signal.
	ShutdownTimeoutMs int `json:"shutdownTimeoutMs,omitzero"`
	KillGraceMs       int `json:"killGraceMs,omitzero"`
	// DiagnosticsTimeoutMs bounds the wait after a change.
	DiagnosticsTimeoutMs int `json:"diagnosticsTimeoutMs,omitzero"`
}

// Validate names a server that lacks something.
func (c StdioConfig) Validate() error {
	for id, s := range c.Servers {
		if s.Command == "" || len(s.ExtensionToLanguage) == 0 {
			return fmt.Errorf("servers.%s needs a command and extensionToLanguage", id)
		}
		if min(s.MaxMessageBytes, s.MaxStderrBytes, s.MaxDocumentBytes, s.KillGraceMs, s.DiagnosticsTimeoutMs) < 0 {
			return fmt.Errorf("servers.%s: sizes and times must be positive", id)
		}
	}
	return nil
}

// Stdio runs language servers that speak on their standard streams.
var Stdio = kernel.Define(kernel.Spec[StdioConfig]{
	Name:  "@deepseek-ai/dsh-lsp-stdio",
	Needs: []kernel.Dep{lsp.Service, machine.FS, machine.Subprocess},
	Setup: func(c *kernel.Context, config StdioConfig) error {
		for _, id := range slices.Sorted(maps.Keys(config.Servers)) {
			s := config.Servers[id]
			s.MaxMessageBytes, s.MaxStderrBytes = cmp.Or(s.MaxMessageBytes, 16_000_000), cmp.Or(s.MaxStderrBytes, 1_000_000)
			s.MaxDocumentBytes, s.KillGraceMs = cmp.Or(s.MaxDocumentBytes, 4_000_000), cmp.Or(s.KillGraceMs, 2000)
			s.DiagnosticsTimeoutMs = cmp.Or(s.DiagnosticsTimeoutMs, 5000)
			p := &provider{c: c, id: id, config: s, turn: make(chan struct{}, 1)}
			provided := lsp.Provider{ID: id, ExtensionToLanguage: s.ExtensionToLanguage, Query: p.query, Diagnose: p.diagnose}
			if _, err := lsp.Service.Get(c).RegisterProvider(c, provided); err != nil {
				return err
			}
		}
		return nil
	},
})

// provider is one configured server, with its processes.
type provider struct {
	c      *kernel.Context
	id     string
	config ServerConfig
	warned sync.Once

	turn     chan struct{} // held for the fields below, also while the user is asked
	servers  []*server     // the least recently used first
	failures int
	failedAt time.Time
	failure  error
}

func take(ctx context.Context, turn chan struct{}) (release func(), err error) {
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// serverFor returns the process for a workspace under the actor's policy, starting it if need be.
func (p *provider) serverFor(ctx context.Context, root string) (*server, error) {
	root, err := realfile.Resolve(root)
	if err != nil {
		return nil, err
	}
	release, err := take(ctx, p.turn)
	if err != nil {
		return nil, err
	}
	defer release()
	actor := machine.ActorOf(ctx)
	if i := slices.IndexFunc(p.servers, func(s *server) bool { return s.root == root && s.policy == *actor.Policy }); i >= 0 {
		s := p.servers[i]
		if p.servers = slices.Delete(p.servers, i, i+1); s.life.Err() == nil {
			p.servers = append(p.servers, s)
			return s, nil
		}
		if time.Since(s.began) > restTime {
			p.failures = 0
		}
		p.failures, p.failedAt, p.failure = p.failures+1, time.Now(), context.Cause(s.life)
	}
	if p.failures >= maxFailures && time.Since(p.failedAt) < restTime {
		return nil, p.failure
	}
	confined := machine.Confined{Policy: actor.Policy}
	if confiner, ok := machine.Confinement.Lookup(p.c); ok && actor.Call != nil {
		if confined, err = confiner.Admit(ctx, actor.Call, *actor.Policy); err != nil {
			p.failures, p.failedAt, p.failure = maxFailures, time.Now(), err // don't ask again at each edit
			return nil, err
		}
	}
	s, err := startServer(p.c, p.config, root, confined)
	if err != nil {
		return nil, err
	}
	if p.servers = append(p.servers, s); len(p.servers) > maxInstances {
		p.servers[0].stop(errors.New("it made room for another workspace"))
		p.servers = slices.Delete(p.servers, 0, 1)
	}
	return s, nil
}

// read returns a file by its real path, as the actor may see it.
func (p *provider) read(ctx context.Context, path, root string) (resolved, text string, err error) {
	files := machine.FS.Get(p.c)
	target, err := files.Resolve(ctx, path, machine.ResolveOptions{Cwd: root})
	if err != nil {
		return "", "", err
	}
	if info, err := files.Stat(ctx, target); err == nil && info != nil && info.Size != nil && *info.Size > int64(p.config.MaxDocumentBytes) {
		return "", "", machine.FileErrorf(machine.CodeTooLarge, "%s has %d bytes, and maxDocumentBytes is %d", path, *info.Size, p.config.MaxDocumentBytes)
	}
	text, err = files.ReadText(ctx, target)
	return files.ProcessPath(target), text, err
}

// blame names the server in an error, and tells the user of the first.
func (p *provider) blame(ctx context.Context, err error) error {
	if _, refused := errors.AsType[*refusal](err); err == nil || refused || ctx.Err() != nil {
		return err
	}
	err = tool.Errorf("LspError", lsp.CodeUnavailable, "language server %s: %v", p.id, err)
	p.warned.Do(func() { p.c.Log().Warn(err.Error()) })
	return err
}
