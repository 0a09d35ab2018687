// Package connection carries the page's calls, in DeepSeek Harness's envelope,
// and its streams. A slow page holds up only itself.
package connection

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

const apiChannel = "/api"

// Plugin is the row connection.
var Plugin = kernel.Define(kernel.Spec[server.Admission]{
	Name:  "@deepseek-ai/dsh-client-connection",
	Needs: []kernel.Dep{server.Service},
	Setup: func(c *kernel.Context, admission server.Admission) error {
		n := &connection{
			web: server.Service.Get(c), pages: map[*page]bool{},
			methods:    kernel.NewTable[method](c, kernel.TableOptions{Kind: "API method"}),
			streams:    kernel.NewTable[stream](c, kernel.TableOptions{Kind: "API stream"}),
			intercepts: kernel.NewTable[intercept](c, kernel.TableOptions{Kind: "API interceptor"}),
		}
		_, calls := n.web.Register(c, server.Route{Kind: server.Prefix, Path: apiChannel, Handler: channel(apiChannel, n.dispatch)})
		_, socket := n.web.Register(c, server.Route{Kind: server.Upgrade, Path: apiChannel + "/events", Handler: http.HandlerFunc(n.serveSocket)})
		_, door := n.web.Admit(c, admission)
		return errors.Join(door, calls, socket, server.ConnectionService.Provide(c, n))
	},
})

type (
	method = func(context.Context, jsontext.Value) (any, error)
	stream = func(context.Context, jsontext.Value, server.Send) error
	// answerer gives a call's result.
	answerer func(r *http.Request, endpoint string, payload jsontext.Value) (any, error)

	intercept struct {
		matches func(string) bool
		answer  answerer
	}
)

type connection struct {
	web        server.Server
	methods    *kernel.Table[method]
	streams    *kernel.Table[stream]
	intercepts *kernel.Table[intercept]

	mu    sync.Mutex
	pages map[*page]bool
}

func (n *connection) Method(c *kernel.Context, name string, handler method) (kernel.Dispose, error) {
	return n.methods.Add(c.In(nil), name, handler)
}

func (n *connection) Stream(c *kernel.Context, name string, serve stream) (kernel.Dispose, error) {
	return n.streams.Add(c.In(nil), name, serve)
}

// within runs a plugin's callback, and cancels it when the plugin unloads.
func within(ctx context.Context, owner *kernel.Context, callback func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(owner.Lifetime(), cancel)()
	return owner.Call(func() error { return callback(ctx) })
}

func unknown(name string) error {
	return server.Errorf("unknown-method", "there is no API method %q", name)
}

func (n *connection) run(ctx context.Context, name string, payload jsontext.Value) (result server.Result, err error) {
	m := n.methods.Get(nil, name)
	if m == nil {
		return result, unknown(name)
	}
	err = within(ctx, m.Owner, func(ctx context.Context) error {
		value, err := m.Value(ctx, payload)
		result = server.Result{OK: true, Value: value}
		return err
	})
	return result, err
}

func (n *connection) Call(ctx context.Context, name string, payload jsontext.Value) (jsontext.Value, error) {
	result, err := n.run(ctx, name, payload)
	if err != nil {
		result = server.Result{Error: server.ErrorOf(err)}
	}
	return jsonx.Marshal(result)
}

func (n *connection) dispatch(r *http.Request, endpoint string, payload jsontext.Value) (result any, err error) {
	if n.methods.Get(nil, endpoint) != nil {
		return n.run(r.Context(), endpoint, payload)
	}
	for _, i := range n.intercepts.List(nil) {
		matched := false
		err = within(r.Context(), i.Owner, func(ctx context.Context) (err error) {
			if matched = i.Value.matches(endpoint); matched {
				result, err = i.Value.answer(r.WithContext(ctx), endpoint, payload)
			}
			return err
		})
		if matched {
			return result, err
		}
	}
	return nil, unknown(endpoint)
}

func (n *connection) Channel(c *kernel.Context, name string, handler server.ChannelHandler, options server.ChannelOptions) (kernel.Dispose, error) {
	return n.web.Register(c, server.Route{Kind: server.Prefix, Path: name, Handler: channel(name, authorised(handler, options))})
}

func (n *connection) Intercept(c *kernel.Context, name string, matches func(string) bool, handler server.ChannelHandler, options server.ChannelOptions) (kernel.Dispose, error) {
	if name != apiChannel {
		return nil, fmt.Errorf("only %s can be intercepted, not %s", apiChannel, name)
	}
	return n.intercepts.Add(c.In(nil), "", intercept{matches, authorised(handler, options)})
}

func authorised(handler server.ChannelHandler, options server.ChannelOptions) answerer {
	return func(r *http.Request, endpoint string, payload jsontext.Value) (any, error) {
		if options.Authority == "loopback" && !server.IsLoopback(r.Host) {
			return nil, server.Errorf("forbidden", "%s can be called only from the machine that dsh runs on", endpoint)
		}
		return handler(r.Context(), endpoint, payload)
	}
}

// envelope is every message between page and host.
type envelope struct {
	Type    string         `json:"type"`
	RPCID   string         `json:"rpcId"`
	Method  string         `json:"method,omitzero"`
	Payload jsontext.Value `json:"payload,omitzero"`
	Result  any            `json:"result,omitzero"`
}

func failure(id string, err error) envelope {
	return envelope{Type: "server-response", RPCID: id, Result: server.Result{Error: server.ErrorOf(err)}}
}

// channel answers the calls below a path.
func channel(path string, answer answerer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call, status, err := readCall(r)
		if err != nil {
			http.Error(w, err.Error(), status)
			return
		}
		endpoint := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, path), "/")
		result, err := answer(r, endpoint, call.Payload)
		var body []byte
		if err == nil {
			body, err = jsonx.Marshal(envelope{Type: "server-response", RPCID: call.RPCID, Result: result})
		}
		if err != nil {
			body = jsonx.Must(failure(call.RPCID, err))
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(body) // the page has gone
	}
}

func readCall(r *http.Request) (call envelope, status int, err error) {
	if r.Method != http.MethodPost {
		return call, http.StatusMethodNotAllowed, errors.New("a call is a POST")
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return call, http.StatusUnsupportedMediaType, errors.New("a call's Content-Type is application/json")
	}
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return call, http.StatusRequestEntityTooLarge, err
	}
	if err == nil {
		err = jsonx.Unmarshal(body, &call)
	}
	return call, http.StatusBadRequest, err
}
