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
	"github.com/dsh/dsh/internal/scrollback"
)

type job struct {
	id        string
	owner     agent.Agent
	ended     chan struct{}
	announced chan struct{}
	output    scrollback.Buffer
	draining  sync.Mutex // keeps the producer's pieces in order

	hooks   jobs.Hooks // dropped at the end, with all that they hold
	state   jobs.Snapshot
	waiters int
	cursor  int    // how far the owner has read
	final   string // what the owner reads next, in place of the stream
	repeats bool   // whether final can be read again
}

func newJob(id string, spec jobs.Start, hooks jobs.Hooks) *job {
	j := &job{
		id: id, owner: spec.Owner, hooks: hooks, ended: make(chan struct{}), announced: make(chan struct{}),
		output: scrollback.Buffer{Limit: maxOutput},
	}
	label := strings.Join(strings.Fields(cut.Head(spec.Label, maxLabel)), " ")
	j.state.Summary = jobs.Summary{ID: id, Kind: spec.Kind, Label: label, Status: jobs.Running, StartedAt: time.Now().UnixMilli()}
	j.state.OutputLimitBytes, j.state.Awaited = spec.OutputLimitBytes, spec.Awaited
	if spec.Owner != nil {
		j.state.OwnerSession = spec.Owner.ID()
	}
	return j
}

// contained turns a producer's panic into an error. Unlike Context.Call it works while unloading.
func contained(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v", fault)
		}
	}()
	return work()
}

// drain takes over the producer's new output, so that any number can read it.
func (r *registry) drain(j *job) {
	j.draining.Lock()
	defer j.draining.Unlock()
	r.mu.Lock()
	read := j.hooks.ReadOutput
	r.mu.Unlock()
	if read == nil {
		return
	}
	if err := contained(func() error { j.output.Add(read()); return nil }); err != nil {
		j.output.Add(fmt.Sprintf("[the output could not be read: %v]\n", err))
	}
}

// settle waits for the job, records its end and then announces it.
func (r *registry) settle(j *job, o *owner) {
	defer close(j.announced)
	var outcome jobs.Outcome
	err := contained(func() (err error) { outcome, err = j.hooks.Done(context.Background()); return err })
	if err == nil && !outcome.Status.Ended() {
		err = fmt.Errorf("it ended with the status %q", outcome.Status)
	}
	if err != nil {
		outcome = jobs.Outcome{Status: jobs.Failed, Detail: err.Error()}
	}
	r.drain(j)

	r.mu.Lock()
	j.record(outcome)
	o.live--
	r.forgetOldest(j.owner)
	state := j.state
	r.mu.Unlock()

	close(j.ended)
	r.changed(j.owner)
	tell(r.done, j.owner, func(listener func(jobs.Snapshot, agent.Agent)) { listener(state, j.owner) })
}

func (j *job) record(outcome jobs.Outcome) {
	j.hooks = jobs.Hooks{}
	j.state.Status, j.state.Detail = outcome.Status, cmp.Or(cut.Head(outcome.Detail, 4*maxLabel), j.state.Detail)
	j.state.FinishedAt = time.Now().UnixMilli()
	j.state.Reported = j.state.Reported || j.waiters > 0

	j.repeats = j.output.Len() == 0
	continues := outcome.Closing != nil && !j.repeats
	last := outcome.Output
	if continues {
		last = *outcome.Closing
	}
	if end, _, _ := j.output.From(j.output.Len() - 1); last != "" && !j.repeats && end != "\n" {
		j.output.Add("\n")
	}
	start := j.output.Len()
	j.output.Add(last)
	switch {
	case outcome.Output == "" || continues && j.cursor > 0:
	case continues:
		j.final, j.cursor = shorten(outcome.Output, maxOutput), j.output.Len()
	default:
		j.final, j.cursor = j.output.Advance(&start), j.output.Len()
	}
}

// shorten keeps the end of a text within limit bytes.
func shorten(text string, limit int) string {
	const note = "[output truncated to its end]\n"
	if len(text) <= limit {
		return text
	}
	return cut.Tail(note+cut.Tail(text, limit-len(note)), limit)
}

func (r *registry) forgetOldest(a agent.Agent) {
	finished := 0
	for i, j := range slices.Backward(r.jobs) {
		if j.owner == a && j.state.Status.Ended() {
			if finished++; finished > maxFinished {
				r.jobs = slices.Delete(r.jobs, i, i+1)
				return
			}
		}
	}
}

func (r *registry) Read(id string, caller agent.Agent) (jobs.Read, error) {
	j, err := r.find(id, visibleTo(caller))
	if err != nil {
		return jobs.Read{}, err
	}
	r.drain(j)
	r.mu.Lock()
	defer r.mu.Unlock()
	text := j.final + j.output.Advance(&j.cursor)
	if !j.repeats {
		j.final = ""
	}
	j.state.Reported = j.state.Reported || j.state.Status.Ended()
	return jobs.Read{Text: text, Snapshot: j.state}, nil
}

func (r *registry) Peek(id string, offset int) (jobs.Excerpt, error) {
	j, err := r.find(id, anyJob)
	if err != nil {
		return jobs.Excerpt{}, err
	}
	r.drain(j)
	text, next, lost := j.output.From(offset)
	return jobs.Excerpt{Text: text, NextOffset: next, Lossy: lost > 0}, nil
}

func (r *registry) Kill(id string, caller agent.Agent, reason string) (string, error) {
	j, err := r.find(id, visibleTo(caller))
	if err != nil {
		return "", err
	}
	return r.cancel(j, cmp.Or(reason, "it was killed"), true)
}

func (r *registry) Stop(id string) (string, error) {
	j, err := r.find(id, anyJob)
	if err != nil {
		return "", err
	}
	return r.cancel(j, "stopped by the user", false)
}

// cancel marks the job first, as it may end before its producer returns.
func (r *registry) cancel(j *job, reason string, silent bool) (string, error) {
	r.mu.Lock()
	before, stop := j.state, j.hooks.Cancel
	j.state.Reported = j.state.Reported || silent
	if before.Status.Ended() {
		r.mu.Unlock()
		return jobs.AlreadyFinished, nil
	}
	if j.state.Status = jobs.Stopping; !silent {
		j.state.Detail = reason
	}
	r.mu.Unlock()

	if err := contained(func() error { return stop(reason) }); err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		if !j.state.Status.Ended() {
			j.state = before
		}
		return "", err
	}
	r.changed(j.owner)
	return jobs.Requested, nil
}

func (r *registry) Wait(ctx context.Context, id string, timeoutMs float64, caller agent.Agent) (jobs.Snapshot, error) {
	j, err := r.find(id, visibleTo(caller))
	if err != nil {
		return jobs.Snapshot{}, err
	}
	if !(timeoutMs > 0) {
		return jobs.Snapshot{}, errors.New("the time to wait must be positive")
	}
	r.mu.Lock()
	j.waiters++
	r.mu.Unlock()
	select {
	case <-j.ended:
	case <-ctx.Done():
	case <-time.After(time.Duration(min(timeoutMs*float64(time.Millisecond), 1<<62))):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	j.waiters--
	if !j.state.Status.Ended() {
		return j.state, context.Cause(ctx)
	}
	j.state.Reported = true
	return j.state, nil
}
