// Package completions speaks the chat completions protocol of OpenAI and
// DeepSeek, and the dialects that gateways make of it.
//
// A reply succeeds only if the server said that it was finished. The fields by
// which a provider resumes its reasoning are sent back to that provider's model
// as they came, and to no other.
package completions

import (
	"bytes"
	"context"
	"iter"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/modelhttp"
	"github.com/dsh/dsh/internal/transcript"
)

// Name is the protocol's value for a provider's api.
const Name = "openai-completions"

// Protocol implements [llm.Protocol]. The zero value is ready to use.
type Protocol struct {
	transcripts transcript.Cache
	preamble    atomic.Pointer[preamble]
}

// Stream implements [llm.Protocol].
func (p *Protocol) Stream(ctx context.Context, route *llm.Route, request *llm.Request) iter.Seq[llm.Chunk] {
	return func(yield func(llm.Chunk) bool) {
		history, done := p.transcripts.Open(request, formatFor(route))
		defer done()
		start, err := p.preambleFor(route, request)
		var end []byte
		if err == nil {
			end, err = options(route, request)
		}
		if err != nil {
			yield(llm.Failed(llm.Fail(llm.CodeInvalidRequest, "the request cannot be encoded: %v", err)))
			return
		}
		messages := history.Bytes
		if request.System == "" {
			messages = bytes.TrimPrefix(messages, []byte(","))
		}
		body := slices.Concat([][]byte{start}, markLast(messages, cacheControl(route)), [][]byte{end})
		call := modelhttp.Call{Route: route, Path: "/chat/completions", Header: http.Header{}, Body: body}
		if route.Key != "" {
			call.Header.Set("Authorization", "Bearer "+route.Key)
		}
		reply := &reply{history: history}
		call.Stream(ctx, &reply.blocks, reply)(yield)
	}
}

// preamble is a request up to its first message after the system prompt.
type preamble struct {
	system, role string
	strict       bool
	cache        string
	tools        []*llm.ToolSchema
	bytes        []byte
}

type tool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  jsontext.Value `json:"parameters,omitempty"`
		Strict      *bool          `json:"strict,omitzero"`
	} `json:"function"`
}

func (p *Protocol) preambleFor(route *llm.Route, request *llm.Request) ([]byte, error) {
	next := preamble{system: request.System, role: formatFor(route).systemRole, strict: route.Compat.SupportsStrictMode, cache: cacheControl(route)}
	if last := p.preamble.Load(); last != nil && last.system == next.system && last.role == next.role &&
		last.strict == next.strict && last.cache == next.cache && slices.Equal(last.tools, request.Tools) {
		return last.bytes, nil
	}
	next.tools = slices.Clone(request.Tools)
	if err := next.encode(); err != nil {
		return nil, err
	}
	if request.FromLog {
		p.preamble.Store(new(next))
	}
	return next.bytes, nil
}

func (p *preamble) encode() error {
	out := []byte("{")
	if len(p.tools) > 0 {
		tools := make([]tool, len(p.tools))
		for i, schema := range p.tools {
			tools[i].Type = "function"
			f := &tools[i].Function
			f.Name, f.Description, f.Parameters = schema.Name, schema.Description, schema.Parameters
			if p.strict {
				f.Strict = new(false)
			}
		}
		encoded, err := jsonx.Marshal(tools)
		if err != nil {
			return err
		}
		out = append(append(append(out, `"tools":`...), encoded...), ',')
	}
	out = append(out, `"messages":[`...)
	if p.system != "" {
		system := append(appendMessage(nil, p.role, p.system), '}')[1:]
		out = append(out, bytes.Join(markLast(system, p.cache), nil)...)
	}
	p.bytes = out
	return nil
}
