package catalog

import (
	"testing"

	"charm.land/catwalk/pkg/embedded"
)

func TestCachePricesAreToldApartInEitherColumn(t *testing.T) {
	t.Parallel()
	if p := Price("anthropic", "claude-sonnet-4-6"); *p.CacheRead != 0.3 || *p.CacheWrite != 3.75 {
		t.Errorf("reading costs %v and writing %v", *p.CacheRead, *p.CacheWrite)
	}
	if p := Price("openai", "gpt-5"); *p.CacheRead != 0.125 || p.CacheWrite != nil {
		t.Errorf("got %+v", p)
	}
	if p := Price("openai", "unheard-of"); p != nil {
		t.Errorf("got %+v", p)
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		embedded.GetAll()
	}
}
