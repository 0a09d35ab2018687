// Package jobs provides the jobs service and the model's job tools. Memory is
// bounded: an agent has few live jobs, few finished ones are remembered, and
// only the end of each one's output is kept.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

const (
	maxOutput   = 256 << 10
	maxLabel    = 200
	maxFinished = 50
	// teardownGrace bounds the wait for work that ignores its cancellation.
	teardownGrace = 5 * time.Second
)

// Config is the config of the row jobs.
type Config struct {
	MaxConcurrentJobsPerOwner int `json:"maxConcurrentJobsPerOwner"`
}

// Validate refuses a limit that allows no job.
func (c Config) Validate() error {
	if c.MaxConcurrentJobsPerOwner < 1 {
		return errors.New("maxConcurrentJobsPerOwner must be at least 1")
	}
	return nil
}

// Registry is the row jobs.
var Registry = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-jobs-local",
	Defaults: Config{MaxConcurrentJobsPerOwner: 10},
	Setup: func(c *kernel.Context, config Config) error {
		r := &registry{
			c: c, limit: config.MaxConcurrentJobsPerOwner, counts: map[string]int{}, owners: map[agent.Agent]*owner{},
			done:        kernel.NewTable[func(jobs.Snapshot, agent.Agent)](c, kernel.TableOptions{Kind: "job listener"}),
			changes:     kernel.NewTable[func(agent.Agent)](c, kernel.TableOptions{Kind: "job listener"}),
			controllers: kernel.NewTable[string](c, kernel.TableOptions{Kind: "job controller"}),
		}
		c.Defer("jobs", func() { r.end(anyJob) })
		c.Mount(command, kernel.Options{})
		return jobs.Service.Provide(c, r)
	},
})

type registry struct {
	c           *kernel.Context
	limit       int
	done        *kernel.Table[func(jobs.Snapshot, agent.Agent)]
	changes     *kernel.Table[func(agent.Agent)]
	controllers *kernel.Table[string]

	mu     sync.Mutex // also guards each job's state; never held across a producer or listener
	jobs   []*job
	counts map[string]int
	owners map[agent.Agent]*owner
}

// owner is an agent that has started jobs, or nobody.
type owner struct {
	live  int
	gone  bool
	watch sync.Once
}

func (r *registry) Start(spec jobs.Start) (string, error) {
	switch {
	case spec.Kind == "" || spec.Run == nil || spec.OutputLimitBytes < 0:
		return "", errors.New("a job needs a kind and a run function, and outputLimitBytes must be positive")
	case !r.Serves(spec.Owner):
		return "", errors.New("background jobs are not available to this agent")
	}
	o, err := r.reserve(spec.Owner)
	if err != nil {
		return "", err
	}
	var hooks jobs.Hooks
	err = r.c.Call(func() (err error) { hooks, err = spec.Run(); return err })
	if err == nil && (hooks.Cancel == nil || hooks.Done == nil) {
		err = errors.New("a job's run must return cancel and done")
	}
	r.mu.Lock()
	if err != nil {
		o.live--
		r.mu.Unlock()
		return "", err
	}
	r.counts[spec.Kind]++
	id := fmt.Sprintf("%s-%d", spec.Kind, r.counts[spec.Kind])
	j := newJob(id, spec, hooks)
	r.jobs = append(r.jobs, j)
	late := o.gone || r.c.Lifetime().Err() != nil
	r.mu.Unlock()

	r.changed(j.owner)
	go r.settle(j, o)
	if late {
		go r.end(func(other *job) bool { return other == j })
	}
	return id, nil
}

// reserve takes one of an owner's places, and ties its jobs to its life.
func (r *registry) reserve(a agent.Agent) (*owner, error) {
	if a != nil && a.Ctx().Lifetime().Err() != nil {
		return nil, errors.New("the job's agent has ended")
	}
	r.mu.Lock()
	o := cmp.Or(r.owners[a], &owner{})
	r.owners[a] = o
	full := o.live >= r.limit
	if !full {
		o.live++
	}
	r.mu.Unlock()
	if full {
		return nil, fmt.Errorf("%d background jobs are running, which is the limit: wait for one or kill one", r.limit)
	}
	if a != nil {
		o.watch.Do(func() { a.Ctx().Defer("jobs", func() { r.dismiss(a, o) }) })
	}
	return o, nil
}

