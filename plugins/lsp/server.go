package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"

	"github.com/dsh/dsh/core/lsp"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/walk"
	"github.com/dsh/dsh/kernel"
)

type object = map[string]any

const (
	startLimit = time.Minute
	// maxUnanswered bounds the answers that wait for a server that has stopped reading.
	maxUnanswered = 1024
)

const capabilities = `{
	"general": {"positionEncodings": ["utf-16"]},
	"workspace": {"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": {"dynamicRegistration": true}},
	"textDocument": {
		"synchronization": {"didSave": true},
		"hover": {"contentFormat": ["markdown", "plaintext"]},
		"definition": {"linkSupport": true}, "implementation": {"linkSupport": true}, "references": {},
		"publishDiagnostics": {"versionSupport": true}, "diagnostic": {}
	}
}`

// server is a running language server.
type server struct {
	config     ServerConfig
	root       string
	policy     machine.Policy
	began      time.Time
	conn       *jsonrpc2.Conn
	life       context.Context // its cause says why the server has ended
	stop       context.CancelCauseFunc
	late       atomic.Bool  // it missed the last wait for diagnostics, and has sent none since
	unanswered atomic.Int32 // of its requests

	turn     chan struct{} // held for an exchange, and for the fields below
	pulls    bool          // it gives diagnostics on request
	open     []*document   // the least recently used first
	version  int
	requests uint64
	stamps   map[string]walk.Stamp
	folders  walk.Cache

	mu        sync.Mutex
	reports   map[string]report // by path
	versioned bool              // its reports say which version they are about
	reported  chan struct{}     // has a token after a report
}

type report struct {
	version     int
	stale       bool
	diagnostics []lsp.Diagnostic
}

// refusal is a live server's answer that it can't serve a request.
type refusal struct{ error }

