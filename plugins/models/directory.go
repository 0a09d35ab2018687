package models

import (
	"context"
	"errors"
	"slices"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

func (r *registry) RegisterConfigurableProviders(c *kernel.Context, entries []llm.ConfigurableProvider) (kernel.Dispose, error) {
	if slices.ContainsFunc(entries, func(e llm.ConfigurableProvider) bool { return e.Provider == "" || e.Namespace == "" }) {
		return nil, errors.New("a configurable provider needs provider and settingsNs")
	}
	return r.configurable.Add(c.In(nil), "", slices.Clone(entries))
}

func (r *registry) ListConfigurableProviders() []llm.ConfigurableProvider {
	all := []llm.ConfigurableProvider{}
	for _, e := range r.configurable.List(nil) {
		all = append(all, e.Value...)
	}
	return all
}

func (r *registry) RegisterModelDiscovery(c *kernel.Context, namespace string, discover llm.Discovery) (kernel.Dispose, error) {
	if namespace == "" || discover == nil {
		return nil, errors.New("registering a model discovery takes a settings namespace and a function")
	}
	return r.discoveries.Add(c.In(nil), namespace, discover)
}

func (r *registry) DiscoverModels(ctx context.Context, namespace string, request llm.DiscoveryRequest) (models []llm.DiscoveredModel, err error) {
	e := r.discoveries.Get(nil, namespace)
	if e == nil {
		return nil, llm.Fail("NO_DISCOVERY", "no plugin discovers models for the settings %q", namespace)
	}
	err = e.Owner.Call(func() (err error) {
		models, err = e.Value(ctx, request)
		return err
	})
	return models, err
}
