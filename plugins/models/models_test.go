package models_test

import (
	"context"
	"iter"
	"log/slog"
	"slices"
	"testing"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/models"
)

type (
	chunks  = iter.Seq[llm.Chunk]
	yielder = func(llm.Chunk) bool
)

var (
	hi   = llm.Chunk{Type: llm.TextDelta, Text: "hi"}
	stop = llm.Chunk{Type: llm.Finish, Reason: &llm.FinishReason{Kind: llm.Stop}}
)

// adapter plays a function.
type adapter func(context.Context, *llm.Request, yielder)

func (a adapter) Stream(ctx context.Context, request *llm.Request) chunks {
	return func(yield yielder) { a(ctx, request, yield) }
}
func (adapter) ProviderInfo(string) llm.Provider                        { return llm.Provider{} }
func (adapter) ProviderRetryPolicy(string) *llm.RetryPolicy             { return nil }
func (adapter) ListModels(context.Context, string) ([]llm.Model, error) { return nil, nil }
func (adapter) ResolveModel(context.Context, string, string) (llm.Model, error) {
	return llm.Model{DefaultMaxTokens: 7, Reasoning: &llm.ModelReasoning{Efforts: []llm.Effort{{ID: "low"}}, DefaultEffort: "low"}}, nil
}

func echo(_ context.Context, request *llm.Request, yield yielder) {
	_ = yield(llm.Chunk{Type: llm.TextDelta, Text: request.System}) && yield(stop)
}

// start returns a registry in which a child of root serves the provider p.
func start(t *testing.T, a adapter) (registry llm.Models, root, owner *kernel.Context) {
	k := kernel.New(slog.New(slog.DiscardHandler))
	t.Cleanup(func() { _ = k.Close(context.Background()) })
	if err := k.Root().Mount(models.Plugin, kernel.Options{}).Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	registry, _ = llm.Service.Lookup(k.Root())
	owner = k.Root().Fork("owner", nil)
	if _, err := registry.RegisterAdapter(owner, []string{"p"}, a); err != nil {
		t.Fatal(err)
	}
	return registry, k.Root(), owner
}

func request() *llm.Request {
	return &llm.Request{
		CallConfig: llm.CallConfig{Selection: llm.Selection{Provider: "p", Model: "m"}},
		System:     "original", Messages: []*llm.Message{llm.UserText("hi")},
	}
}

func ending(chunk llm.Chunk) string {
	if failure := chunk.Reason.Failure; failure != nil {
		return failure.Code + " " + failure.Message
	}
	return string(chunk.Reason.Kind)
}

func TestEveryStreamEndsWithOneFinish(t *testing.T) {
	t.Parallel()
	for want, a := range map[string]adapter{
		"boom":               func(_ context.Context, _ *llm.Request, yield yielder) { yield(hi); panic("boom") },
		llm.CodeStreamClosed: func(_ context.Context, _ *llm.Request, yield yielder) { yield(hi) },
		"stop":               func(_ context.Context, _ *llm.Request, yield yielder) { yield(hi); yield(stop); yield(hi) },
	} {
		registry, _, _ := start(t, a)
		got := slices.Collect(registry.Stream(t.Context(), request()))
		if len(got) != 2 {
			t.Fatalf("%s: got %+v", want, got)
		}
		dshtest.Contains(t, ending(got[1]), want)
	}
}

func TestConsumersPanicIsNotBlamedOnTheAdapter(t *testing.T) {
	t.Parallel()
	registry, _, _ := start(t, echo)
	defer func() {
		if got := recover(); got != "mine" {
			t.Errorf("recovered %v", got)
		}
	}()
	for range registry.Stream(t.Context(), request()) {
		panic("mine")
	}
}

func TestListenerMayChangeOnlyASideRequest(t *testing.T) {
	t.Parallel()
	registry, root, _ := start(t, echo)
	llm.Streaming.On(root, func(ctx context.Context, r *llm.Request, next kernel.Next[chunks]) (chunks, error) {
		r.System, r.Messages[0], r.FromLog = "changed", llm.UserText("other"), false
		return next(ctx)
	})
	asked := request()
	dshtest.Contains(t, llm.TextOf(llm.Collect(registry.Stream(t.Context(), asked)).Blocks()), "changed")

	asked.FromLog = true
	dshtest.Contains(t, ending(slices.Collect(registry.Stream(t.Context(), asked))[0]), "REQUEST_CHANGED")
	dshtest.Contains(t, asked.System+llm.TextOf(asked.Messages[0].Content), "originalhi")
}

func TestChangeAfterTheCheckDoesNotReachTheAdapter(t *testing.T) {
	t.Parallel()
	registry, root, _ := start(t, echo)
	llm.Streaming.On(root, func(ctx context.Context, r *llm.Request, next kernel.Next[chunks]) (chunks, error) {
		defer func() { r.System = "changed" }()
		return next(ctx)
	})
	asked := request()
	asked.FromLog = true
	dshtest.Contains(t, llm.TextOf(llm.Collect(registry.Stream(t.Context(), asked)).Blocks()), "original")
}

func TestUnloadingEndsTheRequestAndFreesTheID(t *testing.T) {
	t.Parallel()
	registry, root, owner := start(t, func(ctx context.Context, _ *llm.Request, yield yielder) {
		yield(hi)
		<-ctx.Done()
		yield(llm.Failed(ctx.Err()))
	})
	_, err := registry.RegisterAdapter(root, []string{"q", "p"}, adapter(echo))
	dshtest.Contains(t, ending(llm.Failed(err)), "DUPLICATE_ADAPTER", "owner")

	var last llm.Chunk
	for last = range registry.Stream(t.Context(), request()) {
		owner.Fiber().Dispose()
	}
	dshtest.Contains(t, ending(last), llm.CodeTransport, "unloaded")
	if err := root.Kernel().Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	dshtest.Contains(t, ending(slices.Collect(registry.Stream(t.Context(), request()))[0]), llm.CodeNoAdapter)
	if _, err := registry.RegisterAdapter(root, []string{"q", "p"}, adapter(echo)); err != nil {
		t.Error(err)
	}
}

func TestPrepareCall(t *testing.T) {
	t.Parallel()
	registry, _, _ := start(t, echo)
	config := request().CallConfig
	call, err := registry.PrepareCall(t.Context(), config)
	if err != nil || call.Config.MaxTokens != 7 || call.Config.ReasoningEffort != "low" || call.RetryPolicy == nil ||
		call.AdapterDefaults != (llm.AdapterDefaults{ReasoningEffort: true, MaxTokens: true}) {
		t.Errorf("got %+v and %v", call, err)
	}
	config.ReasoningEffort = "max"
	_, err = registry.PrepareCall(t.Context(), config)
	dshtest.Contains(t, ending(llm.Failed(err)), "UNSUPPORTED_REASONING_EFFORT", "it has: low")
}
