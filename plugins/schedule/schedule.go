// Package schedule lets an agent set reminders that come back as turns.
//
// Reminders are events in the log. One fires when it is due and the agent is
// idle, or else when the session is next opened; missed repeats fire once. Its
// message is queued before it is marked as sent, so a crash never loses one.
package schedule

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row schedule, which users insert themselves.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-schedule",
	Needs: []kernel.Dep{agent.Service, tool.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		if tool.Service.Get(c).Get("schedule_create", nil) != nil {
			return nil // the terminal's profile ships a row, and the home's patch may add one for every profile
		}
		s := &scheduler{c: c}
		agent.SessionStart.On(c, func(started agent.Started) { s.follow(started.Agent) })
		for _, a := range agent.Service.Get(c).Roots() {
			s.follow(a)
		}
		// An unattended run takes what is overdue, and waits for nothing else.
		agent.Lingering.On(c, func(_ context.Context, subject agent.Subject) (bool, error) { return s.fire(subject.Agent) })
		agent.InUse.On(c, func(_ context.Context, subject agent.Subject) (bool, error) {
			return len(logged.Of(subject.Agent.Session()).active) > 0, nil
		})
		return s.registerTools()
	},
})

const changed session.Kind[change] = "schedule/change"

// change has the operation create, delete or dispatch.
type change struct {
	Version    int       `json:"version"`
	Operation  string    `json:"operation"`
	Schedule   *reminder `json:"schedule,omitzero"`
	ID         string    `json:"id,omitzero"`
	AcceptedAt string    `json:"acceptedAt,omitzero"`
}

// reminder has the kind after, at or every.
type reminder struct {
	ID           string `json:"id"`
	Kind         string `json:"kind"`
	Prompt       string `json:"prompt"`
	ScheduledAt  string `json:"scheduledAt"`
	AfterSeconds int64  `json:"afterSeconds,omitzero"`
	EverySeconds int64  `json:"everySeconds,omitzero"`
}

func format(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// instant reads a logged time. A damaged one is long past, so that its reminder is not lost.
func instant(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

func (r reminder) due(now time.Time) bool { return !instant(r.ScheduledAt).After(now) }

// after moves a repeating reminder to its first time after now.
func (r reminder) after(now time.Time) reminder {
	at, every := instant(r.ScheduledAt).UnixMilli(), min(r.EverySeconds, maxSeconds)*1000
	r.ScheduledAt = format(time.UnixMilli(at + (max(now.UnixMilli()-at, 0)/every+1)*every))
	return r
}

type agenda struct {
	active  []reminder // never changed in place
	created int
}

// logged leaves out what a fork inherited.
var logged = session.Fold[agenda]{
	Kinds: []string{string(changed)},
	From:  func(s *session.Session) int { return s.Header().SeedLength },
	Apply: func(list *agenda, e *session.Event) {
		c, _ := changed.Of(e)
		at := slices.IndexFunc(list.active, func(r reminder) bool { return r.ID == c.ID })
		list.active = slices.Clone(list.active)
		switch {
		case c.Schedule != nil:
			list.active, list.created = append(list.active, *c.Schedule), list.created+1
		case at < 0:
		case c.Operation == "dispatch" && list.active[at].EverySeconds > 0:
			list.active[at] = list.active[at].after(instant(c.AcceptedAt))
		default:
			list.active = slices.Delete(list.active, at, at+1)
		}
	},
}

type scheduler struct {
	c      *kernel.Context
	timers session.Local[timer]
}

// timer's lock is held while a session's reminders change.
type timer struct {
	sync.Mutex
	stop context.CancelFunc
}

// follow waits for an agent's reminders anew.
func (s *scheduler) follow(a agent.Agent) {
	if !agent.TopLevel(a) || a.Session().Latest(string(changed)) == nil {
		return
	}
	ctx, stop := context.WithCancel(a.Ctx().Lifetime())
	t := s.timers.Of(a.Session())
	t.Lock()
	defer t.Unlock()
	if t.stop != nil {
		t.stop()
	}
	t.stop = stop
	s.c.Go(func(lifetime context.Context) {
		defer stop()
		defer context.AfterFunc(lifetime, stop)()
		for awaitNext(ctx, a) && a.WhenIdle(ctx) == nil {
			if _, err := s.fire(a); err != nil {
				s.c.Log().Warn("a reminder could not be delivered", "error", err)
				return
			}
		}
	})
}

// awaitNext waits until a reminder may be due, and reports false if none ever will be.
func awaitNext(ctx context.Context, a agent.Agent) bool {
	active := logged.Of(a.Session()).active
	if len(active) == 0 {
		return false
	}
	wait := time.Minute // timers stand still while the machine sleeps
	for _, r := range active {
		wait = min(wait, time.Until(instant(r.ScheduledAt)))
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// fire queues a turn for each reminder that is due.
func (s *scheduler) fire(a agent.Agent) (fired bool, err error) {
	t := s.timers.Of(a.Session())
	t.Lock()
	defer t.Unlock()
	now := time.Now()
	for _, r := range logged.Of(a.Session()).active {
		if !r.due(now) {
			continue
		}
		text := fmt.Sprintf("Your reminder %s was due at %s. You wrote it; it is no new word from the user.\n\n%s", r.ID, r.ScheduledAt, r.Prompt)
		if err := a.Followup(llm.Notice("schedule", "Reminder: "+cut.Head(r.Prompt, 100), text)); err != nil {
			return fired, err
		}
		dispatch := change{Version: 1, Operation: "dispatch", ID: r.ID}
		if r.EverySeconds > 0 {
			dispatch.AcceptedAt = format(now)
		}
		if _, err := changed.Append(a.Session(), dispatch); err != nil {
			return true, err
		}
		fired = true
	}
	return fired, nil
}
