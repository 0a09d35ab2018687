package dshtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Request is one request that a [Model] received.
type Request struct {
	Path   string         `json:"-"`
	Header http.Header    `json:"-"`
	At     time.Time      `json:"-"`
	Body   []byte         `json:"-"` // as sent
	Fields map[string]any `json:"-"` // Body decoded, for what has no field here

	Model    string    `json:"model"`
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools"`

	routed bool // answered by a When script
}

// Message is one entry of a request's history.
type Message struct {
	Role       string
	Text       string // the content's text parts, joined
	Reasoning  string
	ToolCalls  []ToolCall
	ToolCallID string
	Raw        json.RawMessage // as sent
}

// UnmarshalJSON decodes a chat-completions message.
func (m *Message) UnmarshalJSON(data []byte) error {
	var wire struct {
		Role       string
		Content    content
		Reasoning  string `json:"reasoning_content"`
		ToolCallID string `json:"tool_call_id"`
		ToolCalls  []struct {
			ID       string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*m = Message{Role: wire.Role, Text: string(wire.Content), Reasoning: wire.Reasoning, ToolCallID: wire.ToolCallID, Raw: slices.Clone(data)}
	for _, call := range wire.ToolCalls {
		m.ToolCalls = append(m.ToolCalls, ToolCall{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	return nil
}

// content is the text of a message, sent either as a string or as parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text content }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

// Tool is a tool that a request offers.
type Tool struct {
	Name        string
	Description string
	Parameters  map[string]any
}

// UnmarshalJSON decodes a chat-completions function tool.
func (t *Tool) UnmarshalJSON(data []byte) error {
	type fields Tool
	return json.Unmarshal(data, &struct{ Function *fields }{(*fields)(t)})
}

// Text returns the text of the messages with one of the roles, or of all
// messages if no role is given, a line break between each two.
func (r *Request) Text(roles ...string) string {
	return strings.Join(r.texts(roles...), "\n")
}

// System returns the system prompt.
func (r *Request) System() string { return r.Text("system", "developer") }

// Results returns the text of each tool result, oldest first.
func (r *Request) Results() []string { return r.texts("tool") }

// LastResult returns the text of the newest tool result, or "" without one.
func (r *Request) LastResult() string {
	if results := r.Results(); len(results) > 0 {
		return results[len(results)-1]
	}
	return ""
}

func (r *Request) texts(roles ...string) []string {
	var texts []string
	for _, m := range r.Messages {
		if len(roles) == 0 || slices.Contains(roles, m.Role) {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// Tool returns the offered tool of that name, or nil.
func (r *Request) Tool(name string) *Tool {
	if i := slices.Index(r.ToolNames(), name); i >= 0 {
		return &r.Tools[i]
	}
	return nil
}

// ToolNames returns the names of the offered tools, in order.
func (r *Request) ToolNames() []string {
	names := make([]string, len(r.Tools))
	for i, tool := range r.Tools {
		names[i] = tool.Name
	}
	return names
}

// checkHistory returns what a provider would refuse in these messages.
func checkHistory(messages []Message) error {
	if len(messages) == 0 {
		return errors.New("there are no messages")
	}
	var pending []string
	used := map[string]bool{}
	for i, m := range messages {
		if m.Role == "tool" {
			at := slices.Index(pending, m.ToolCallID)
			if at < 0 {
				return fmt.Errorf("message %d answers %q, which is no pending call", i, m.ToolCallID)
			}
			pending = slices.Delete(pending, at, at+1)
			continue
		}
		if len(pending) > 0 {
			break
		}
		for _, call := range m.ToolCalls {
			if call.ID == "" || used[call.ID] {
				return fmt.Errorf("message %d has the empty or repeated call id %q", i, call.ID)
			}
			used[call.ID] = true
			pending = append(pending, call.ID)
		}
	}
	if len(pending) > 0 {
		return fmt.Errorf("call %q has no result", pending[0])
	}
	return nil
}
