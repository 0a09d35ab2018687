package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/mcp"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
)

const (
	// handshakeVersion is the last version that begins with initialize. It is tried
	// first because many servers hang or crash on any other first request.
	handshakeVersion = "2025-11-25"
	// farewell bounds the wait for a server's last words, and for it to take ours.
	farewell    = 250 * time.Millisecond
	stderrBytes = 1000
	// maxUnanswered bounds the answers that wait for a server that has stopped reading.
	maxUnanswered = 1024
)

// link is one session with a server.
type link struct {
	session *sdk.ClientSession
	process machine.Process // nil over HTTP
	address *url.URL        // nil over standard input

	unanswered atomic.Int32          // about how many of the process's requests are
	refusal    atomic.Pointer[error] // why its output is no longer read
}

// input is the standard input of a link's process.
type input struct{ *link }

func (l input) Write(message []byte) (int, error) {
	n, err := l.process.Stdin().Write(message)
	if l.unanswered.Load() > 0 {
		l.unanswered.Add(-1)
	}
	return n, err
}

func (l input) Close() error { return l.process.Stdin().Close() }

func (x *server) dial(ctx context.Context) (*link, error) {
	l, refused, err := x.dialAs(ctx, handshakeVersion)
	if refused {
		if l, _, err := x.dialAs(ctx, ""); err == nil {
			return l, nil
		}
	}
	return l, err
}

// dialAs also says whether a failure was the server's answer, which another version might change.
func (x *server) dialAs(ctx context.Context, version string) (_ *link, refused bool, err error) {
	l := new(link)
	transport, err := x.transport(l)
	if err != nil {
		return nil, false, err
	}
	us := &sdk.Implementation{Name: "dsh"}
	if run, ok := launch.Service.Lookup(x.c); ok {
		us.Version = run.Version
	}
	client := sdk.NewClient(us, &sdk.ClientOptions{
		Capabilities:               &sdk.ClientCapabilities{},
		ToolListChangedHandler:     func(context.Context, *sdk.ToolListChangedRequest) { x.listsChanged() },
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) { x.listsChanged() },
		ResourceListChangedHandler: func(context.Context, *sdk.ResourceListChangedRequest) { x.listsChanged() },
	})
	if l.session, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		defer l.close()
		_, refused = errors.AsType[*jsonrpc.Error](err)
		return nil, refused, l.explain(cmp.Or(context.Cause(ctx), err))
	}
	return l, false, nil
}

func (x *server) transport(l *link) (_ sdk.Transport, err error) {
	config := x.config
	if config.Transport != mcp.Stdio {
		l.address, _ = url.Parse(config.URL) // Validate has parsed it
		client := &http.Client{Transport: withHeaders{l.address.Host, config.Headers}}
		if config.Transport == mcp.SSE {
			return &sdk.SSEClientTransport{Endpoint: config.URL, HTTPClient: client}, nil
		}
		return &sdk.StreamableClientTransport{Endpoint: config.URL, HTTPClient: client, MaxRetries: 1}, nil
	}
	x.c.Kernel().Pause(x.c.Lifetime()) // the rows that say which variables are keys may still be starting
	processes, ok := machine.Subprocess.Lookup(x.c)
	if !ok {
		return nil, errors.New("the row subprocess is not running")
	}
	now, _ := x.look()
	pipe, confined := machine.Stream{Pipe: true}, machine.Confined{Policy: x.policy, AcceptGaps: now.accepted}
	l.process, err = processes.Spawn(x.c, machine.SpawnSpec{
		Argv: append([]string{config.Command}, config.Args...), Cwd: config.Cwd, Env: config.Env, Confined: confined,
		Stdio: machine.Stdio{Stdin: pipe, Stdout: pipe, Stderr: machine.Stream{MaxBytes: stderrBytes}},
	})
	if err != nil {
		return nil, err
	}
	return &sdk.IOTransport{Reader: x.messagesIn(l), Writer: input{l}}, nil
}

// messagesIn drops the banners and log lines that servers print among their messages.
func (x *server) messagesIn(l *link) io.ReadCloser {
	messages, out := io.Pipe()
	go func() {
		defer l.process.Stdout().Close()
		err := x.relay(l, out)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) && !errors.Is(err, fs.ErrClosed) {
			l.refusal.Store(&err)
		}
		out.CloseWithError(err)
	}()
	return messages
}

func (x *server) relay(l *link, out io.Writer) error {
	lines := bufio.NewScanner(l.process.Stdout())
	lines.Buffer(nil, sdk.DefaultMaxLineLength)
	for lines.Scan() {
		switch line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); {
		case len(line) == 0:
		case !isMessage(line):
			x.warn("printed a line that is no MCP message: %q", cut.Head(line, 200))
		case isRequest(line) && l.unanswered.Add(1) > maxUnanswered:
			return fmt.Errorf("it sent more than %d requests without reading the answers", maxUnanswered)
		default:
			if _, err := fmt.Fprintf(out, "%s\n", line); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is longer than %d MiB", sdk.DefaultMaxLineLength>>20)
	}
	return lines.Err()
}

func isRequest(line []byte) bool {
	var message struct {
		ID     any    `json:"id"`
		Method string `json:"method"`
	}
	return bytes.Contains(line, []byte(`"method"`)) && jsonx.Unmarshal(line, &message) == nil && message.ID != nil && message.Method != ""
}

func isMessage(line []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(line, []byte("[")), []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`))
}

// withHeaders adds the user's headers, which may be secret, to requests for one host only.
type withHeaders struct {
	host    string
	headers map[string]string
}

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host == w.host {
		request = request.Clone(request.Context())
		for name, value := range w.headers {
			request.Header.Set(name, value)
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	// The library limits each event of a stream, but reads any other body whole.
	if err == nil && (response.StatusCode/100 != 2 || !isEventStream(response.Header)) {
		response.Body = struct {
			io.Reader
			io.Closer
		}{bounded.Reader(response.Body, sdk.DefaultMaxEventSize), response.Body}
	}
	return response, err
}

func isEventStream(header http.Header) bool {
	kind, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return kind == "text/event-stream"
}

// explain gives a dead process's last words, and keeps a token in the address out of the message.
func (l *link) explain(err error) error {
	if l.process == nil {
		text := err.Error()
		for _, secret := range []string{l.address.RawQuery, l.address.EscapedPath()} {
			if len(secret) > 12 {
				text = strings.ReplaceAll(text, secret, "...")
			}
		}
		return errors.New(text)
	}
	if _, answered := errors.AsType[*jsonrpc.Error](err); errors.Is(err, context.Canceled) || answered && !hungUp(err) {
		return err
	}
	if refusal := l.refusal.Load(); refusal != nil {
		return *refusal
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	exit, running := l.process.Done(ctx)
	if running != nil {
		return err
	}
	text := "it was ended by a signal"
	if exit.ExitCode != nil {
		text = fmt.Sprintf("it exited with code %d", *exit.ExitCode)
	}
	if words := strings.TrimSpace(l.process.Collected().Stderr.ReadFrom(0).Text); words != "" {
		text += ": " + words
	}
	return errors.New(text)
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, sdk.ErrConnectionClosed)
}

func (l *link) close() {
	if l.process != nil {
		_ = l.process.Stdin().Close() // the protocol's way to ask; the signal follows
		l.process.Terminate()
	}
	if l.session == nil {
		return
	}
	ctx, closed := context.WithTimeout(context.Background(), farewell)
	go func() {
		defer closed()
		_ = l.session.Close() // nothing more is needed of it
	}()
	<-ctx.Done()
}
