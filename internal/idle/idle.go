// Package idle knows when an agent is at rest: when an unattended run may end, and
// when a long-lived interface may close it, to resume it later with nothing cut short.
package idle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// glance is how long a listener may wait before it counts as waiting for work.
const glance = 25 * time.Millisecond

// Ms is the value of a row's idleMs.
type Ms int

// Default is five minutes.
const Default Ms = 300_000

// Validate refuses a time that is not positive.
func (ms Ms) Validate() error {
	if ms <= 0 {
		return errors.New("idleMs must be positive")
	}
	return nil
}

// Passed reports whether that much time has passed since then.
func (ms Ms) Passed(since time.Time) bool { return time.Since(since).Milliseconds() >= int64(ms) }

// Sweep calls sweep a few times in each such span, for as long as c lives.
func (ms Ms) Sweep(c *kernel.Context, sweep func(context.Context)) {
	pace := time.Duration(min(ms, Default)) * time.Millisecond / 4
	c.Go(func(ctx context.Context) { Every(ctx, pace, func() { sweep(ctx) }) })
}

// Every does work at that pace until ctx ends.
func Every(ctx context.Context, pace time.Duration, work func()) {
	tick := time.NewTicker(pace)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			work()
		}
	}
}

// Rested reports whether an agent is stored, has logged nothing for that long, and is not [Needed].
func (ms Ms) Rested(ctx context.Context, c *kernel.Context, a agent.Agent) bool {
	log := a.Session().Log()
	last := log.At(log.Len() - 1)
	if recent := last != nil && !ms.Passed(time.UnixMilli(last.Time)); recent || Needed(ctx, c, a) {
		return false
	}
	store, ok := session.Persistence.Lookup(c)
	if !ok {
		return false
	}
	stored, _ := store.Has(ctx, a.ID()) // in doubt, it stays
	return stored
}

// Needed reports whether closing an agent would cut anything short, or lose what is only in memory.
func Needed(ctx context.Context, c *kernel.Context, a agent.Agent) bool {
	_, stores := session.Persistence.Lookup(c)
	child := func(other agent.Agent) bool { return agent.Parent(other) == a }
	if !stores || a.Status() == agent.Running || hasJobs(c, a) || slices.ContainsFunc(agent.Service.Get(c).List(), child) {
		return true
	}
	// A log that the disk refuses is whole only here.
	if a.Session().Commit(session.Synced) != nil {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, glance)
	defer cancel()
	for _, question := range []kernel.Serial[agent.Subject, bool]{agent.InUse, agent.Lingering} {
		if yes, err := question.Run(ctx, c, agent.Subject{Agent: a}); yes || err != nil {
			return true
		}
	}
	return a.WhenIdle(ctx) != nil
}

// Await returns when an agent is idle and nothing is going to wake it, or is idle and failed says so.
func Await(ctx context.Context, c *kernel.Context, a agent.Agent, failed func() bool) error {
	for {
		if err := a.WhenIdle(ctx); err != nil || failed() {
			return err
		}
		waited, err := agent.Lingering.Run(ctx, c, agent.Subject{Agent: a})
		if err = cmp.Or(err, context.Cause(ctx)); err != nil || !waited && a.Status() == agent.Idle {
			return err
		}
	}
}

func hasJobs(c *kernel.Context, a agent.Agent) bool {
	if registry, ok := jobs.Service.Lookup(c); ok {
		for _, job := range registry.All() {
			if job.OwnerSession == a.ID() && !job.Status.Ended() {
				return true
			}
		}
	}
	return false
}
