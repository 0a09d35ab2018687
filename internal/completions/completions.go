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
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/modelhttp"
	"github.com/dsh/dsh/internal/transcript"
)

// Name is the protocol's value for a provider's api.
const Name = llm.ChatCompletions

// Protocol implements [llm.Protocol]. The zero value is ready to use.
type Protocol struct {
	transcripts transcript.Cache
	preamble    transcript.Preamble
}

// Stream implements [llm.Protocol].
func (p *Protocol) Stream(ctx context.Context, route *llm.Route, request *llm.Request) iter.Seq[llm.Chunk] {
	return func(yield func(llm.Chunk) bool) {
		history, done := p.transcripts.Open(ctx, request, formatFor(route), route.Images)
		defer done()
		style := preamble{route.SystemRole(), cacheControl(route), route.Compat.SupportsStrictMode}
		start, err := p.preamble.For(request, style)
		var end []byte
		if err == nil {
			end, err = options(route, request)
		}
		if err != nil {
			yield(modelhttp.Unencodable(err))
			return
		}
		messages := history.After(start)
		body := slices.Concat([][]byte{start}, markLast(messages, cacheControl(route)), [][]byte{end})
		call := modelhttp.Call{Route: route, Path: "/chat/completions", Header: modelhttp.Bearer(route), Body: body}
		reply := &reply{history: history}
		call.Stream(ctx, &reply.blocks, reply)(yield)
	}
}

// preamble encodes a request up to its first message after the system prompt.
type preamble struct {
	role, cache string
	strict      bool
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

func (p preamble) Encode(system string, schemas []*llm.ToolSchema) ([]byte, error) {
	out := []byte("{")
	if len(schemas) > 0 {
		tools := make([]tool, len(schemas))
		for i, schema := range schemas {
			tools[i].Type = "function"
			f := &tools[i].Function
			f.Name, f.Description, f.Parameters = schema.Name, schema.Description, schema.Parameters
			if p.strict {
				f.Strict = new(false)
			}
		}
		encoded, err := jsonx.Marshal(tools)
		if err != nil {
			return nil, err
		}
		out = append(append(append(out, `"tools":`...), encoded...), ',')
	}
	out = append(out, `"messages":[`...)
	if system != "" {
		system := append(appendMessage(nil, p.role, system), '}')[1:]
		out = append(out, bytes.Join(markLast(system, p.cache), nil)...)
	}
	return out, nil
}
