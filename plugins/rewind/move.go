package rewind

import (
	"context"
	"errors"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/snapshot"
)

// destination is the other session of a rewind: a live one, or a history and its writer. Nil is none.
type destination struct {
	live    *session.Session
	history *session.History
	writer  session.Writer
}

func (u *service) destination(ctx context.Context, r *rewind) (_ *destination, err error) {
	if r.To == r.From {
		return nil, nil
	}
	store, ok := session.Persistence.Lookup(u.c)
	if !ok {
		return nil, errors.New("only files can be rewound, as no plugin provides sessionPersistence")
	}
	d := &destination{}
	if !r.Redo {
		if d.history, err = forkBefore(r.session, r.point.Seq, r.To); err == nil {
			d.writer, err = store.Create(d.history.Header())
		}
		return d, err
	}
	if sessions, ok := session.Service.Lookup(u.c); ok {
		d.live = sessions.Get(r.To)
	}
	if d.live == nil {
		if d.history, d.writer, err = store.Open(ctx, r.To); err == nil {
			d.history.Repair()
		}
	}
	return d, err
}

// forkBefore also leaves out the queueing of the turn's prompt.
func forkBefore(s *session.Session, seq int, id string) (*session.History, error) {
	log, boundary := s.Log(), seq-1
	for boundary >= 0 && log.At(boundary).Type == string(agent.Spliced) {
		boundary--
	}
	if boundary >= 0 {
		return log.Fork(s.Header(), &boundary, id)
	}
	return session.Log{}.Fork(s.Header(), nil, id)
}

func (d *destination) release() {
	if d != nil && d.writer != nil {
		_ = d.writer.Close() // what it wrote is synced
	}
}

func (d *destination) log() session.Log {
	if d.live != nil {
		return d.live.Log()
	}
	return d.history.Log()
}

// add stores events, of which only the type and data count.
func (d *destination) add(events []*session.Event) error {
	if d.live != nil {
		for _, e := range events {
			if _, err := d.live.Append(e.Type, e.Data, session.Placement{}); err != nil {
				return err
			}
		}
		return d.live.Commit(session.Synced)
	}
	if err := driver.Extend(d.history, events); err != nil {
		return err
	}
	return d.writer.Write(d.history.Log(), session.Synced)
}

func event[T any](kind session.Kind[T], data T) *session.Event {
	return &session.Event{Type: string(kind), Data: jsonx.Must(data)}
}

// log records the rewind in both sessions, and tells the model where the files no longer match the conversation.
func (r *rewind) log(a agent.Agent, d *destination, outcome undo.Outcome) error {
	var err error
	if d == nil {
		err = tellOfFiles(a, outcome.Restored)
	} else if err = d.add(r.handover(d.log(), a.Model())); err == nil {
		err = r.stopBackground(a)
	}
	if err != nil {
		return err
	}
	if _, err := undo.Rewound.Append(r.session, r.Rewind); err != nil {
		return err
	}
	return r.session.Commit(session.Synced)
}

func tellOfFiles(a agent.Agent, restored []string) error {
	if len(restored) == 0 {
		return nil
	}
	text := "The user has returned these files to an earlier state, so read them again before you rely on them: "
	return a.Inject(llm.Notice("undo", "Files were rewound", text+snapshot.Some(restored)))
}

// handover is what the other session, with this log, needs of the one that is left.
func (r *rewind) handover(other session.Log, model llm.Selection) (events []*session.Event) {
	if !r.Redo {
		events = append(events, event(session.EndSeed, struct{}{}))
	}
	events = append(events, driver.PresentRights(r.session.Log(), other)...)
	events = append(events, event(driver.ModelSelected, model))
	if e := r.session.Latest(string(title.Changed)); e != nil && !r.Redo && e.Seq >= other.Len() {
		if named, _ := title.Changed.Of(e); !slices.ContainsFunc(named.MessageSeqs, func(seq int) bool { return seq >= other.Len() }) {
			events = append(events, e)
		}
	}
	carried := r.carry(other)
	events = append(events, carried...)
	var notices []*llm.Message
	if !r.Redo {
		notices = r.backgroundNotices(other)
	}
	if len(carried) > 0 && r.Scope == undo.Conversation {
		notices = append(notices, llm.Notice("undo", "Files were kept",
			"The user took back some turns but kept the files as those turns left them. Read a file again before you rely on it."))
	}
	if len(notices) > 0 {
		events = append(events, event(agent.Spliced, agent.Splice{Target: agent.NextStep, Inserted: notices}))
	}
	return append(events, event(undo.Rewound, r.Rewind))
}

// carry names the changes that the other log lacks, as a later rewind to an earlier turn has to take them back too.
func (r *rewind) carry(other session.Log) (events []*session.Event) {
	known := map[string]bool{}
	for e := range other.Since(0, string(recorded)) {
		m, _ := recorded.Of(e)
		known[m.Record] = true
	}
	for e := range r.session.Since(0, string(recorded)) {
		if m, _ := recorded.Of(e); !known[m.Record] {
			events = append(events, event(recorded, mention{Record: m.Record}))
		}
	}
	noted := gaps(other, 0, 0).Notes
	for _, note := range gaps(r.session.Log(), 0, 0).Notes {
		if !slices.Contains(noted, note) {
			events = append(events, event(missed, gap{Note: note}))
		}
	}
	return events
}
