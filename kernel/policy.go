package kernel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// policyClock makes the usual case, in which no policy has changed, two loads.
type policyClock struct {
	epoch   atomic.Uint64 // grows when a plugin that may be a policy is about to change
	vouched atomic.Uint64 // the last epoch at which all were found in place
	global  atomic.Uint64 // the last epoch at which a policy for all scopes came or went
}

// changedIn holds the last epoch at which a policy of exactly that scope came or went.
func (p *policyClock) changedIn(scope *Scope) *atomic.Uint64 {
	if scope == nil {
		return &p.global
	}
	return &scope.policyChanged
}

// Seal records a moment at which the policies were checked.
type Seal struct {
	epoch  uint64
	scopes []*Scope
	gap    bool
}

// Confirm reports whether a decision made since seal still counts: no policy that
// concerns its scopes has come or gone, and no gap has opened. If plugins have
// changed meanwhile, it waits as [Context.AwaitPolicies] does to see what they are.
func (c *Context) Confirm(ctx context.Context, seal Seal) bool {
	clock := &c.Kernel().policies
	if clock.epoch.Load() == seal.epoch {
		return true
	}
	_, err := c.AwaitPolicies(ctx, seal.scopes...)
	if _, gap := errors.AsType[*GapError](err); err != nil && (!gap || !seal.gap) {
		return false
	}
	for _, scope := range seal.scopes {
		for ; scope != nil; scope = scope.Parent {
			if scope.policyChanged.Load() > seal.epoch {
				return false
			}
		}
	}
	return clock.global.Load() <= seal.epoch
}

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
// has outlasted [Patience]. One that is confined to a scope counts only if that
// encloses one of scopes.
func (c *Context) AwaitPolicies(ctx context.Context, scopes ...*Scope) (Seal, error) {
	k := c.Kernel()
	seal := Seal{epoch: k.policies.epoch.Load(), scopes: scopes}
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
		survey = policySurvey{caller: c.Fiber(), scopes: scopes}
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
		seal.gap = true
		return seal, gap
	case !survey.excused:
		k.policies.vouched.Store(seal.epoch)
	}
	return seal, nil
}

type policySurvey struct {
	caller  *Fiber
	scopes  []*Scope
	moving  []*Fiber
	excused bool // the caller itself, or another scope's policy, is not in place, so the finding holds for it alone
	gaps    []*Fiber
}

// visit examines f and its descendants. Row is the nearest required fiber.
func (s *policySurvey) visit(f, row *Fiber) {
	if f.required {
		row = f
	}
	if row.mayBePolicy() && !f.fork {
		gap := f.state == Failed && (f.required || row.policy) || f.state == Pending && f.required
		switch {
		case !gap && !f.busy():
		case f.state == Loading && f.encloses(s.caller), row.reach() != nil && !slices.ContainsFunc(s.scopes, row.reach().Encloses):
			s.excused = true
		case f.busy():
			s.moving = append(s.moving, f)
		default:
			s.gaps = append(s.gaps, f)
		}
	}
	for _, child := range f.children() {
		s.visit(child, row)
	}
}

// reach is the scope that f's policies concern.
func (f *Fiber) reach() *Scope {
	if f.outreaches {
		return nil
	}
	return f.parent.scope
}

func (f *Fiber) mayBePolicy() bool { return f != nil && (f.policy || f.unproven) }

func (f *Fiber) encloses(inner *Fiber) bool {
	return inner != nil && (inner == f || f.encloses(inner.Parent()))
}

// markPolicy notes that f has registered a policy for scope. It stops at a fork,
// whose policies end together with what they guard.
func (f *Fiber) markPolicy(scope *Scope) {
	for ; !f.fork; f = f.Parent() {
		if outreaches := !f.reach().Encloses(scope); !f.policy || outreaches {
			f.policy, f.outreaches = true, f.outreaches || outreaches
			if f.required {
				f.kernel.unsettlePolicies(f)
			}
		}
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

// unsettlePolicies notes that f is about to change.
func (k *Kernel) unsettlePolicies(f *Fiber) {
	clock := &k.policies
	if f.parent == nil {
		clock.epoch.Add(1)
	}
	for ; !f.fork; f = f.Parent() {
		if f.required {
			if f.policy {
				clock.changedIn(f.reach()).Store(clock.epoch.Load() + 1)
			}
			if f.mayBePolicy() {
				clock.epoch.Add(1)
			}
			return
		}
	}
}

func (k *Kernel) proveActiveFibers() {
	k.unproven = slices.DeleteFunc(k.unproven, func(f *Fiber) bool {
		f.unproven = f.state != Active
		return !f.unproven || f.state == Disposed
	})
}
