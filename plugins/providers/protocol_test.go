package providers_test

import (
	"context"
	"iter"
	"log/slog"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/models"
	"github.com/dsh/dsh/plugins/providers"
)

// describing answers with the route that it was given.
type describing struct{}

func (describing) Stream(_ context.Context, route *llm.Route, _ *llm.Request) iter.Seq[llm.Chunk] {
	return slices.Values([]llm.Chunk{
		{Type: llm.TextDelta, Text: route.BaseURL + " " + route.Key},
		{Type: llm.Finish, Reason: &llm.FinishReason{Kind: llm.Stop}},
	})
}

func TestPluginAddsAProtocol(t *testing.T) {
	t.Parallel()
	k := kernel.New(slog.New(slog.DiscardHandler))
	defer func() { _ = k.Close(context.Background()) }()
	k.Root().Mount(models.Plugin, kernel.Options{})
	k.Root().Mount(providers.Custom, kernel.Options{Config: jsontext.Value(
		`{"providers":{"p":{"api":"mine","apiKey":"k","baseURL":"https://relay.invalid","models":[{"id":"m"}]}}}`)})
	if err := k.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	protocols, _ := llm.ProtocolService.Lookup(k.Root())
	if _, err := protocols.Register(k.Root(), "mine", describing{}); err != nil {
		t.Fatal(err)
	}
	registry, _ := llm.Service.Lookup(k.Root())
	reply := llm.Collect(registry.Stream(t.Context(), &llm.Request{CallConfig: llm.CallConfig{Selection: llm.Selection{Provider: "p", Model: "m"}}}))
	dshtest.Contains(t, llm.TextOf(reply.Blocks()), "https://relay.invalid k")
}
