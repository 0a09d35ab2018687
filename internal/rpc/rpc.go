// Package rpc is JSON-RPC 2.0 with one message a line, for peers that may
// misbehave. Two libraries fall short of that: sourcegraph/jsonrpc2 (0.2.5)
// closes the connection on a bad line, coder/acp-go-sdk (at 0845a3b) leaves one
// unanswered and closes on one over 10 MiB, and in both a write to a full pipe
// holds up every sender, whatever its context.
//
// Here a line that is malformed or too long is answered with an error and the
// connection goes on. Requests begin in the order of arrival. A peer that stops
// reading holds up only those who send to it, each until its context ends.
package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

// The standard error codes.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// ErrClosed says that the peer has gone.
var ErrClosed = errors.New("the connection is closed")

// Object is a JSON object to send.
type Object = map[string]any

// Error is a failure with its code. Any other error is sent as [InternalError].
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [Error] with a formatted message.
func Errorf(code int, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid is the error for params that the peer should correct.
func Invalid(format string, args ...any) error { return Errorf(InvalidParams, format, args...) }

type outgoing struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  any            `json:"params,omitzero"`
	Result  any            `json:"result,omitzero"`
	Error   *Error         `json:"error,omitzero"`
}

type incoming struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  jsontext.Value `json:"params"`
	Result  jsontext.Value `json:"result"`
	Error   *Error         `json:"error"`
}

// Conn is one end of a connection.
type Conn struct {
	// Abandoned, if set, is given the id of a call whose context ended before its answer.
	Abandoned func(id jsontext.Value)

	in  io.Reader
	out *outbox

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan *incoming
	running map[string]context.CancelFunc
	ended   chan struct{}
}

// New returns a connection, which reads nothing before [Conn.Serve]. Close it when done.
func New(in io.Reader, out io.Writer) *Conn {
	return &Conn{
		in: in, out: newOutbox(out), ended: make(chan struct{}),
		waiting: map[string]chan *incoming{}, running: map[string]context.CancelFunc{},
	}
}

// Notify sends a notification, waiting while the peer is far behind.
func (c *Conn) Notify(ctx context.Context, method string, params any) error {
	return c.send(ctx, outgoing{Method: method, Params: params})
}

// Call sends a request and decodes its answer into result.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	answered := make(chan *incoming, 1)
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.waiting[id] = answered
	c.mu.Unlock()
	defer c.takeWaiting(id)
	if err := c.send(ctx, outgoing{ID: jsontext.Value(id), Method: method, Params: params}); err != nil {
		return err
	}
	var answer *incoming
	select {
	case answer = <-answered:
	case <-c.ended:
		if len(answered) == 0 {
			return ErrClosed
		}
		answer = <-answered
	case <-ctx.Done():
		if c.Abandoned != nil {
			go c.Abandoned(jsontext.Value(id))
		}
		return ctx.Err()
	}
	if answer.Error != nil {
		return answer.Error
	}
	return jsonx.Unmarshal(answer.Result, result)
}

// Cancel ends the context of the peer's request with this id, if it is running.
func (c *Conn) Cancel(id jsontext.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.running[string(id)]; cancel != nil {
		cancel()
	}
}

// Close writes what is queued, unless ctx ends first. Nothing is sent afterwards.
func (c *Conn) Close(ctx context.Context) { c.out.close(ctx) }

func (c *Conn) takeWaiting(id string) chan *incoming {
	c.mu.Lock()
	defer c.mu.Unlock()
	answered := c.waiting[id]
	delete(c.waiting, id)
	return answered
}

func (c *Conn) send(ctx context.Context, message outgoing) error {
	message.Version = "2.0"
	line, err := jsonx.Marshal(message)
	if err != nil {
		return err
	}
	return c.out.put(ctx, line)
}

func (c *Conn) answer(ctx context.Context, id jsontext.Value, result any, err error) error {
	response := outgoing{ID: id, Result: result}
	if id == nil {
		response.ID = jsontext.Value("null")
	}
	if err != nil {
		coded, ok := errors.AsType[*Error](err)
		if !ok {
			coded = &Error{Code: InternalError, Message: err.Error()}
		}
		response.Result, response.Error = nil, coded
	} else if result == nil {
		response.Result = jsontext.Value("{}")
	}
	return c.send(ctx, response)
}
