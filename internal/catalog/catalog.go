// Package catalog looks up models' windows, abilities and prices in Catwalk,
// which is compiled in. It is parsed at the first look-up and never fetched.
package catalog

import (
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"github.com/dsh/dsh/core/usage"
)

// Model is one entry.
type Model = catwalk.Model

var providers = sync.OnceValue(func() map[string][]Model {
	all := map[string][]Model{}
	for _, p := range embedded.GetAll() {
		all[string(p.ID)] = p.Models
	}
	return all
})

// Models lists a provider's models. An empty name has none, and loads nothing.
func Models(provider string) []Model {
	if provider == "" {
		return nil
	}
	return providers()[provider]
}

// Find returns a model, or nil.
func Find(provider, id string) *Model {
	models := Models(provider)
	for i := range models {
		if models[i].ID == id {
			return &models[i]
		}
	}
	return nil
}

// Price returns a model's list price, or nil.
func Price(provider, id string) *usage.Price {
	m := Find(provider, id)
	if m == nil {
		return nil
	}
	price := &usage.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut}
	// Entries differ in which column holds which. Reading the cache costs less than input, and writing more.
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		switch {
		case cached > price.Input:
			price.CacheWrite = &cached
		case cached > 0 && (price.CacheRead == nil || cached < *price.CacheRead):
			price.CacheRead = &cached
		}
	}
	return price
}
