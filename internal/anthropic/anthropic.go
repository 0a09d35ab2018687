// Package anthropic speaks Anthropic's Messages protocol.
//
// Claude binds a thinking block to the system prompt, tools and messages before
// it. Each reply is therefore logged with a digest of those, and its thinking is
// sent back for exactly as long as the digest holds.
package anthropic

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/items"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/modelhttp"
	"github.com/dsh/dsh/internal/transcript"
)

// minBudget is the least thinking that can be asked for, and what is left for the answer.
const minBudget = 1024

type object = map[string]any

// Protocol implements [llm.Protocol]. The zero value is ready to use.
type Protocol struct {
	transcripts transcript.Cache
	preamble    transcript.Preamble
}

// Call addresses a resource such as /messages. The base URL may end in /v1 or not.
func Call(route *llm.Route, resource string) *modelhttp.Call {
	call := &modelhttp.Call{Route: route, Path: "/v1" + resource, Header: http.Header{"Anthropic-Version": {"2023-06-01"}}}
	if base, err := url.Parse(route.BaseURL); err == nil && strings.HasSuffix(strings.TrimRight(base.Path, "/"), "/v1") {
		call.Path = resource
	}
	if route.Key != "" {
		call.Header.Set("X-Api-Key", route.Key)
	}
	return call
}

// Stream implements [llm.Protocol].
func (p *Protocol) Stream(ctx context.Context, route *llm.Route, request *llm.Request) iter.Seq[llm.Chunk] {
	compat, cache := &route.Compat, modelhttp.CacheControl(route)
	start, err := p.preamble.For(request, style{cache, compat.SupportsCacheControlOnTools, compat.SupportsEagerToolInputStreaming})
	end, endErr := transcript.Closing(options(route, request))
	if err := cmp.Or(err, endErr); err != nil {
		return slices.Values([]llm.Chunk{modelhttp.Unencodable(err)})
	}
	return items.Stream(llm.AnthropicMessages, route, request, func(reader items.Reader) iter.Seq[llm.Chunk] {
		return func(yield func(llm.Chunk) bool) {
			// Other makers' models are not bound to a prefix, and some insist on their thinking.
			f := format{Reader: reader, bound: strings.Contains(strings.ToLower(reader.Model), "claude"), preamble: xxhash.Sum64(start)}
			history, done := p.transcripts.Open(ctx, request, f, route.Images)
			defer done()
			call := Call(route, "/messages")
			call.Body = slices.Concat([][]byte{start}, marked(history, cache), [][]byte{end})
			r := &reply{keepUnsigned: compat.AllowEmptySignature}
			r.History, r.State = history, items.State{Kind: reader.Kind, Epoch: reader.Epoch, Prefix: f.prefix(history)}
			call.Stream(ctx, &r.Blocks, r)(yield)
		}
	})
}

func options(route *llm.Route, request *llm.Request) object {
	limit := cmp.Or(request.MaxTokens, route.FallbackMaxTokens)
	fields := object{"model": request.Model, "max_tokens": limit, "stream": true}
	if len(request.Stop) > 0 {
		fields["stop_sequences"] = request.Stop
	}
	switch thinking := route.Thinking; {
	case thinking == nil:
	case !thinking.Enabled:
		fields["thinking"] = object{"type": "disabled"}
	case route.Compat.ForceAdaptiveThinking:
		fields["thinking"], fields["output_config"] = object{"type": "adaptive", "display": "summarized"}, object{"effort": thinking.Effort}
		return fields // thinking allows no temperature
	case limit >= 2*minBudget:
		fields["thinking"] = object{"type": "enabled", "budget_tokens": min(max(thinking.Budget, minBudget), limit-minBudget)}
		return fields
	}
	if request.Temperature != nil && route.Compat.SupportsTemperature {
		fields["temperature"] = *request.Temperature
	}
	return fields
}

// style implements [transcript.Style].
type style struct {
	cache             string
	cacheTools, eager bool
}

type tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"input_schema"`
	Eager       bool           `json:"eager_input_streaming,omitzero"`
	Cache       jsontext.Value `json:"cache_control,omitempty"`
}

type textBlock struct {
	Type  string         `json:"type"`
	Text  string         `json:"text"`
	Cache jsontext.Value `json:"cache_control,omitempty"`
}

func (s style) Encode(system string, schemas []*llm.ToolSchema) ([]byte, error) {
	var head struct {
		Tools    []tool      `json:"tools,omitempty"`
		System   []textBlock `json:"system,omitempty"`
		Messages [0]int      `json:"messages"`
	}
	var cache jsontext.Value
	if s.cache != "" {
		cache = jsontext.Value(s.cache)
	}
	for _, schema := range schemas {
		head.Tools = append(head.Tools, tool{Name: schema.Name, Description: schema.Description, InputSchema: inputSchema(schema.Parameters), Eager: s.eager})
	}
	if len(head.Tools) > 0 && s.cacheTools {
		head.Tools[len(head.Tools)-1].Cache = cache
	}
	if strings.TrimSpace(system) != "" {
		head.System = []textBlock{{"text", system, cache}}
	}
	encoded, err := jsonx.Marshal(head)
	if err != nil {
		return nil, err
	}
	return encoded[:len(encoded)-len("]}")], nil
}

// inputSchema mends the top of a schema, for which the server would refuse the whole request.
func inputSchema(schema jsontext.Value) jsontext.Value {
	var top map[string]jsontext.Value
	if jsonx.Unmarshal(schema, &top) != nil || top == nil {
		return jsontext.Value(`{"type":"object"}`)
	}
	size := len(top)
	for _, key := range []string{"oneOf", "anyOf", "allOf"} {
		delete(top, key)
	}
	if len(top) == size && top["type"] != nil {
		return schema
	}
	top["type"] = jsontext.Value(`"object"`)
	return jsonx.Must(top)
}
