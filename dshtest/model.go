package dshtest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// What a [Model] says when no script has a reply left.
const (
	FinalText = "FINISHED"  // to a request that offers tools
	SideText  = "A summary" // to a side request
)

// Model is a scripted chat-completions server on loopback.
//
// A request that offers no tools, such as one for a title or a summary, is a
// side request: it is recorded and scripted apart, so that it never takes a
// reply meant for the agent. A history that a provider would refuse gets a 400
// and fails the test.
type Model struct {
	// URL is the base URL. Any path below it answers.
	URL string

	t     testing.TB
	mu    sync.Mutex
	agent lane
	side  lane
}

// lane holds the scripts and the record of one kind of request.
type lane struct {
	script   script
	routes   []*script
	requests []*Request
}

type script struct {
	match   func(*Request) bool
	replies []Reply
}

// NewModel starts a model that plays the replies and stops with the test.
func NewModel(t testing.TB, replies ...Reply) *Model {
	m := &Model{t: t}
	m.Script(replies...)
	ctx, cancel := context.WithCancel(context.Background())
	server := httptest.NewUnstartedServer(http.HandlerFunc(m.serve))
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.Start()
	t.Cleanup(func() {
		cancel()
		server.CloseClientConnections()
		server.Close()
	})
	m.URL = server.URL
	return m
}

// Script sets the replies to the next requests that offer tools, one each.
func (m *Model) Script(replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.agent.script.replies = replies
}

// ScriptSide sets the replies to the next side requests.
func (m *Model) ScriptSide(replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.side.script.replies = replies
}

// When gives matching requests a script of their own, which is how to script
// agents that run in parallel. The first match wins, and a matching request
// never takes from the main script.
func (m *Model) When(match func(*Request) bool, replies ...Reply) {
	m.route(&m.agent, match, replies)
}

// WhenSide is [Model.When] for side requests.
func (m *Model) WhenSide(match func(*Request) bool, replies ...Reply) {
	m.route(&m.side, match, replies)
}

// Asked matches a request in which a user message contains text.
func Asked(text string) func(*Request) bool {
	return func(r *Request) bool { return strings.Contains(r.Text("user"), text) }
}

func (m *Model) route(l *lane, match func(*Request) bool, replies []Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	l.routes = append(l.routes, &script{match, replies})
}

// Requests returns the requests that offered tools, oldest first.
func (m *Model) Requests() []*Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.agent.requests)
}

// SideRequests returns the side requests, oldest first.
func (m *Model) SideRequests() []*Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.side.requests)
}

// Last returns the newest request that offered tools and that no [Model.When]
// script answered. It fails the test if there is none.
func (m *Model) Last() *Request {
	m.t.Helper()
	return lastUnrouted(m.t, m.Requests())
}

func lastUnrouted(t testing.TB, requests []*Request) *Request {
	t.Helper()
	for _, r := range slices.Backward(requests) {
		if !r.routed {
			return r
		}
	}
	t.Fatal("the model got no request that offers tools")
	return nil
}

// Unplayed counts the replies left in the scripts for requests that offer tools.
func (m *Model) Unplayed() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := len(m.agent.script.replies)
	for _, route := range m.agent.routes {
		n += len(route.replies)
	}
	return n
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client died while sending
	}
	request := &Request{Path: r.URL.Path, Header: r.Header, At: time.Now(), Body: body}
	w.Header().Set("Content-Type", "text/event-stream")
	m.answer(request)(&Exchange{Request: request, Writer: w, Gone: r.Context().Done()})
}

// answer records the request and takes its reply from the scripts.
func (m *Model) answer(r *Request) Reply {
	err := errors.Join(json.Unmarshal(r.Body, r), json.Unmarshal(r.Body, &r.Fields))
	if err == nil {
		err = checkHistory(r.Messages)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	l, fallback := &m.agent, FinalText
	if len(r.Tools) == 0 {
		l, fallback = &m.side, SideText
	}
	l.requests = append(l.requests, r)
	if err != nil {
		m.t.Errorf("a provider would refuse this request: %v", err)
		return Status(http.StatusBadRequest, err.Error())
	}
	s := &l.script
	if i := slices.IndexFunc(l.routes, func(s *script) bool { return s.match(r) }); i >= 0 {
		s, r.routed = l.routes[i], true
	}
	if len(s.replies) == 0 {
		return Say(fallback)
	}
	reply := s.replies[0]
	s.replies = s.replies[1:]
	return reply
}