func startServer(c *kernel.Context, config ServerConfig, root string, confined machine.Confined) (*server, error) {
	process, err := machine.Subprocess.Get(c).Spawn(c, machine.SpawnSpec{
		Argv: append([]string{config.Command}, config.Args...), Cwd: root, Env: config.Env,
		GraceMs: float64(config.KillGraceMs), Confined: confined,
		Stdio: machine.Stdio{Stdin: machine.Stream{Pipe: true}, Stdout: machine.Stream{Pipe: true}, Stderr: machine.Stream{MaxBytes: config.MaxStderrBytes}},
	})
	if err != nil {
		return nil, err
	}
	s := &server{
		config: config, root: root, policy: *confined.Policy, began: time.Now(),
		turn: make(chan struct{}, 1), reports: map[string]report{}, reported: make(chan struct{}, 1),
	}
	s.life, s.stop = context.WithCancelCause(c.Lifetime())
	pipes := struct {
		io.Reader
		io.WriteCloser
	}{process.Stdout(), process.Stdin()}
	s.conn = jsonrpc2.NewConn(s.life, jsonrpc2.NewBufferedStream(pipes, codec{limit: config.MaxMessageBytes, fail: s.stop}), s,
		jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	s.turn <- struct{}{}
	go s.initialize()
	go s.supervise(process)
	return s, nil
}

func (s *server) supervise(process machine.Process) {
	select {
	case <-process.Ended():
	case <-s.life.Done():
	case <-s.conn.DisconnectNotify():
		select { // its last words say more
		case <-process.Ended():
		case <-time.After(time.Second):
		}
	}
	words := strings.TrimSpace(cut.Tail(process.Collected().Stderr.ReadFrom(0).Text, 500))
	s.stop(fmt.Errorf("it has ended (%s)", cmp.Or(words, "without a message")))
	process.Stdin().Close()
	process.Terminate()
	process.Stdout().Close()
}

func (s *server) initialize() {
	defer func() { <-s.turn }()
	var answer struct {
		Capabilities struct {
			DiagnosticProvider any    `json:"diagnosticProvider"`
			PositionEncoding   string `json:"positionEncoding"`
		} `json:"capabilities"`
	}
	ctx, cancel := context.WithTimeout(s.life, startLimit)
	defer cancel()
	err := s.call(ctx, "initialize", object{
		"processId": nil, "clientInfo": object{"name": "dsh"}, "rootUri": paths.URL(s.root), "workspaceFolders": s.workspaceFolders(),
		"capabilities": jsontext.Value(capabilities), "initializationOptions": orNull(s.config.InitializationOptions),
	}, &answer)
	if encoding := cmp.Or(answer.Capabilities.PositionEncoding, "utf-16"); encoding != "utf-16" {
		err = fmt.Errorf("it counts positions in %s", encoding)
	}
	if err != nil {
		s.stop(errors.New("it did not start: " + err.Error())) // not wrapped, as this is no mere refusal
		return
	}
	s.pulls = answer.Capabilities.DiagnosticProvider != nil && answer.Capabilities.DiagnosticProvider != false
	s.notify("initialized", object{})
}

func orNull(value jsontext.Value) jsontext.Value {
	if len(value) == 0 {
		return jsontext.Value("null")
	}
	return value
}

func (s *server) workspaceFolders() []object {
	return []object{{"uri": paths.URL(s.root), "name": filepath.Base(s.root)}}
}

// exchange gives work the server to itself. It returns when ctx ends, even if the server has stopped reading.
func exchange[T any](ctx context.Context, s *server, work func(context.Context) (T, error)) (none T, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })()
	release, err := take(ctx, s.turn)
	if err != nil {
		return none, err
	}
	var value T
	done := make(chan error, 1)
	go func() {
		defer release()
		var err error
		value, err = work(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func (s *server) call(ctx context.Context, method string, params, result any) error {
	var raw json.RawMessage
	s.requests++
	id := jsonrpc2.ID{Num: s.requests}
	err := s.conn.Call(ctx, method, json.RawMessage(jsonx.Must(params)), &raw, jsonrpc2.PickID(id))
	if answer, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return &refusal{fmt.Errorf("the language server says: %s", cut.Head(answer.Message, 1000))}
	}
	if err != nil {
		s.notify("$/cancelRequest", object{"id": id.Num})
		<-ctx.Done() // a lost connection ends it, with the reason
		return context.Cause(ctx)
	}
	if err := jsonx.Unmarshal(orNull(jsontext.Value(raw)), result); err != nil {
		return fmt.Errorf("its answer to %s is malformed: %w", method, err)
	}
	return nil
}

// notify needs no error: a server that can't be written to is about to be found dead.
func (s *server) notify(method string, params any) {
	_ = s.conn.Notify(s.life, method, json.RawMessage(jsonx.Must(params)))
}

// Handle takes what the server sends. A server is never allowed to edit files or run commands.
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params struct {
		URI         string           `json:"uri"`
		Version     int              `json:"version"`
		Diagnostics []lsp.Diagnostic `json:"diagnostics"`
		Items       []struct{}       `json:"items"`
	}
	if request.Params != nil && jsonx.Unmarshal(*request.Params, &params) != nil && request.Notif {
		return
	}
	var result any
	switch request.Method {
	case "textDocument/publishDiagnostics":
		if path, ok := paths.FromURL(params.URI); ok {
			s.record(path, report{version: params.Version, diagnostics: params.Diagnostics})
		}
	case "workspace/configuration":
		result = slices.Repeat([]jsontext.Value{orNull(s.config.Configuration)}, len(params.Items))
	case "workspace/workspaceFolders":
		result = s.workspaceFolders()
	case "workspace/applyEdit":
		result = object{"applied": false}
	}
	if !request.Notif {
		s.answer(ctx, conn, request.ID, result)
	}
}

// answer does not wait, as reading must go on meanwhile.
func (s *server) answer(ctx context.Context, conn *jsonrpc2.Conn, id jsonrpc2.ID, result any) {
	if s.unanswered.Add(1) > maxUnanswered {
		s.stop(fmt.Errorf("it sent more than %d requests without reading the answers", maxUnanswered))
		return
	}
	go func() {
		defer s.unanswered.Add(-1)
		_ = conn.Reply(ctx, id, json.RawMessage(jsonx.Must(result))) // see notify
	}()
}
