package rewind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/core/terminal"
)

const backgroundSummary = "Background work has ended"

// work belongs to an agent, and so cannot follow the conversation to another session.
type work struct {
	name string
	// began is 0 if it is not known.
	began int64
	// stop is nil for a subagent, which rests with its parent's session.
	stop func() error
}

func named(kind, id, label string) string {
	if label = oneLine(label); label == "" {
		return kind + " " + id
	}
	return fmt.Sprintf("%s %s (%s)", kind, id, label)
}

func (u *service) background(ctx context.Context, a agent.Agent) (all []work) {
	const reason = "the conversation was rewound"
	if service, ok := jobs.Service.Lookup(u.c); ok {
		for _, job := range service.List(a) {
			if job.OwnerSession != "" && !job.Status.Ended() {
				stop := func() error { _, err := service.Kill(job.ID, a, reason); return err }
				all = append(all, work{named("job", job.ID, job.Label), job.StartedAt, stop})
			}
		}
	}
	if service, ok := terminal.Service.Lookup(u.c); ok {
		for _, t := range service.List(a) {
			stop := func() error { _, err := service.Kill(ctx, a, t.SessionID, reason); return err }
			all = append(all, work{named("terminal", t.SessionID, t.Name), 0, stop})
		}
	}
	return append(all, u.children(ctx, a)...)
}

// children lists the subagents that could be sent more work. A store that cannot be listed has none to offer.
func (u *service) children(ctx context.Context, a agent.Agent) (all []work) {
	service, ok := subagent.Service.Lookup(u.c)
	if !ok {
		return nil
	}
	children, _ := service.ListChildren(ctx, a.ID())
	if children = slices.DeleteFunc(children, func(e subagent.Entry) bool { return e.Mode != subagent.Continuable }); len(children) == 0 {
		return nil
	}
	headers, _ := session.Headers(ctx, u.c)
	created := map[string]int64{}
	for _, header := range headers {
		created[header.ID] = header.CreatedAt
	}
	for _, child := range children {
		all = append(all, work{name: named("subagent", child.ID, child.Label), began: created[child.ID]})
	}
	return all
}

func (w work) stops() bool { return w.stop != nil }

func names(all []work, chosen func(work) bool) string {
	var list []string
	for _, w := range all {
		if chosen(w) {
			list = append(list, w.name)
		}
	}
	return strings.Join(list, ", ")
}

func goneNotice(names string) *llm.Message {
	return llm.Notice("undo", backgroundSummary, "The user rewound the conversation, so these are gone; start again any that you still need: "+names)
}

// backgroundNotices tell a fork's model of the work that it remembers, and that this rewind or an earlier one has ended.
func (r *rewind) backgroundNotices(fork session.Log) (notices []*llm.Message) {
	lastTurn := -1
	for e := range fork.Since(0, string(session.TurnStart)) {
		lastTurn = e.Seq
	}
	if lastTurn < 0 {
		return nil
	}
	// A fork inherits no waiting message.
	for e := range r.session.Since(lastTurn, string(agent.Spliced)) {
		splice, _ := agent.Spliced.Of(e)
		for _, m := range splice.Inserted {
			if m.Source.Summary == backgroundSummary && !slices.ContainsFunc(notices, func(n *llm.Message) bool { return n.ID == m.ID }) {
				notices = append(notices, m)
			}
		}
	}
	if remembered := names(r.background, func(w work) bool { return w.began <= r.point.Time }); remembered != "" {
		notices = append(notices, goneNotice(remembered))
	}
	return notices
}

// stopBackground also tells the session that is left, as the rewind may be taken back.
func (r *rewind) stopBackground(a agent.Agent) error {
	stopped := names(r.background, work.stops)
	if stopped == "" {
		return nil
	}
	for _, w := range r.background {
		if w.stops() {
			_ = w.stop() // what outlasts this ends with its agent
		}
	}
	return a.Inject(goneNotice(stopped))
}
