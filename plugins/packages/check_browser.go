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
	if !in.own.DSH.InBrowser() {
		return
	}
	entry := in.own.entries()[clientHalf]
	if entry == "" {
		note(&r.Failures, "its package.json names no file of the package for the browser half")
		return
	}
	// Its dependencies are not installed yet, and other halves are the page's to give.
	external := slices.AppendSeq(in.own.DSH.External(), maps.Keys(in.own.Dependencies))
	file := cmp.Or(in.unbuilt()[clientHalf], filepath.Join(in.path, entry))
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
