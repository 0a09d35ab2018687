package app

import (
	"slices"
	"testing"

	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/loader/rowset"
)

func composeShipped(t testing.TB, profile string) *rowset.Tree {
	l := newLauncher(nil)
	l.Home, l.profile, l.dumpDefault = "no-such-home", profile, true
	s, err := l.source()
	if err != nil {
		t.Fatal(err)
	}
	tree, err := s.compose(func(string) {})
	if err != nil || len(tree.Warnings) > 0 {
		t.Fatal(err, tree)
	}
	return tree
}

// A shipped row that needed Node or an expression would slow every start.
func TestShippedRowsAreBuiltInAndStatic(t *testing.T) {
	plugins := newLauncher(nil).plugins
	for profile := range shippedProfiles() {
		for _, row := range composeShipped(t, profile).Rows {
			i := slices.IndexFunc(plugins, func(p *kernel.Plugin) bool { return p.Name == row.Name })
			if i < 0 || row.Config.Dynamic || row.Disabled.Dynamic {
				t.Errorf("%s: row %s is not built in, or has an expression", row.At, row.Label())
			} else if err := plugins[i].Check(row.Config.JSON); err != nil {
				t.Errorf("%s: %v", row.At, err)
			}
		}
	}
}

func BenchmarkComposeShippedRows(b *testing.B) {
	for b.Loop() {
		composeShipped(b, taskProfile)
	}
}
