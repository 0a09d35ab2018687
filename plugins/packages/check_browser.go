package packages

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/dsh/dsh/internal/compile"
	"github.com/dsh/dsh/internal/offer"
)

// browserHalf reports what the package's browser half, if it has one, asks of the page in vain.
func (r *report) browserHalf(in *install) {
	key := clientHalf
	client, _ := in.own.DSH.Client.(map[string]any)
	if in.own.half(key) == "" {
		if platform, _ := client["platform"].(string); client == nil || cmp.Or(platform, "web") != "web" {
			return
		}
		key = "./client"
	}
	entry := in.own.entries()[key]
	if entry == "" {
		note(&r.Failures, "its package.json names no file of the package for the browser half")
		return
	}
	// Its dependencies are not installed yet, and other halves are the page's to give.
	external := slices.Collect(maps.Keys(in.own.Dependencies))
	others, _ := client["external"].([]any)
	for _, other := range others {
		if name, ok := other.(string); ok {
			external = append(external, name)
		}
	}
	file := cmp.Or(in.unbuilt()[key], filepath.Join(in.path, entry))
	script, _, err := compile.Browser(in.name, file, external...)
	if err != nil {
		note(&r.Failures, "the browser half: %v", err)
	}
	for _, lack := range offer.Lacks(script) {
		list, verb := &r.Doubts, "uses"
		if lack.Fatal {
			list, verb = &r.Failures, "needs"
		} else if lack.Optional {
			verb = "looks for"
		}
		note(list, "%s: the browser half %s the %s %s, which dsh's page does not have", file, verb, lack.Kind, lack.Name)
	}
}
