package kernel_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/kernel"
)

func newRoot(t *testing.T, log *strings.Builder) *kernel.Context {
	k := kernel.New(slog.New(slog.NewTextHandler(log, nil)))
	t.Cleanup(func() { must(t, k.Close(context.Background())) })
	return k.Root()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func mount(c *kernel.Context, id string, setup func(*kernel.Context) error, needs ...kernel.Dep) *kernel.Fiber {
	return c.Mount(kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name: id, Needs: needs, Setup: func(c *kernel.Context, _ kernel.NoConfig) error { return setup(c) },
	}), kernel.Options{Required: true})
}

var word = kernel.Key[string]{Name: "word"}

func TestReadyRowsStartInListOrder(t *testing.T) {
	root := newRoot(t, new(strings.Builder))
	var started []string
	note := func(c *kernel.Context) error { started = append(started, c.Fiber().ID()); return nil }
	release := root.Kernel().Hold()
	mount(root, "early consumer", note, word)
	mount(root, "provider", func(c *kernel.Context) error { return errors.Join(note(c), word.Provide(c, "x")) })
	mount(root, "late consumer", note, word)
	mount(root, "bystander", note)
	release()
	must(t, root.Kernel().Settle(t.Context()))
	equal(t, started, "provider", "early consumer", "late consumer", "bystander")
}

func TestASetupMayWaitForItsChild(t *testing.T) {
	root := newRoot(t, new(strings.Builder))
	parent := mount(root, "parent", func(c *kernel.Context) error {
		return mount(c, "child", func(*kernel.Context) error { return errors.New("no database") }).Wait(c.Lifetime())
	})
	if err := parent.Wait(t.Context()); err == nil || err.Error() != "no database" {
		t.Fatalf("got %v", err)
	}
}

