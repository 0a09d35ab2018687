package models

import (
	"context"
	"errors"
	"slices"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

func (r *registry) WrapAdapter(c *kernel.Context, provider string, wrapper llm.Adapter) (kernel.Dispose, error) {
	if wrapper == nil {
		return nil, errors.New("wrapping a model adapter takes the wrapper")
	}
	return r.wrappers.Add(c.In(nil), "", registration{wrapper, []string{provider}})
}

func (r *registry) wrapper(provider string) *entry {
	if r.wrappers == nil {
		return nil
	}
	for _, e := range slices.Backward(r.wrappers.List(nil)) {
		if slices.Contains(e.Value.providers, provider) {
			return e
		}
	}
	return nil
}

func (r *registry) Unwrapped() llm.Adapter {
	return unwrapped{&registry{c: r.c, adapters: r.adapters, defaultRetry: r.defaultRetry}}
}

// unwrapped looks the adapter up at each call, so a wrapper outlasts its reload.
type unwrapped struct{ r *registry }

func (u unwrapped) Stream(ctx context.Context, request *llm.Request) chunks {
	return u.r.send(ctx, request)
}

func (u unwrapped) ProviderInfo(provider string) llm.Provider {
	for _, listed := range u.r.ListProviders() {
		if listed.ID == provider {
			return listed
		}
	}
	return llm.Provider{ID: provider, Name: provider}
}

func (u unwrapped) ProviderRetryPolicy(provider string) *llm.RetryPolicy {
	policy, _ := u.r.ProviderRetryPolicy(provider) // the request will say that the provider is gone
	return policy
}

func (u unwrapped) ListModels(ctx context.Context, provider string) ([]llm.Model, error) {
	return u.r.ListModels(ctx, provider)
}

func (u unwrapped) ResolveModel(ctx context.Context, provider, model string) (llm.Model, error) {
	return u.r.ResolveModelInfo(ctx, provider, model)
}
