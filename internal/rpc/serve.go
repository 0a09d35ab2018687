package rpc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

const (
	// MaxFrame is the longest line that is read, in bytes.
	MaxFrame = 32 << 20
	// tailSize is how much of the end of a line that is too long is searched for its id.
	tailSize = 256
	// maxRunning is how many requests may be unanswered before reading pauses.
	maxRunning = 1024
)

// Methods maps names to handlers.
type Methods map[string]Handler

// Handler serves a request or a notification. A nil result is sent as {}.
type Handler func(ctx context.Context, request *Request) (any, error)

// Request is a handler's hold on the order of things.
type Request struct {
	// Yield lets the next message be read although the handler has not returned.
	// A handler must call it before it waits, for the peer above all.
	Yield func()
	// After, if the handler sets it, runs once the answer is queued.
	After func()

	params jsontext.Value
}

// Method is a handler whose params are a P. Unknown fields are ignored.
func Method[P any](serve func(ctx context.Context, request *Request, params P) (any, error)) Handler {
	return func(ctx context.Context, request *Request) (any, error) {
		var params P
		if request.params != nil {
			if err := jsonx.Unmarshal(request.params, &params); err != nil {
				return nil, Invalid("params: %v", err)
			}
		}
		return serve(ctx, request, params)
	}
}

// Serve reads until the input ends, the output fails or ctx ends. Handlers that
// are still running then have their contexts cancelled; wait returns when they have answered.
func (c *Conn) Serve(ctx context.Context, methods Methods) (wait func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{Conn: c, methods: methods, slots: make(chan struct{}, maxRunning)}
	go func() {
		defer close(c.ended)
		s.read(ctx)
	}()
	select {
	case <-c.ended:
	case <-c.out.stopped:
	case <-ctx.Done():
	}
	return s.wait
}

type server struct {
	*Conn
	methods Methods
	slots   chan struct{} // one for each running handler
}

func (s *server) wait(ctx context.Context) {
	for range maxRunning {
		select {
		case s.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
	}
}

func (s *server) read(ctx context.Context) {
	in := bufio.NewReaderSize(s.in, 64<<10)
	for ctx.Err() == nil {
		line, tail, err := readLine(in)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		switch {
		case ctx.Err() != nil:
		case tail != nil:
			s.refuse(ctx, line, tail, Errorf(InvalidRequest, "the message is longer than %d MiB", MaxFrame>>20))
		case len(line) > 0:
			s.receive(ctx, line)
		}
		if err != nil {
			return
		}
	}
}

// readLine keeps only the start and the tail of a line that is too long. Any other has no tail.
func readLine(in *bufio.Reader) (line, tail []byte, err error) {
	for {
		part, err := in.ReadSlice('\n')
		switch {
		case tail != nil:
			tail = slices.Concat(ending(tail), ending(part))
		case len(line)+len(part) > MaxFrame+1:
			tail = slices.Concat(ending(line), ending(part))
		default:
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tail, err
		}
	}
}

func ending(text []byte) []byte { return text[max(0, len(text)-tailSize):] }

func (s *server) receive(ctx context.Context, line []byte) {
	message := new(incoming)
	err := jsonx.Unmarshal(line, message)
	switch {
	case err != nil && !jsontext.Value(line).IsValid(jsonx.Options):
		s.refuse(ctx, line, nil, Errorf(ParseError, "the line is not JSON: %v", err))
	case err != nil:
		s.refuse(ctx, line, nil, Errorf(InvalidRequest, "not a JSON-RPC message: %v", err))
	case message.Method == "" && (message.Result != nil || message.Error != nil):
		if answered := s.takeWaiting(string(message.ID)); answered != nil {
			answered <- message
		}
	case message.Method == "" || message.Version != "2.0" || message.ID != nil && !isID(message.ID):
		s.refuse(ctx, line, nil, Errorf(InvalidRequest, `a request needs "jsonrpc": "2.0", a method, and a string or a number as its id`))
	default:
		s.dispatch(ctx, message)
	}
}

func isID(id jsontext.Value) bool { return id.Kind() == '"' || id.Kind() == '0' }

// refuse fails whoever waits for a bad line, as far as its start or its tail tells who that is.
func (s *server) refuse(ctx context.Context, line, tail []byte, why error) {
	id, isAnswer := identify(line)
	if id == nil {
		id = trailingID(tail)
	}
	if isAnswer {
		if answered := s.takeWaiting(string(id)); answered != nil {
			answered <- &incoming{Error: &Error{Code: InvalidRequest, Message: why.Error()}}
		}
		id = nil
	}
	// If the peer is not reading, the answer waits as a handler's would, so that reading goes on.
	now, expire := context.WithCancel(ctx)
	if expire(); !errors.Is(s.answer(now, id, nil, why), context.Canceled) || !s.admit(ctx) {
		return
	}
	go func() {
		defer func() { <-s.slots }()
		_ = s.answer(ctx, id, nil, why) // it fails only if nobody is left to tell
	}()
}

// admit takes a slot, unless ctx ends first.
func (s *server) admit(ctx context.Context) bool {
	select {
	case s.slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func identify(line []byte) (id jsontext.Value, isAnswer bool) {
	in := jsontext.NewDecoder(bytes.NewBuffer(line), jsonx.Options)
	if first, err := in.ReadToken(); err != nil || first.Kind() != '{' {
		return nil, false
	}
	for in.PeekKind() == '"' {
		token, err := in.ReadToken()
		if err != nil {
			break
		}
		name := token.String()
		isAnswer = isAnswer || name == "result" || name == "error"
		value, err := in.ReadValue()
		if err != nil {
			break
		}
		if name == "id" && isID(value) {
			id = value.Clone()
		}
	}
	return id, isAnswer
}

// trailingID finds an id that follows the params, where some libraries put it.
func trailingID(tail []byte) jsontext.Value {
	for at, b := range tail {
		if b != ',' {
			continue
		}
		// Only the members of the outermost object are closed by the line's last brace.
		var rest incoming
		if jsonx.Unmarshal(slices.Concat([]byte("{"), tail[at+1:]), &rest) == nil && isID(rest.ID) {
			return rest.ID
		}
	}
	return nil
}

func (s *server) dispatch(ctx context.Context, message *incoming) {
	if !s.admit(ctx) {
		return
	}
	yielded := make(chan struct{})
	request := &Request{params: message.Params, Yield: sync.OnceFunc(func() { close(yielded) })}
	go func() {
		defer func() { <-s.slots }()
		result, err := s.handle(ctx, message, request)
		request.Yield()
		if message.ID != nil {
			_ = s.answer(context.WithoutCancel(ctx), message.ID, result, err) // it fails only if nobody is left to tell
		}
		if request.After != nil {
			request.After()
		}
	}()
	<-yielded
}

func (s *server) handle(ctx context.Context, message *incoming, request *Request) (result any, err error) {
	handler := s.methods[message.Method]
	if handler == nil {
		return nil, Errorf(MethodNotFound, "unknown method %q", message.Method)
	}
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	s.running[string(message.ID)] = cancel
	s.mu.Unlock()
	defer func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, string(message.ID))
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%s failed: %v", message.Method, fault)
		}
	}()
	return handler(ctx, request)
}
