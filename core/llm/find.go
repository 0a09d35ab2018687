package llm

import (
	"context"
	"slices"
	"strings"
)

// FindModel reads a name that a person typed: provider/model, or a model of the
// current provider, or else of the first provider that lists it. Model ids may
// hold slashes themselves, and an unlisted one stays with the current provider.
func FindModel(ctx context.Context, models Models, current, name string) (provider, model string) {
	lists := func(provider string) bool {
		listed, _ := models.ListModels(ctx, provider) // a provider that can't say lists nothing
		return slices.ContainsFunc(listed, func(m Model) bool { return m.ID == name })
	}
	if lists(current) {
		return current, name
	}
	if prefix, rest, ok := strings.Cut(name, "/"); ok && Serves(models, prefix) {
		return prefix, rest
	}
	providers := models.ListProviders()
	if i := slices.IndexFunc(providers, func(p Provider) bool { return lists(p.ID) }); i >= 0 {
		return providers[i].ID, name
	}
	return current, name
}

// Serves reports whether a provider has an adapter.
func Serves(models Models, provider string) bool {
	return slices.ContainsFunc(models.ListProviders(), func(p Provider) bool { return p.ID == provider })
}
