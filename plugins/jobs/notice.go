package jobs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

const noticeSource = "tool-jobs"

// controller lets agents read and stop their jobs, and tells them when one ends.
type controller struct {
	config ToolConfig
	jobs   jobs.Jobs
	owners session.Local[mailbox]
}

// mailbox is what has been announced to one agent.
type mailbox struct {
	sync.Mutex
	wakes   int             // since the user last spoke
	handled map[string]bool // the awaited jobs whose end has been dealt with
	change  chan struct{}   // closed when handled grows
}

func (t *controller) listen(c *kernel.Context) error {
	agent.Claimed.On(c, func(mail agent.Mail) {
		if mail.Message.Source.Kind == llm.FromUser {
			box := t.owners.Of(mail.Agent.Session())
			box.Lock()
			defer box.Unlock()
			box.wakes = 0
		}
	})
	agent.Lingering.On(c, t.linger)
	_, err := t.jobs.OnJobDone(c, func(job jobs.Snapshot, owner agent.Agent) {
		if owner == nil {
			return
		}
		if err := t.announce(job, owner); err != nil && owner.Ctx().Lifetime().Err() == nil {
			c.Log().Warn("the end of a background job could not be announced", "job", job.ID, "error", err)
		}
	})
	return err
}

func noticeSummary(id string) string { return "Job " + id + " " }

func (t *controller) announce(job jobs.Snapshot, owner agent.Agent) error {
	box := t.owners.Of(owner.Session())
	if job.Awaited {
		defer box.markHandled(job.ID)
	}
	if job.Reported {
		return nil
	}
	text := fmt.Sprintf("Background job %s has ended %s: %s\nRead its output with job_output.", job.ID, statusLine(job.Summary), job.Label)
	if job.OutputLimitBytes > 0 {
		text = cut.Head(text, job.OutputLimitBytes)
	}
	notice := llm.Notice(noticeSource, noticeSummary(job.ID)+string(job.Status), text)
	// Whoever stopped a job doesn't want a turn spent on that.
	wake := t.config.CompletionDelivery == "wakeup" && job.Status != jobs.Killed && box.mayWake(owner, t.config.MaxConsecutiveWakes)
	if err := owner.Send(notice, agent.NextStep, wake); err != nil {
		return err
	}
	if now, err := t.jobs.Get(job.ID, owner); err == nil && now.Reported { // read meanwhile
		t.withdrawNotice(owner, job.ID)
	}
	return nil
}

// mayWake counts only the turns that it starts. A busy agent is woken too, in case its turn is just ending.
func (box *mailbox) mayWake(owner agent.Agent, limit int) bool {
	idle := owner.Status() == agent.Idle
	box.Lock()
	defer box.Unlock()
	if box.wakes >= limit {
		return false
	}
	if idle {
		box.wakes++
	}
	return true
}

// withdrawNotice spares the model the notice of an end that it has just seen.
func (t *controller) withdrawNotice(owner agent.Agent, id string) {
	if owner == nil {
		return
	}
	for _, m := range owner.Inbox().NextStep() {
		if m.Source.Plugin == noticeSource && strings.HasPrefix(m.Source.Summary, noticeSummary(id)) {
			_, _ = owner.Inbox().Remove(m.ID) // if it stays, it is merely redundant
		}
	}
}

func (box *mailbox) markHandled(id string) {
	box.Lock()
	defer box.Unlock()
	if box.handled == nil {
		box.handled = map[string]bool{}
	}
	box.handled[id] = true
	if box.change != nil {
		close(box.change)
		box.change = nil
	}
}

// linger holds an unattended run until one more awaited job has been announced.
func (t *controller) linger(ctx context.Context, s agent.Subject) (bool, error) {
	list, box := t.jobs.List(s.Agent), t.owners.Of(s.Agent.Session())
	box.Lock()
	pending := slices.ContainsFunc(list, func(job jobs.Snapshot) bool {
		return job.Awaited && job.OwnerSession != "" && !job.Reported && !box.handled[job.ID]
	})
	if box.change == nil {
		box.change = make(chan struct{})
	}
	change := box.change
	box.Unlock()
	if !pending {
		return s.Agent.Status() == agent.Running, nil // a notice may have just woken it
	}
	select {
	case <-change:
		return true, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}
