package providers

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/anthropic"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/modelhttp"
	"github.com/dsh/dsh/kernel"
)

// listedModel has the names that servers give to a model's limits.
type listedModel struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	DisplayName string `json:"display_name"`

	ContextLength int `json:"context_length"`
	ContextWindow int `json:"context_window"`
	MaxInput      int `json:"max_input_tokens"`
	MaxModelLen   int `json:"max_model_len"`
	Meta          struct {
		Context int `json:"n_ctx"`
	} `json:"meta"`
}

// discover asks the provider for its models. Their output limits are left out,
// as one that is stored would be asked for in every request.
func (p *provider) discover(ctx context.Context, c *kernel.Context) ([]llm.DiscoveredModel, error) {
	route := p.route(llm.Model{Provider: p.id})
	if err := p.complete(ctx, c, p.section, route); err != nil {
		return nil, err
	}
	call := &modelhttp.Call{Route: route, Path: "/models", Header: modelhttp.Bearer(route)}
	if p.API == llm.AnthropicMessages {
		call = anthropic.Call(route, "/models")
		call.Query = "limit=1000"
	}
	var list struct {
		Data []jsontext.Value `json:"data"`
	}
	if err := call.Get(ctx, &list); err != nil {
		return nil, err
	}
	models := []llm.DiscoveredModel{}
	for _, raw := range list.Data {
		var m listedModel
		if _ = jsonx.Unmarshal(raw, &m); m.ID != "" { // the fields that could be read stand
			models = append(models, llm.DiscoveredModel{
				ID: strings.TrimPrefix(m.ID, "models/"), Name: cmp.Or(m.DisplayName, m.Name),
				ContextWindow: max(0, cmp.Or(m.Meta.Context, m.ContextLength, m.ContextWindow, m.MaxInput, m.MaxModelLen)),
			})
		}
	}
	slices.SortStableFunc(models, func(a, b llm.DiscoveredModel) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(models, func(a, b llm.DiscoveredModel) bool { return a.ID == b.ID }), nil
}

// loadedIDs asks a local server what it has. A picker waits for it, so not for long.
func (p *provider) loadedIDs(ctx context.Context, c *kernel.Context) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	found, err := p.discover(ctx, c)
	for _, m := range found {
		ids = append(ids, m.ID)
	}
	return ids, err
}
