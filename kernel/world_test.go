package kernel_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/dsh/dsh/kernel"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line, parsed later, may choose another
	goleak.VerifyTestMain(m)
}

const rowCount = 6

var (
	roll = kernel.Event[*[]string]{Name: "roll"}
	ping = kernel.Event[struct{}]{Name: "ping"}
	gate = kernel.Waterfall[struct{}, bool]{Name: "gate", Policy: true}
)

// instance is a service that knows whether its provider is still set up.
type instance struct{ gone atomic.Bool }

func serviceOf(row int) kernel.Key[*instance] {
	return kernel.Key[*instance]{Name: fmt.Sprint("s", row)}
}

// shape says what a row's plugin does. Row n provides service n.
type shape struct {
	Needs         []int
	Fails, Panics bool
	Child, Denies bool
	Delay         time.Duration
	Position      int
}

func drawShape(t *rapid.T, row int) shape {
	rarely := func(label string) bool { return rapid.IntRange(0, 7).Draw(t, label) == 7 }
	return shape{
		Needs: rapid.SliceOfN(rapid.IntRange(0, rowCount-1), 0, 2).Draw(t, "needs"),
		Fails: rarely("fails"), Panics: rarely("panics"), Child: rapid.Bool().Draw(t, "child"),
		Delay:    time.Duration(rapid.IntRange(0, 3).Draw(t, "delay")) * time.Millisecond,
		Position: rapid.IntRange(0, 3).Draw(t, "place")*100 + row + 1,
	}
}

// world is a tree of rows that note each breach of a law as it happens.
type world struct {
	k      *kernel.Kernel
	table  *kernel.Table[string]
	shapes map[int]shape
	fibers map[int]*kernel.Fiber

	mu       sync.Mutex
	breaches map[string][]string
	halves   map[string]int // setups begun, less those undone
}

func newWorld() *world {
	k := kernel.New(slog.New(slog.DiscardHandler))
	return &world{
		k: k, table: kernel.NewTable[string](k.Root(), kernel.TableOptions{Kind: "entry"}),
		shapes: map[int]shape{}, fibers: map[int]*kernel.Fiber{}, breaches: map[string][]string{}, halves: map[string]int{},
	}
}

func (w *world) breach(law, format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.breaches[law] = append(w.breaches[law], fmt.Sprintf(format, args...))
}

func (w *world) count(id string, by int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.halves[id] += by
}

func (w *world) plugin(row int, s shape) *kernel.Plugin {
	id := fmt.Sprint("row", row)
	spec := kernel.Spec[kernel.NoConfig]{Name: id}
	for _, need := range s.Needs {
		spec.Needs = append(spec.Needs, serviceOf(need))
	}
	spec.Setup = func(c *kernel.Context, _ kernel.NoConfig) error {
		own, seen := new(instance), w.providers(c, s)
		w.count(id, 1)
		c.Defer("instance", func() {
			time.Sleep(s.Delay)
			w.checkAlive(id, seen)
			own.gone.Store(true)
			w.count(id, -1)
		})
		w.checkAlive(id, seen)
		if err := serviceOf(row).Provide(c, own); err != nil {
			return err
		}
		if s.Delay > 0 {
			c.Yield()
			time.Sleep(s.Delay)
		}
		if !slices.Equal(seen, w.providers(c, s)) {
			w.breach("coherence", "%s saw two sets of providers", id)
		}
		if err := w.register(c, id, s.Denies && !s.Child); err != nil {
			return err
		}
		if s.Child {
			c.Mount(kernel.Define(kernel.Spec[kernel.NoConfig]{
				Name: id + "/child", Needs: []kernel.Dep{serviceOf(row)},
				Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
					c.Yield()
					time.Sleep(s.Delay)
					return w.register(c, id+"/child", s.Denies)
				},
			}), kernel.Options{})
		}
		if s.Panics {
			panic("broken")
		}
		if s.Fails {
			return errors.New("broken")
		}
		return nil
	}
	return kernel.Define(spec)
}

func (w *world) providers(c *kernel.Context, s shape) (seen []*instance) {
	for _, need := range s.Needs {
		seen = append(seen, serviceOf(need).Get(c))
	}
	return seen
}