func (r *registry) dismiss(a agent.Agent, o *owner) {
	r.mu.Lock()
	o.gone = true
	delete(r.owners, a)
	r.mu.Unlock()
	r.end(func(j *job) bool { return j.owner == a })
}

// end stops the chosen jobs unannounced, waits for them and forgets them.
func (r *registry) end(chosen func(*job) bool) {
	ending := r.pick(chosen)
	for _, j := range ending {
		if _, err := r.cancel(j, "its owner has ended", true); err != nil {
			r.c.Log().Warn("a background job could not be stopped", "job", j.id, "error", err)
		}
	}
	grace, cancel := context.WithTimeout(context.Background(), teardownGrace)
	defer cancel()
	for _, j := range ending {
		select {
		case <-j.announced:
		case <-grace.Done():
		}
		r.mu.Lock()
		r.jobs = slices.DeleteFunc(r.jobs, func(other *job) bool { return other == j })
		r.mu.Unlock()
		r.changed(j.owner)
	}
}

func (r *registry) pick(chosen func(*job) bool) []*job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.jobs), func(j *job) bool { return !chosen(j) })
}

func (r *registry) snapshots(chosen func(*job) bool) []jobs.Snapshot {
	list := []jobs.Snapshot{}
	for _, j := range r.pick(chosen) {
		list = append(list, r.snapshot(j))
	}
	return list
}

func (r *registry) snapshot(j *job) jobs.Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	return j.state
}

func anyJob(*job) bool { return true }

func visibleTo(caller agent.Agent) func(*job) bool {
	return func(j *job) bool { return j.owner == nil || j.owner == caller }
}

// find doesn't tell another agent's job from one that does not exist.
func (r *registry) find(id string, visible func(*job) bool) (*job, error) {
	var ids []string
	for _, j := range r.pick(visible) {
		if j.id == id {
			return j, nil
		}
		ids = append(ids, j.id)
	}
	return nil, fmt.Errorf("there is no job %q; the jobs are: %s", cut.Head(id, maxLabel), cmp.Or(strings.Join(ids, ", "), "none"))
}

func (r *registry) List(caller agent.Agent) []jobs.Snapshot { return r.snapshots(visibleTo(caller)) }
func (r *registry) All() []jobs.Snapshot                    { return r.snapshots(anyJob) }

func (r *registry) Get(id string, caller agent.Agent) (jobs.Snapshot, error) {
	j, err := r.find(id, visibleTo(caller))
	if err != nil {
		return jobs.Snapshot{}, err
	}
	return r.snapshot(j), nil
}

func (r *registry) OnJobDone(c *kernel.Context, listener func(jobs.Snapshot, agent.Agent)) (kernel.Dispose, error) {
	return r.done.Add(c, "", listener)
}

func (r *registry) OnJobsChanged(c *kernel.Context, listener func(agent.Agent)) (kernel.Dispose, error) {
	return r.changes.Add(c, "", listener)
}

func (r *registry) AttachController(c *kernel.Context, name string) (kernel.Dispose, error) {
	return r.controllers.Add(c, "", name)
}

func (r *registry) Serves(a agent.Agent) bool { return len(r.controllers.List(agent.ScopeOf(a))) > 0 }

func (r *registry) changed(a agent.Agent) {
	tell(r.changes, a, func(listener func(agent.Agent)) { listener(a) })
}

func tell[T any](listeners *kernel.Table[T], a agent.Agent, call func(T)) {
	for _, e := range listeners.List(agent.ScopeOf(a)) {
		if err := e.Owner.Call(func() error { call(e.Value); return nil }); err != nil && !errors.Is(err, kernel.ErrClosed) {
			e.Owner.Log().Warn("a job listener failed", "error", err)
		}
	}
}
