package connection

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/internal/jsonx"
)

const (
	maxStreams = 256
	// A page that falls this many broadcasts behind, or takes nothing for
	// writeLimit, is cut off. It then reconnects and starts afresh.
	backlog    = 1024
	writeLimit = time.Minute
	// heartbeat lets the page notice a connection that has died in silence.
	heartbeat = 15 * time.Second
)

// page is one open tab.
type page struct {
	socket     *websocket.Conn
	broadcasts chan envelope
	hangUp     context.CancelFunc
}

func (n *connection) Broadcast(event string, args []jsontext.Value) {
	message := envelope{Type: "server-request", Method: "host/remote-event", Payload: jsonx.Must(map[string]any{"event": event, "args": args})}
	n.mu.Lock()
	defer n.mu.Unlock()
	for p := range n.pages {
		select {
		case p.broadcasts <- message:
		default:
			p.hangUp()
		}
	}
}

func (n *connection) serveSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }()
	var running sync.WaitGroup
	defer running.Wait()
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	p := &page{socket: socket, broadcasts: make(chan envelope, backlog), hangUp: hangUp}
	n.mu.Lock()
	n.pages[p] = true
	n.mu.Unlock()
	defer func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.pages, p)
	}()
	running.Go(func() { p.relay(ctx) })
	n.readRequests(ctx, p, &running)
}

// readRequests opens and closes streams as the page asks.
func (n *connection) readRequests(ctx context.Context, p *page, running *sync.WaitGroup) {
	open := map[string]context.CancelFunc{}
	for {
		var request envelope
		_, text, err := p.socket.Read(ctx)
		if err != nil || jsonx.Unmarshal(text, &request) != nil || len(open) > maxStreams {
			return
		}
		if cancel := open[request.RPCID]; cancel != nil {
			cancel()
			delete(open, request.RPCID)
		}
		if request.Type == "client-request" {
			wanted, cancel := context.WithCancel(ctx)
			open[request.RPCID] = cancel
			running.Go(func() { n.serveStream(ctx, wanted, p, request) })
		}
	}
}

// serveStream writes under the socket's context, as a cancelled write would close the socket.
func (n *connection) serveStream(socket, wanted context.Context, p *page, request envelope) {
	err := error(server.Errorf("unknown-method", "there is no API stream %q", request.Method))
	if s := n.streams.Get(nil, request.Method); s != nil {
		err = within(wanted, s.Owner, func(ctx context.Context) error {
			return s.Value(ctx, request.Payload, func(item any) error {
				payload, err := jsonx.Marshal(item)
				if err = errors.Join(err, ctx.Err()); err != nil {
					return err
				}
				return p.write(socket, envelope{Type: "server-request", RPCID: request.RPCID, Method: request.Method, Payload: payload})
			})
		})
		if s.Owner.Lifetime().Err() != nil {
			p.hangUp() // so that the page asks again, of the plugin's successor
		}
	}
	if err != nil && wanted.Err() == nil {
		_ = p.write(socket, failure(request.RPCID, err))
	}
}

func (p *page) relay(ctx context.Context) {
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for {
		message := envelope{Type: "server-request", Method: "host/heartbeat"}
		select {
		case <-ctx.Done():
			return
		case message = <-p.broadcasts:
		case <-beat.C:
		}
		_ = p.write(ctx, message) // a failure hangs up
	}
}

func (p *page) write(ctx context.Context, message envelope) error {
	ctx, cancel := context.WithTimeout(ctx, writeLimit)
	defer cancel()
	err := p.socket.Write(ctx, websocket.MessageText, jsonx.Must(message))
	if err != nil {
		p.hangUp()
	}
	return err
}
