package loader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
)

// tree is one running list of rows.
type tree struct {
	loader *Loader
	c      *kernel.Context
	listed atomic.Pointer[[]launch.Row] // so that a Setup may list rows while mu is held

	mu      sync.Mutex // held for the whole of a change
	running []*entry
	modules map[moduleKey]*module
}

func (l *Loader) newTree(c *kernel.Context) *tree {
	t := &tree{loader: l, c: c, modules: map[moduleKey]*module{}}
	t.listed.Store(new([]launch.Row))
	return t
}

func (t *tree) rows() []launch.Row { return slices.Clone(*t.listed.Load()) }

// change moves to a plan, or else stays with the rows that were running.
func (t *tree) change(ctx context.Context, plan []*entry) error {
	defer t.dropUnusedModules()
	limited, cancel := context.WithTimeoutCause(ctx, StartLimit, errTooSlow)
	defer cancel()
	if err := t.prepare(limited, plan); err != nil {
		return err
	}
	before := t.running
	touched := t.apply(limited, plan)
	err := t.verify(limited, touched)
	if err == nil {
		if idle := t.verify(limited, plan); idle != nil && t.differsFrom(before, touched) {
			t.loader.Log.Warn(idle.Error())
		}
		return nil
	}
	undo, cancel := context.WithTimeout(t.c.Lifetime(), StartLimit)
	defer cancel()
	return errors.Join(err, t.verify(undo, t.apply(undo, before)))
}

func (t *tree) differsFrom(before, touched []*entry) bool {
	return len(touched) > 0 || !slices.EqualFunc(before, t.running, func(a, b *entry) bool { return a.off == b.off })
}

// prepare gives each entry its plugin, and checks what can be checked without running it.
func (t *tree) prepare(ctx context.Context, plan []*entry) error {
	t.resolve(ctx, plan)
	var faults []error
	for _, e := range plan {
		var err error
		switch {
		case e.off:
		case e.module != nil && e.module.err != nil:
			err = e.module.err
		case t.running != nil && !e.row.Config.Dynamic:
			// At the start there is nothing to protect, and the kernel checks it anyway.
			err = e.plugin.Check(e.config(t))
		}
		if err != nil {
			faults = append(faults, e.fault("failed: "+err.Error()))
		}
	}
	return summarize(faults)
}

// apply makes the running rows those of the plan, and returns the entries that it (re)started.
func (t *tree) apply(ctx context.Context, plan []*entry) (touched []*entry) {
	k := t.c.Kernel()
	defer k.Hold()()
	stale := make(map[string]*entry, len(t.running))
	for _, e := range t.running {
		if e.fiber != nil {
			stale[e.key] = e
		}
	}
	var leaving []*kernel.Fiber
	for i, e := range plan {
		old := stale[e.key]
		switch {
		case e.off:
			continue
		case old == nil || old.row.Name != e.row.Name || !slices.Equal(old.wiring, e.wiring):
			e.fiber, touched = e.mount(t, i+1), append(touched, e)
			continue
		case old.plugin != e.plugin || !bytes.Equal(old.row.Config.JSON, e.row.Config.JSON):
			old.fiber.Update(e.plugin, e.config(t))
			touched, leaving = append(touched, e), append(leaving, old.fiber)
		}
		e.fiber = old.fiber
		e.fiber.Move(i + 1)
		delete(stale, e.key)
	}
	for _, e := range slices.Backward(t.running) {
		if stale[e.key] != nil {
			e.fiber.Dispose()
			leaving = append(leaving, e.fiber)
		}
	}
	t.running = plan
	t.publish()
	awaitUnloaded(ctx, k, leaving)
	return touched
}

// awaitUnloaded lets old rows give up their ports, locks and names before new ones ask for them.
func awaitUnloaded(ctx context.Context, k *kernel.Kernel, fibers []*kernel.Fiber) {
	for _, fiber := range fibers {
		for changed := k.Changed(); fiber.State() == kernel.Unloading; changed = k.Changed() {
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (t *tree) publish() {
	listed := make([]launch.Row, len(t.running))
	for i, e := range t.running {
		listed[i] = launch.Row{
			ID: e.row.Label(), Name: e.row.Name, Groups: e.labels, Disabled: e.off, Fiber: e.fiber,
			Origin: e.row.Layer.Label, Place: e.row.At.String(), PatchedBy: e.row.PatchedBy,
		}
	}
	t.listed.Store(&listed)
}

// verify waits for the tree to settle and reports the entries that are not
// running. Rows that wait are left out if others failed or hang, as those are
// the likely cause.
func (t *tree) verify(ctx context.Context, entries []*entry) error {
	unsettled := t.c.Kernel().Settle(ctx)
	if unsettled != nil && !errors.Is(unsettled, errTooSlow) {
		return unsettled
	}
	var broken, waiting []error
	for _, e := range entries {
		if e.off || unsettled == nil && e.fiber.State() == kernel.Active {
			continue
		}
		switch info := e.fiber.Inspect(); {
		case info.State == kernel.Failed:
			broken = append(broken, e.fault(info.Fault()))
		case isMoving(info):
			broken = append(broken, e.fault(errTooSlow.Error()))
		case len(info.Missing) > 0:
			waiting = append(waiting, e.fault(info.Fault()+", which no running row provides"))
		}
	}
	if len(broken) > 0 {
		return summarize(broken)
	}
	if len(waiting) > 0 {
		return summarize(waiting)
	}
	return nil
}

func isMoving(info kernel.Info) bool {
	return info.State == kernel.Loading || info.State == kernel.Unloading || slices.ContainsFunc(info.Children, isMoving)
}

// fault completes the sentence "row X ...", with the place that the user can mend.
func (e *entry) fault(predicate string) error {
	subject := strings.Join(append(slices.Clip(e.labels), e.row.Label()), " > ")
	switch row := e.row; {
	case !row.Layer.Shipped:
		subject += fmt.Sprintf(" (%s)", row.At)
	case row.Config.At.File != "" && row.Config.At.File != row.At.File:
		subject += fmt.Sprintf(" (%s)", row.Config.At)
	}
	return fmt.Errorf("row %s %s", subject, predicate)
}

const maxFaults = 5

func summarize(faults []error) error {
	if more := len(faults) - maxFaults; more > 1 {
		faults = append(faults[:maxFaults], fmt.Errorf("and %d more rows", more))
	}
	return errors.Join(faults...)
}
