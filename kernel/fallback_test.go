package kernel_test

import (
	"log/slog"
	"testing"

	"github.com/dsh/dsh/kernel"
)

func TestAFallbackGivesWayInEitherOrderAndReturns(t *testing.T) {
	for _, order := range [][]string{{"fallback", "own"}, {"own", "fallback"}} {
		root := kernel.New(slog.New(slog.DiscardHandler)).Root()
		table, withdraw := kernel.NewTable[string](root, kernel.TableOptions{}), map[string]kernel.Dispose{}
		owners := map[string]*kernel.Context{"fallback": root.Fork("a", nil).AsFallback(), "own": root.Fork("b", nil)}
		want := func(value string) {
			t.Helper()
			if all := table.List(nil); len(all) != 1 || all[0].Value != value || table.Get(nil, "x") != all[0] {
				t.Fatalf("%v: the table has %v, want only %s", order, all, value)
			}
		}
		for _, name := range order {
			withdraw[name], _ = table.Add(owners[name], "x", name)
		}
		want("own")
		if _, err := table.Add(owners["fallback"].Fork("child", nil), "x", "third"); err == nil {
			t.Error("a third plugin took the name")
		}
		if _, err := table.Add(root.Fork("c", nil).AsFallback(), "x", "second fallback"); err == nil {
			t.Error("a second fallback displaced the first")
		}
		withdraw["own"]()
		want("fallback")
		withdraw["own"], _ = table.Add(owners["own"], "x", "own")
		withdraw["fallback"]()
		want("own")
		if withdraw["own"](); len(table.List(nil)) > 0 {
			t.Errorf("%v: a withdrawn fallback returned", order)
		}
	}
}
