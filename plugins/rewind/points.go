package rewind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/snapshot"
)

// points folds the log into its turns, without their counts of files.
var points = session.Fold[timeline]{
	Kinds: []string{string(session.TurnStart), string(session.UserMessage), string(session.StepEnd)},
	Apply: func(t *timeline, e *session.Event) {
		if start, ok := session.TurnStart.Of(e); ok {
			t.points, t.opening = append(t.points, undo.Point{Turn: start.Turn, Seq: e.Seq, Time: e.Time}), true
			t.causes = append(t.causes, nil)
		} else if e.Type == string(session.StepEnd) {
			t.opening = false
		} else if t.opening {
			last := len(t.points) - 1
			if m, _ := session.UserMessage.Of(e); m != nil && m.Source.Kind == llm.FromUser {
				t.points[last].Prompt = m
			} else if t.causes[last] == nil {
				t.causes[last] = m
			}
		}
	},
}

type timeline struct {
	points []undo.Point
	// causes holds each turn's first message that is not the user's.
	causes []*llm.Message
	// opening holds during a turn's first step, whose last message from the user is its prompt.
	opening bool
}

func pointsOf(s *session.Session) (all []undo.Point) {
	points.Read(s, func(t *timeline) { all = append([]undo.Point{}, t.points...) })
	return all
}

// titleOf says what began the session's i-th turn.
func titleOf(s *session.Session, i int) (title string) {
	points.Read(s, func(t *timeline) {
		if prompt := t.points[i].Prompt; prompt != nil {
			title = oneLine(llm.TextOf(prompt.Content))
		} else if cause := t.causes[i]; cause != nil {
			title = "(" + oneLine(cmp.Or(cause.Source.Summary, llm.TextOf(cause.Content))) + ")"
		}
	})
	return cmp.Or(title, "(no prompt)")
}

func pointAt(s *session.Session, turn int) (undo.Point, error) {
	all := pointsOf(s)
	if len(all) == 0 {
		return undo.Point{}, errors.New("this session has no turns yet")
	}
	if i := slices.IndexFunc(all, func(p undo.Point) bool { return p.Turn == turn }); i >= 0 {
		return all[i], nil
	}
	return undo.Point{}, fmt.Errorf("this session has no turn %d; its last is %d", turn, all[len(all)-1].Turn)
}

func (u *service) Points(ctx context.Context, s *session.Session) ([]undo.Point, error) {
	w := u.workspace(s.Header().Cwd)
	byTurn := map[int][]snapshot.Changes{}
	for e := range s.Since(0, string(recorded)) {
		if m, _ := recorded.Of(e); m.Turn != 0 {
			changes, err := u.read(ctx, w, s, e)
			if err != nil {
				return nil, err
			}
			byTurn[m.Turn] = append(byTurn[m.Turn], changes)
		}
	}
	all := pointsOf(s)
	for i := range all {
		all[i].Files = len(changedFiles(snapshot.Net(byTurn[all[i].Turn])))
	}
	return all, nil
}

// read returns the changes of the record that an event names, which may be open, or gone.
func (u *service) read(ctx context.Context, w *snapshot.Workspace, s *session.Session, e *session.Event) (snapshot.Changes, error) {
	m, _ := recorded.Of(e)
	f := u.followers.Of(s)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.record != nil && f.record.ID().String() == m.Record {
		return f.record.Peek(ctx)
	}
	return readRecord(ctx, w, s.Log(), e)
}

// records reads those that are named from seq on and wanted, oldest first.
func (u *service) records(
	ctx context.Context, w *snapshot.Workspace, s *session.Session, seq int, wanted func(mention) bool,
) (all []snapshot.Changes, err error) {
	for e := range s.Since(seq, string(recorded)) {
		if m, ok := recorded.Of(e); ok && wanted(m) {
			changes, err := u.read(ctx, w, s, e)
			if err != nil {
				return nil, err
			}
			all = append(all, changes)
		}
	}
	return all, nil
}

func (u *service) Changes(ctx context.Context, s *session.Session, turn int) (undo.Diff, error) {
	if turn != 0 {
		if _, err := pointAt(s, turn); err != nil {
			return undo.Diff{}, err
		}
	}
	w := u.workspace(s.Header().Cwd)
	records, err := u.records(ctx, w, s, 0, func(m mention) bool { return turn == 0 || m.Turn == turn })
	if err != nil {
		return undo.Diff{}, err
	}
	return diffOf(ctx, w, snapshot.Net(append(records, gaps(s.Log(), 0, turn))))
}

func (u *service) Before(ctx context.Context, h *session.History, dir string) ([]string, error) {
	w := u.workspace(h.Header().Cwd)
	if _, inside := realfile.Below(resolved(dir), w.Root); inside {
		return nil, fmt.Errorf("%s holds the session's own folder, and is no copy of it", dir)
	}
	var records []snapshot.Changes
	for e := range h.Log().Since(0, string(recorded)) {
		changes, err := readRecord(ctx, w, h.Log(), e)
		if err != nil {
			return nil, err
		}
		records = append(records, changes)
	}
	return w.UndoIn(ctx, resolved(dir), append(records, gaps(h.Log(), 0, 0)))
}

// lastRewind returns the rewind that the session can take back, if any, and the records of the
// unfinished ones that a new one would complete. Of such a rewind, only the record is known.
func lastRewind(s *session.Session) (last *undo.Rewind, attempts []string) {
	for e := range s.Since(0, string(recorded), string(undo.Rewound), string(session.TurnStart)) {
		m, _ := recorded.Of(e)
		rewind, finished := undo.Rewound.Of(e)
		switch {
		case finished && (rewind.From == s.ID() || rewind.To == s.ID()):
			last = &rewind
		case finished:
			last = nil
		case m.Redo && last != nil:
			last.Attempts = append(last.Attempts, m.Record)
		case m.Rewind:
			last = &undo.Rewind{From: s.ID(), To: s.ID(), Record: m.Record, Attempts: slices.Clone(attempts)}
		}
		if m.Rewind {
			attempts = append(attempts, m.Record)
		} else {
			attempts = nil
		}
	}
	return last, attempts
}

func (u *service) CanRedo(s *session.Session) bool {
	last, _ := lastRewind(s)
	return last != nil
}
