// Package responses speaks OpenAI's Responses protocol, without state on the
// server: nothing is stored there, and each request replays every earlier output
// item, reasoning in its encrypted form.
package responses

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/items"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/modelhttp"
	"github.com/dsh/dsh/internal/transcript"
)

// minOutput is the lowest limit that the server takes.
const minOutput = 16

type object = map[string]any

// Protocol implements [llm.Protocol]. The zero value is ready to use.
type Protocol struct {
	transcripts transcript.Cache
	preamble    transcript.Preamble
}

// Stream implements [llm.Protocol].
func (p *Protocol) Stream(ctx context.Context, route *llm.Route, request *llm.Request) iter.Seq[llm.Chunk] {
	role := route.SystemRole()
	start, err := p.preamble.For(request, style{role, route.Compat.SupportsStrictMode})
	end, endErr := transcript.Closing(options(route, request))
	if err := cmp.Or(err, endErr); err != nil {
		return slices.Values([]llm.Chunk{modelhttp.Unencodable(err)})
	}
	return items.Stream(llm.OpenAIResponses, route, request, func(reader items.Reader) iter.Seq[llm.Chunk] {
		return func(yield func(llm.Chunk) bool) {
			history, done := p.transcripts.Open(ctx, request, format{reader, role}, route.Images)
			defer done()
			call := modelhttp.Call{Route: route, Path: "/responses", Header: modelhttp.Bearer(route), Body: [][]byte{start, history.After(start), end}}
			r := &reply{Reply: items.Reply{History: history, State: items.State{Kind: reader.Kind, Epoch: reader.Epoch}}}
			call.Stream(ctx, &r.Blocks, r)(yield)
		}
	})
}

func options(route *llm.Route, request *llm.Request) object {
	fields := object{"model": request.Model, "stream": true, "store": false}
	if request.MaxTokens > 0 {
		fields["max_output_tokens"] = max(request.MaxTokens, minOutput)
	}
	if route.CacheRetention == "long" && route.Compat.SupportsLongCacheRetention {
		fields["prompt_cache_retention"] = "24h"
	}
	if route.Model.Reasoning != nil {
		fields["include"] = []string{"reasoning.encrypted_content"}
	}
	switch thinking := route.Thinking; {
	case thinking != nil && thinking.Enabled:
		fields["reasoning"] = object{"effort": thinking.Effort, "summary": "auto"}
		return fields // reasoning allows no temperature
	case thinking != nil && thinking.Effort != "":
		fields["reasoning"] = object{"effort": thinking.Effort}
	}
	if request.Temperature != nil {
		fields["temperature"] = *request.Temperature
	}
	return fields
}

// style implements [transcript.Style].
type style struct {
	role       string
	sendStrict bool
}

type tool struct {
	Type        string         `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters,omitempty"`
	// Strict, left out, lets the server make every optional parameter required.
	Strict *bool `json:"strict,omitzero"`
}

func (s style) Encode(system string, schemas []*llm.ToolSchema) ([]byte, error) {
	var head struct {
		Tools []tool   `json:"tools,omitempty"`
		Input []object `json:"input"`
	}
	var strict *bool
	if s.sendStrict {
		strict = new(false)
	}
	for _, schema := range schemas {
		head.Tools = append(head.Tools, tool{"function", schema.Name, schema.Description, schema.Parameters, strict})
	}
	if system != "" {
		head.Input = []object{{"role": s.role, "content": system}}
	}
	encoded, err := jsonx.Marshal(head)
	if err != nil {
		return nil, err
	}
	return encoded[:len(encoded)-len("]}")], nil
}
