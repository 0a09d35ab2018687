package rewind

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/snapshot"
)

// recorded is logged before the first change that a record holds.
const recorded session.Kind[mention] = "undo/recorded"

// mention names a record. It has no turn if it is a rewind's, or was carried over from turns that were rewound.
type mention struct {
	Record string `json:"record"`
	Turn   int    `json:"turn,omitzero"`
	Rewind bool   `json:"rewind,omitzero"`
	// Redo says that the rewind takes back another.
	Redo bool `json:"redo,omitzero"`
}

// follower records the changes of a top-level session and its subagents.
type follower struct {
	mu     sync.Mutex
	record *snapshot.Record
	// turn is the start of the turn that the record belongs to.
	turn  *session.Event
	calls []*activity
	// pause fires when the agent has not been at work for a while.
	pause   *time.Timer
	watched bool
	// ending closes the record when the last call returns.
	ending bool
	// checked says that an earlier process has left no record unfinished.
	checked bool
	// unwatchable says why commands are not followed in this workspace.
	unwatchable string
}

// open reports whether the follower has a record, beginning one if need be.
func (u *service) open(ctx context.Context, s *session.Session, f *follower) bool {
	if f.record != nil {
		return true
	}
	w := u.workspace(s.Header().Cwd)
	if last := s.Latest(string(recorded)); last != nil && !f.checked {
		_, _ = readRecord(ctx, w, s.Log(), last) // this finishes it, before new changes can be taken for its own
	}
	record, err := w.Begin()
	if err != nil {
		u.miss(s, err)
		return false
	}
	f.record, f.turn, f.checked = record, s.Latest(string(session.TurnStart)), true
	u.recording.Store(f, nil)
	start, _ := session.TurnStart.Of(f.turn)
	u.warn(announce(s, mention{Record: record.ID().String(), Turn: start.Turn}, session.Written))
	return true
}

func announce(s *session.Session, m mention, durability session.Durability) error {
	if _, err := recorded.Append(s, m); err != nil {
		return err
	}
	return s.Commit(durability)
}

func (u *service) watch(ctx context.Context, s *session.Session, f *follower) {
	if home, err := os.UserHomeDir(); err == nil {
		if _, inside := f.record.Rel(resolved(home)); inside {
			f.unwatchable = "the workspace holds your whole home"
		}
	}
	why := f.unwatchable
	if why == "" {
		switch err := f.record.Watch(ctx); {
		case err == nil:
		case ctx.Err() != nil:
			return
		case errors.Is(err, snapshot.ErrTooMany):
			f.unwatchable, why = err.Error(), err.Error()
		default:
			u.miss(s, err)
		}
	}
	if f.watched = true; why != "" {
		f.record.Note("What commands changed is not known: " + why + ".")
	}
}

func (u *service) beforeChange(ctx context.Context, change machine.FileChange) error {
	if change.Actor == nil || change.Actor.Agent == nil {
		return nil
	}
	s := agent.Eldest(change.Actor.Agent).Session()
	f := u.followers.Of(s)
	u.tellOthers(f, change.Target.Key)
	defer s.Hush()()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !u.open(ctx, s, f) {
		return nil
	}
	for _, a := range f.calls {
		a.begun = a.begun || a.call == change.Actor
	}
	f.record.Working(true)
	if path, inside := f.record.Rel(change.Target.Key); !inside {
		f.record.Note(change.Target.Key + " is outside the workspace, so no copy of it was made.")
	} else if err := f.record.Touch(path); errors.Is(err, snapshot.ErrTooLarge) {
		u.c.Log().Warn("the change to " + path + " cannot be rewound: " + err.Error())
	} else if err != nil {
		u.miss(s, err)
	}
	return nil
}

// tellOthers keeps the other sessions that are recording from taking these changes for their own.
func (u *service) tellOthers(own *follower, paths ...string) {
	for key := range u.recording.Range {
		if f := key.(*follower); f != own {
			f.doubt(paths)
		}
	}
}

func (f *follower) doubt(paths []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.record == nil {
		return
	}
	for _, path := range paths {
		if rel, inside := f.record.Rel(path); inside {
			f.record.Doubt(rel)
		}
	}
}

// onEvent closes a record with its turn, or with that of a subagent that has worked on after it.
func (u *service) onEvent(appended session.Appendix) {
	if appended.Event.Type != string(session.TurnEnd) {
		return
	}
	s := appended.Session
	if agents, ok := agent.Service.Lookup(u.c); ok {
		if a := agents.Get(s.ID()); a != nil {
			s = agent.Eldest(a).Session()
		}
	}
	f := u.followers.Of(s)
	f.mu.Lock()
	defer f.mu.Unlock()
	end := s.Latest(string(session.TurnEnd))
	if f.turn != nil && (end == nil || end.Seq < f.turn.Seq) {
		return
	}
	f.ending = f.record != nil
	// A job may never end, and the user works beside it.
	u.release(f, func(a *activity) bool { return a.call.InBackground() })
}

// close needs the follower's lock.
func (u *service) close(f *follower) {
	if f.record == nil {
		return
	}
	_, err := f.record.Close(context.Background())
	u.warn(err)
	u.sweep(f.record.Stored())
	f.record, f.watched, f.ending, f.checked = nil, false, false, err == nil
	u.recording.Delete(f)
}

func (u *service) closeAll() {
	for key := range u.recording.Range {
		f := key.(*follower)
		f.mu.Lock()
		u.close(f)
		f.mu.Unlock()
	}
}

// readRecord reads the record that an event names. Should it be unfinished, the agent's work ended with its turn's last event.
func readRecord(ctx context.Context, w *snapshot.Workspace, log session.Log, e *session.Event) (snapshot.Changes, error) {
	m, _ := recorded.Of(e)
	until := e.Time
	for end := range log.Since(e.Seq, string(session.TurnEnd), string(session.TurnStart)) {
		if end.Type == string(session.TurnEnd) {
			until = end.Time
		}
		break
	}
	changes, err := w.Read(ctx, snapshot.ParseID(m.Record), time.UnixMilli(until+1))
	if !errors.Is(err, fs.ErrNotExist) {
		return changes, err
	}
	what := "an earlier rewind"
	if m.Turn != 0 {
		what = fmt.Sprint("turn ", m.Turn)
	}
	return snapshot.Changes{Notes: []string{"The changes of " + what + " are no longer kept."}}, nil
}
