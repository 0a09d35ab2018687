package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/dsh/dsh/kernel"
)

func TestUndoRestoresEachEarlierState(t *testing.T) {
	law(t, func(t *rapid.T, w *world) {
		state, effects := "", 0
		var build func(c *kernel.Context, depth int)
		build = func(c *kernel.Context, depth int) {
			for range rapid.IntRange(1, 4).Draw(t, "effects") {
				if depth < 3 && rapid.Bool().Draw(t, "nest") {
					build(c.Fork("nested", nil), depth+1)
					continue
				}
				effects++
				before, after := state, fmt.Sprint(state, effects, ";")
				state = after
				c.Defer("change", func() {
					if state != after {
						w.breach("undo", "undoing %q found %q", after, state)
					}
					state = before
				})
			}
		}
		top := w.k.Root().Fork("top", nil)
		build(top, 0)
		top.Fiber().Dispose()
		w.settle(t)
		w.require(t, "undo")
		if state != "" {
			t.Fatalf("%q is left", state)
		}
	})
}

func TestNoResidue(t *testing.T) {
	law(t, func(t *rapid.T, w *world) {
		w.churn(t, 0)
		before := w.view()
		w.put(rowCount, drawShape(t, rowCount))
		time.Sleep(time.Duration(rapid.IntRange(0, 8).Draw(t, "stay")) * time.Millisecond)
		w.remove(rowCount)
		w.settle(t)
		if diff := cmp.Diff(before, w.view()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestProvidersEncloseTheirConsumers(t *testing.T) {
	law(t, func(t *rapid.T, w *world) {
		w.churn(t, 0)
		w.close(t)
		w.require(t, "ordering")
	})
}

func TestCoherence(t *testing.T) {
	law(t, func(t *rapid.T, w *world) {
		w.churn(t, 0)
		w.require(t, "coherence")
		for row := range rowCount {
			want := 0
			if f := w.fibers[row]; f != nil && f.State() == kernel.Active {
				want = 1
			}
			if got := w.halves[fmt.Sprint("row", row)]; got != want {
				t.Fatalf("row %d has %d setups in force, want %d", row, got, want)
			}
		}
	})
}

func TestProgress(t *testing.T) {
	law(t, func(t *rapid.T, w *world) {
		w.churn(t, 0)
		for _, row := range w.view().Tree.Children {
			waits := row.State == kernel.Pending && len(row.Missing) > 0
			if row.State != kernel.Active && row.State != kernel.Failed && !waits {
				t.Fatalf("%s is stuck: %+v", row.ID, row)
			}
		}
	})
}

func TestConfluence(t *testing.T) {
	law(t, func(t *rapid.T, w *world) {
		w.churn(t, 0)
		fresh := newWorld()
		defer fresh.close(t)
		for _, row := range w.rowsInOrder() {
			fresh.put(row, w.shapes[row])
		}
		fresh.settle(t)
		if diff := cmp.Diff(fresh.view(), w.view()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestOrderFollowsTheTree(t *testing.T) {
	law(t, func(t *rapid.T, w *world) {
		w.churn(t, 0)
		var want []string
		for _, row := range w.rowsInOrder() {
			if id := fmt.Sprint("row", row); w.fibers[row].State() == kernel.Active {
				if want = append(want, id); w.shapes[row].Child {
					want = append(want, id+"/child")
				}
			}
		}
		if got := w.view(); !slices.Equal(got.Listeners, want) || !slices.Equal(got.Entries, want) {
			t.Fatalf("listeners %v and entries %v, want %v", got.Listeners, got.Entries, want)
		}
	})
}

func TestNoCallbackRunsInAClosedPlugin(t *testing.T) {
	law(t, func(t *rapid.T, w *world) {
		stop := alongside(func() { ping.Emit(w.k.Root(), struct{}{}) })
		defer stop()
		w.churn(t, 0)
		w.require(t, "drained")
	})
}

func TestNothingPassesAPolicyThatIsFailedOrReloading(t *testing.T) {
	law(t, func(t *rapid.T, w *world) {
		policy := drawShape(t, 0)
		policy.Denies = true
		w.put(0, policy)
		stop := alongside(func() {
			ctx, root := context.Background(), w.k.Root()
			seal, err := root.AwaitPolicies(ctx)
			if _, gap := errors.AsType[*kernel.GapError](err); gap {
				return
			}
			time.Sleep(time.Millisecond) // room for a reload between the check and the dispatch
			allowed, _ := gate.Run(ctx, root, struct{}{}, func(context.Context) (bool, error) { return true, nil })
			if allowed && root.Confirm(ctx, seal) {
				w.breach("fail closed", "a call passed")
			}
		})
		defer stop()
		w.churn(t, 1)
		w.require(t, "fail closed")
	})
}