func (w *world) checkAlive(id string, providers []*instance) {
	if slices.ContainsFunc(providers, func(p *instance) bool { return p.gone.Load() }) {
		w.breach("ordering", "%s outlived a provider", id)
	}
}

func (w *world) register(c *kernel.Context, id string, denies bool) error {
	var closed atomic.Bool
	roll.On(c, func(names *[]string) { *names = append(*names, id) })
	ping.On(c, func(struct{}) {
		time.Sleep(300 * time.Microsecond)
		if closed.Load() {
			w.breach("drained", "%s ran a callback after its disposers began", id)
		}
	})
	if denies {
		gate.On(c, func(context.Context, struct{}, kernel.Next[bool]) (bool, error) { return false, nil })
	}
	_, err := w.table.Add(c, id, id)
	c.Defer("newest", func() { closed.Store(true) })
	return err
}

// put mounts a row, or updates it if it is there.
func (w *world) put(row int, s shape) {
	w.shapes[row] = s
	if f := w.fibers[row]; f != nil {
		f.Update(w.plugin(row, s), nil)
		f.Move(s.Position)
		return
	}
	w.fibers[row] = w.k.Root().Mount(w.plugin(row, s), kernel.Options{Position: s.Position, Required: true})
}

func (w *world) remove(row int) {
	if f := w.fibers[row]; f != nil {
		f.Dispose()
		delete(w.fibers, row)
		delete(w.shapes, row)
	}
}

// churn makes random changes to rows from first on, mostly without waiting for earlier ones.
func (w *world) churn(t *rapid.T, first int) {
	for range rapid.IntRange(1, 30).Draw(t, "changes") {
		row := rapid.IntRange(first, rowCount-1).Draw(t, "row")
		switch rapid.IntRange(0, 7).Draw(t, "change") {
		case 0, 1, 2, 3:
			w.put(row, drawShape(t, row))
		case 4:
			w.remove(row)
		case 5:
			if f := w.fibers[rapid.IntRange(0, rowCount-1).Draw(t, "restarted")]; f != nil {
				f.Restart()
			}
		case 6:
			time.Sleep(time.Duration(rapid.IntRange(1, 4).Draw(t, "pause")) * time.Millisecond)
		case 7:
			w.settle(t)
		}
	}
	w.settle(t)
}

// alongside repeats work on another goroutine until stop is called.
func alongside(work func()) (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for !stopped.Load() {
			work()
			time.Sleep(500 * time.Microsecond)
		}
	})
	return func() {
		stopped.Store(true)
		running.Wait()
	}
}

func (w *world) settle(t *rapid.T) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute) // on the test's own clock
	defer cancel()
	if err := w.k.Settle(ctx); err != nil {
		t.Fatalf("the tree never settled: %+v", w.k.Root().Fiber().Inspect())
	}
}

func (w *world) close(t *rapid.T) {
	if err := w.k.Close(context.Background()); err != nil {
		t.Fatal(err)
	}
}

func (w *world) require(t *rapid.T, law string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if breaches := w.breaches[law]; len(breaches) > 0 {
		t.Fatal(breaches)
	}
}

// view is all that can be observed of a settled tree.
type view struct {
	Tree               kernel.Info
	Listeners, Entries []string
	Services           []int
}

func (w *world) view() view {
	v := view{Tree: w.k.Root().Fiber().Inspect()}
	roll.Emit(w.k.Root(), &v.Listeners)
	for _, e := range w.table.List(nil) {
		v.Entries = append(v.Entries, e.Value)
	}
	for row := range rowCount + 1 {
		if _, ok := serviceOf(row).Lookup(w.k.Root()); ok {
			v.Services = append(v.Services, row)
		}
	}
	return v
}

func (w *world) rowsInOrder() []int {
	return slices.SortedFunc(maps.Keys(w.shapes), func(a, b int) int { return w.shapes[a].Position - w.shapes[b].Position })
}

// law checks a property on a fresh world with a clock of its own.
func law(t *testing.T, property func(*rapid.T, *world)) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			w := newWorld()
			defer w.close(t)
			property(t, w)
		})
	})
}