func TestIsolateSeparatesInstancesAndALabelSharesOne(t *testing.T) {
	root := newRoot(t, new(strings.Builder))
	must(t, word.Provide(root, "global"))
	must(t, word.Provide(root.Fork("a", nil).Isolate("word", "team"), "shared"))
	var seen []string
	read := func(c *kernel.Context) error { seen = append(seen, word.Get(c)); return nil }
	mount(root, "plain", read, word)
	mount(root.Isolate("word", "team"), "labelled", read, word)
	private := mount(root.Isolate("word", nil), "private", read, word)
	must(t, root.Kernel().Settle(t.Context()))
	equal(t, seen, "global", "shared")
	if fault := private.Inspect().Fault(); fault != "waits for service word" {
		t.Fatal(fault)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	root := newRoot(t, new(strings.Builder))
	must(t, mount(root, "first", func(c *kernel.Context) error { return word.Provide(c, "x") }).Wait(t.Context()))
	for want, setup := range map[string]func(*kernel.Context) error{
		`"word" is already provided by first`:      func(c *kernel.Context) error { return word.Provide(c, "y") },
		`add service "word" to the plugin's Needs`: func(c *kernel.Context) error { word.Get(c); return nil },
		"plugin second panicked: boom":             func(*kernel.Context) error { panic("boom") },
	} {
		if err := mount(root, "second", setup).Wait(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestConfigIsLaidOverACopyOfTheDefaults(t *testing.T) {
	type config struct {
		Size int            `json:"size"`
		Tags map[string]int `json:"tags"`
	}
	defaults := config{Size: 1, Tags: map[string]int{"a": 1}}
	got, err := kernel.DecodeConfig(defaults, jsontext.Value(`{"tags":{"b":2}}`))
	if err != nil || got.Size != 1 || len(got.Tags) != 2 || len(defaults.Tags) != 1 {
		t.Fatalf("got %v and %v, leaving %v", got, err, defaults)
	}
	for text, want := range map[string]string{
		`{"sise":2}`:         `unknown key "sise"`,
		`{"size":"big"}`:     "size: expected a whole number, got a string",
		`{"tags":{"a":1.5}}`: "tags.a: expected a whole number, got 1.5",
	} {
		if _, err := kernel.DecodeConfig(defaults, jsontext.Value(text)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

type scoped struct{ scope *kernel.Scope }

func (s scoped) Scope() *kernel.Scope { return s.scope }

func TestScopesNarrowListenersAndHideEntries(t *testing.T) {
	root := newRoot(t, new(strings.Builder))
	outer := &kernel.Scope{}
	inner, other := &kernel.Scope{Parent: outer}, &kernel.Scope{}
	event := kernel.Event[scoped]{Name: "e"}
	table := kernel.NewTable[string](root, kernel.TableOptions{Kind: "tool"})
	var heard []string
	for i, scope := range []*kernel.Scope{nil, outer, inner, other} {
		name := []string{"global", "outer", "inner", "other"}[i]
		event.On(root.In(scope), func(scoped) { heard = append(heard, name) })
		_, err := table.Add(root.In(scope), "x", name)
		must(t, err)
	}
	event.On(root.In(other), func(scoped) { heard = append(heard, "eavesdropper") }, kernel.Global, kernel.Prepend)
	event.Emit(root, scoped{outer})
	equal(t, heard, "eavesdropper", "global", "outer")
	if seen := table.List(inner); len(seen) != 1 || seen[0].Value != "inner" || table.Get(nil, "x").Value != "global" {
		t.Fatalf("the inner scope sees %v", seen)
	}
	if _, err := table.Add(root, "x", "again"); err == nil {
		t.Fatal("a duplicate was accepted")
	}
}

func TestEventModes(t *testing.T) {
	var log strings.Builder
	root, ctx := newRoot(t, &log), t.Context()

	emitted, reached := kernel.Event[int]{Name: "emit"}, false
	emitted.On(root, func(int) { panic("boom") })
	emitted.On(root, func(int) { reached = true })
	emitted.Emit(root, 1)
	if !reached || !strings.Contains(log.String(), "boom") {
		t.Errorf("a panic stopped the event or went unreported: %s", &log)
	}

	serial := kernel.Serial[int, string]{Name: "serial"}
	for _, answer := range []string{"", "first", "second"} {
		serial.On(root, func(context.Context, int) (string, error) { return answer, nil })
	}
	if answer, _ := serial.Run(ctx, root, 1); answer != "first" {
		t.Errorf("serial gave %q", answer)
	}

	parallel, meet := kernel.Parallel[int]{Name: "parallel"}, make(chan struct{})
	parallel.On(root, func(context.Context, int) error { <-meet; return errors.New("a") })
	parallel.On(root, func(context.Context, int) error { close(meet); return errors.New("b") })
	if err := parallel.Run(ctx, root, 1); err == nil || err.Error() != "a\nb" {
		t.Errorf("parallel gave %v", err)
	}

	waterfall := kernel.Waterfall[string, string]{Name: "waterfall"}
	waterfall.On(root, func(ctx context.Context, _ string, next kernel.Next[string]) (string, error) {
		once, _ := next(ctx)
		again, err := next(ctx)
		return once + again, err
	})
	waterfall.Describe().Listen(root, func(ctx context.Context, payload any, next kernel.Next[any]) (any, error) {
		rest, err := next(ctx)
		return payload.(string) + rest.(string), err
	})
	if got, _ := waterfall.Run(ctx, root, "a", func(context.Context) (string, error) { return "b", nil }); got != "abab" {
		t.Errorf("waterfall gave %q", got)
	}
}

func TestAListenerMayUnloadItsOwnPlugin(t *testing.T) {
	root := newRoot(t, new(strings.Builder))
	f := mount(root, "brief", func(c *kernel.Context) error {
		ping.On(c, func(struct{}) { c.Fiber().Dispose() })
		return nil
	})
	must(t, f.Wait(t.Context()))
	ping.Emit(root, struct{}{})
	must(t, f.Wait(t.Context()))
	equal(t, []kernel.State{f.State()}, kernel.Disposed)
}

func TestALaggardIsNamedAndPassedOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		root, stuck := newRoot(t, &log), make(chan struct{})
		defer close(stuck)
		f := mount(root, "sloth", func(c *kernel.Context) error {
			c.Go(func(context.Context) { <-stuck })
			return nil
		})
		must(t, f.Wait(t.Context()))
		f.Dispose()
		must(t, f.Wait(t.Context()))
		if !strings.Contains(log.String(), "plugin=sloth") {
			t.Fatalf("logged %q", &log)
		}
	})
}

func TestOnlyAPluginThatMayBeAPolicyLeavesAGap(t *testing.T) {
	root := newRoot(t, new(strings.Builder))
	harmless := mount(root, "harmless", func(*kernel.Context) error { return nil })
	policy := mount(root, "policy", func(c *kernel.Context) error {
		gate.On(c, func(ctx context.Context, _ struct{}, next kernel.Next[bool]) (bool, error) { return next(ctx) })
		return nil
	})
	must(t, root.Kernel().Settle(t.Context()))
	harmless.Fail(errors.New("crashed"))
	_, err := root.AwaitPolicies(t.Context())
	must(t, err)
	policy.Fail(errors.New("crashed"))
	if _, err := root.AwaitPolicies(t.Context()); err == nil || err.Error() != "plugin policy, which may be a policy, failed: crashed" {
		t.Fatalf("got %v", err)
	}
	policy.Restart()
	_, err = root.AwaitPolicies(t.Context())
	must(t, err)
}

func TestADecisionCountsUntilAPolicyThatConcernsItChanges(t *testing.T) {
	root := newRoot(t, new(strings.Builder))
	outer, other := new(kernel.Scope), new(kernel.Scope)
	own := &kernel.Scope{Parent: outer}
	listening := func(options ...kernel.ListenOption) func(*kernel.Context) error {
		return func(c *kernel.Context) error {
			gate.On(c, func(ctx context.Context, _ struct{}, next kernel.Next[bool]) (bool, error) { return next(ctx) }, options...)
			return nil
		}
	}
	harmless, broken := func(*kernel.Context) error { return nil }, func(*kernel.Context) error { return errors.New("no") }
	for name, c := range map[string]struct {
		scope *kernel.Scope
		setup func(*kernel.Context) error
		// Whether a decision outlasts the row's start, its restart and the end of its fork.
		want [3]bool
	}{
		"a global policy":          {nil, listening(), [3]bool{}},
		"its own policy":           {own, listening(), [3]bool{}},
		"an enclosing policy":      {outer, listening(), [3]bool{}},
		"another's that hears all": {other, listening(kernel.Global), [3]bool{}},
		"another's policy":         {other, listening(), [3]bool{true, true, true}},
		"another's broken row":     {other, broken, [3]bool{true, true, true}},
		"a harmless row":           {nil, harmless, [3]bool{true, true, true}},
		"its own broken row":       {own, broken, [3]bool{false, true, true}},
	} {
		var row *kernel.Fiber
		var got [3]bool
		rows := root.Fork("rows", c.scope)
		for i, change := range []func(){func() { row = mount(rows, "row", c.setup) }, func() { row.Restart() }, rows.Fiber().Dispose} {
			seal, _ := root.AwaitPolicies(t.Context(), own)
			change()
			must(t, root.Kernel().Settle(t.Context()))
			got[i] = root.Confirm(t.Context(), seal)
		}
		if got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAnotherScopesFindingHidesNoGap(t *testing.T) {
	root, own := newRoot(t, new(strings.Builder)), new(kernel.Scope)
	mount(root.Fork("rows", own), "broken", func(*kernel.Context) error { return errors.New("no") })
	must(t, root.Kernel().Settle(t.Context()))
	_, err := root.AwaitPolicies(t.Context(), new(kernel.Scope))
	must(t, err)
	if _, err := root.AwaitPolicies(t.Context(), own); err == nil {
		t.Error("a row that never ran left no gap")
	}
}

func TestChangedGivesOneChannelUntilAChange(t *testing.T) {
	root := newRoot(t, new(strings.Builder))
	k := root.Kernel()
	before := k.Changed()
	if before != k.Changed() {
		t.Error("it gave another channel, though nothing has changed")
	}
	mount(root, "a", func(*kernel.Context) error { return nil })
	if <-before; before == k.Changed() {
		t.Error("it gave the closed channel again")
	}
}
