package kernel

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// policyClock makes the usual case, in which no policy has changed, two loads.
type policyClock struct {
	epoch   atomic.Uint64 // grows when a plugin that may be a policy is about to change
	vouched atomic.Uint64 // the last epoch at which all were found in place
}

// Seal records a moment at which the policies were checked.
type Seal struct {
	clock *policyClock
	epoch uint64
}

// Intact reports whether no policy has come or gone since. If one has, a
// decision made in between may have missed it.
func (s Seal) Intact() bool { return s.clock.epoch.Load() == s.epoch }

// GapError lists plugins that are not running and may be policies.
type GapError struct{ Fibers []Info }

func (e *GapError) Error() string {
	if len(e.Fibers) == 0 {
		return "the plugins, some of which may be policies, are still being changed"
	}
	faults := make([]string, len(e.Fibers))
	for i, info := range e.Fibers {
		faults[i] = fmt.Sprintf("plugin %s, which may be a policy, %s", info.ID, info.Fault())
	}
	return strings.Join(faults, "; ")
}

// AwaitPolicies lets a caller fail closed. A plugin may be a policy if it has
// ever registered one, or if it is required and has not run yet. AwaitPolicies
// waits while any such plugin other than the caller's is starting or reloading,
// and returns a [GapError], with a seal, if any has failed, lacks a service or
// has outlasted [Patience].
func (c *Context) AwaitPolicies(ctx context.Context) (Seal, error) {
	k := c.Kernel()
	seal := Seal{&k.policies, k.policies.epoch.Load()}
	if k.policies.vouched.Load() == seal.epoch {
		return seal, nil
	}
	c.Yield()
	k.mu.Lock()
	defer k.mu.Unlock()
	patient, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var survey policySurvey
	timedOut := k.await(patient, func() bool {
		survey = policySurvey{caller: c.Fiber()}
		survey.visit(k.root.Fiber(), nil)
		return k.holds == 0 && len(survey.moving) == 0 || k.root.life.leaving
	})
	seal.epoch = k.policies.epoch.Load()
	switch {
	case ctx.Err() != nil:
		return seal, context.Cause(ctx)
	case k.root.life.leaving:
		return seal, ErrClosed
	case len(survey.gaps) > 0 || timedOut != nil:
		gap := new(GapError)
		for _, f := range slices.Concat(survey.gaps, survey.moving) {
			gap.Fibers = append(gap.Fibers, f.info())
		}
		return seal, gap
	case !survey.excused:
		k.policies.vouched.Store(seal.epoch)
	}
	return seal, nil
}

type policySurvey struct {
	caller  *Fiber
	moving  []*Fiber
	excused bool // the caller is itself in transition, so the finding holds for it alone
	gaps    []*Fiber
}

// visit examines f and its descendants. Row is the nearest required fiber.
func (s *policySurvey) visit(f, row *Fiber) {
	if f.required {
		row = f
	}
	if row.mayBePolicy() && !f.fork {
		switch {
		case f.state == Loading && f.encloses(s.caller):
			s.excused = true
		case f.busy():
			s.moving = append(s.moving, f)
		case f.state == Failed && (f.required || row.policy), f.state == Pending && f.required:
			s.gaps = append(s.gaps, f)
		}
	}
	for _, child := range f.children() {
		s.visit(child, row)
	}
}

func (f *Fiber) mayBePolicy() bool { return f != nil && (f.policy || f.unproven) }

func (f *Fiber) encloses(inner *Fiber) bool {
	return inner != nil && (inner == f || f.encloses(inner.Parent()))
}

// markPolicy stops at a fork, whose policies end together with what they guard.
func (f *Fiber) markPolicy() {
	for ; !f.fork; f = f.Parent() {
		f.policy = true
	}
}

// doubt notes that f's code or config is new, so what it will register is unknown.
func (k *Kernel) doubt(f *Fiber) {
	if f.required && !f.unproven {
		f.unproven = true
		k.unproven = append(k.unproven, f)
	}
	k.unsettlePolicies(f)
}

func (k *Kernel) unsettlePolicies(f *Fiber) {
	if f.parent == nil {
		k.policies.epoch.Add(1)
	}
	for ; !f.fork; f = f.Parent() {
		if f.required {
			switch {
			case !f.mayBePolicy():
			case f.movesWithItsScope():
				k.policies.vouched.Store(0)
			default:
				k.policies.epoch.Add(1)
			}
			return
		}
	}
}

// movesWithItsScope reports whether a row of one scope, such as an agent, has never been
// a policy or is ending with its fork. Neither leaves a gap in a ruling under way, and
// agents come and go too often for each to have all the others' calls judged again.
func (f *Fiber) movesWithItsScope() bool {
	if f.parent.scope == nil {
		return false
	}
	within := f.parent
	for !within.Fiber().fork {
		within = within.Fiber().parent
	}
	return !f.policy || within.life.leaving
}

func (k *Kernel) proveActiveFibers() {
	k.unproven = slices.DeleteFunc(k.unproven, func(f *Fiber) bool {
		f.unproven = f.state != Active
		return !f.unproven || f.state == Disposed
	})
}
