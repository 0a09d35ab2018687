package conformance

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/anthropic"
	"github.com/dsh/dsh/internal/completions"
	"github.com/dsh/dsh/internal/responses"
)

const key = "sk-secret-0123456789"

type object = map[string]any

// answer is a reply in no particular protocol. It always counts 10 fresh tokens, 90 cached and 5 of output.
type answer struct {
	thought string
	text    []string
	calls   []call
	// long and filtered are the endings that are not plain.
	long, filtered bool
}

type call struct{ id, name, arguments string }

// dialect is the server's side of a protocol.
type dialect struct {
	api, path string
	protocol  func() llm.Protocol
	// frames writes an answer. Seal is the signature for its thought.
	frames func(a answer, seal string) []any
	// failure is an error inside the stream.
	failure func(kind, message string) any
	// read checks a request and outlines its history. Salt stands for the account that seals are made for.
	read func(body object, salt string) (history []string, seal string, err error)
}

var dialects = []dialect{
	{llm.ChatCompletions, "/v1/chat/completions", func() llm.Protocol { return new(completions.Protocol) }, chatFrames, chatFailure, readChat},
	{llm.OpenAIResponses, "/v1/responses", func() llm.Protocol { return new(responses.Protocol) }, responseFrames, responseFailure, readResponses},
	{llm.AnthropicMessages, "/v1/messages", func() llm.Protocol { return new(anthropic.Protocol) }, messageFrames, messageFailure, readMessages},
}

func eachDialect(t *testing.T, test func(t *testing.T, s *server)) {
	t.Parallel()
	for _, d := range dialects {
		t.Run(d.api, func(t *testing.T) {
			t.Parallel()
			test(t, newServer(t, d))
		})
	}
}

type server struct {
	dialect
	t      testing.TB
	route  *llm.Route
	client llm.Protocol

	mu        sync.Mutex
	script    []any // an answer, or an http.HandlerFunc
	salt      string
	histories []string
	bodies    []string
	refusals  []string
}

func newServer(t testing.TB, d dialect) *server {
	s := &server{dialect: d, t: t, client: d.protocol()}
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.route = &llm.Route{
		Model:   llm.Model{Provider: d.api, ID: "claude-like", Reasoning: &llm.ModelReasoning{}},
		BaseURL: listener.URL + "/v1", Key: key, KeyOrigin: "THE_KEY", URLOrigin: "THE_URL", FallbackMaxTokens: 4096,
	}
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	switch next, seal, err := s.take(r, data); step := next.(type) {
	case answer:
		writeFrames(w, s.frames(step, seal)...)
	case http.HandlerFunc:
		step(w, r)
	default:
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(object{"error": object{"type": "invalid_request_error", "message": err.Error()}})
	}
}

func (s *server) take(r *http.Request, data []byte) (next any, seal string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var body object
	var history []string
	if err = json.Unmarshal(data, &body); err == nil {
		history, seal, err = s.read(body, s.salt)
	}
	if sent := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key"); r.URL.Path != s.path || !strings.HasSuffix(sent, key) {
		err = fmt.Errorf("%s was asked for with the key %q", r.URL.Path, sent)
	}
	if err != nil {
		s.refusals = append(s.refusals, err.Error())
		return nil, "", err
	}
	s.histories, s.bodies, next = append(s.histories, strings.Join(history, " | ")), append(s.bodies, string(data)), any(answer{text: []string{"ok"}})
	if len(s.script) > 0 {
		next, s.script = s.script[0], s.script[1:]
	}
	return next, seal, nil
}

func (s *server) play(steps ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, steps...)
}

// last returns the last accepted request, and fails if more than tolerated were refused.
func (s *server) last(tolerated int) (history, body string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.refusals) != tolerated || len(s.histories) == 0 {
		s.t.Fatalf("%d requests were accepted, and these refused: %q", len(s.histories), s.refusals)
	}
	return s.histories[len(s.histories)-1], s.bodies[len(s.bodies)-1]
}

func writeFrames(w http.ResponseWriter, frames ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, frame := range frames {
		data, _ := json.Marshal(frame)
		if fields, _ := frame.(object); fields["type"] != nil {
			_, _ = fmt.Fprintf(w, "event: %s\n", fields["type"])
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

func streaming(frames ...any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { writeFrames(w, frames...) }
}

func status(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "2")
		http.Error(w, body, code)
	}
}

func digest(values ...any) string {
	data, _ := json.Marshal(values)
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

func objects(list any) (all []object) {
	items, _ := list.([]any)
	for _, item := range items {
		fields, _ := item.(object)
		all = append(all, fields)
	}
	return all
}

func text(value any) string { s, _ := value.(string); return s }

// contents outlines a string, or a list of texts and images.
func contents(value any) string {
	out := text(value)
	for _, part := range objects(value) {
		if out += text(part["text"]); strings.Contains(text(part["type"]), "image") {
			out += "<image>"
		}
	}
	return out
}

// pairing holds a history to the rule that each call has an id of its own, and one result before anything else is said.
type pairing struct {
	used, waiting map[string]bool
	history       []string
	err           error
}

func newPairing() *pairing { return &pairing{used: map[string]bool{}, waiting: map[string]bool{}} }

func (p *pairing) require(ok bool, format string, args ...any) {
	if !ok && p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *pairing) call(id, name, arguments string) {
	plain := func(s string) bool {
		return s != "" && strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
	}
	p.require(!p.used[id] && plain(id) && len(id) <= 64 && plain(name), "bad id or name of the call %q %q", id, name)
	p.require(json.Unmarshal([]byte(arguments), new(object)) == nil, "arguments are not an object: %s", arguments)
	p.used[id], p.waiting[id] = true, true
	p.history = append(p.history, name+arguments)
}

func (p *pairing) result(id string, content any) {
	p.require(p.waiting[id], "the result %q answers no call", id)
	delete(p.waiting, id)
	p.history = append(p.history, "-> "+contents(content))
}

func (p *pairing) say(role string, content any) {
	p.require(strings.TrimSpace(contents(content)) != "", "a blank message of the %s", role)
	if role == "user" {
		p.settled()
	}
	if role != "system" && role != "developer" {
		p.history = append(p.history, role+": "+contents(content))
	}
}

func (p *pairing) settled() { p.require(len(p.waiting) == 0, "calls without results: %v", p.waiting) }
