package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Record follows the changes of one stretch of work. It is for one goroutine at a time.
type Record struct {
	view
	*journal
	id      ID
	started int64
	// before holds the announced paths as they first were. It goes before the baseline.
	before   Tree
	baseline *listing
	notes    []string
	spans    []span
	// doubted is true for the paths that others have changed, and false for those that the agent is known to have removed.
	doubted map[string]bool
	// folders are those of the baseline, and surveyed is when they were last looked at.
	folders   []string
	surveyed  int64
	recovered bool
}

// Begin starts a record.
func (w *Workspace) Begin() (*Record, error) {
	r := &Record{view: w.view(), id: newID(), started: time.Now().UnixNano(), before: Tree{}, doubted: map[string]bool{}}
	var err error
	if r.journal, err = w.openJournal(r.id, r.id); err != nil {
		return nil, err
	}
	if err := r.write(entry{Started: r.started}); err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

// ID names the record for [Workspace.Read].
func (r *Record) ID() ID { return r.id }

// Stored is the size of the content that the record has added to the store.
func (r *Record) Stored() int64 { return r.size }

// Note adds a remark on what the record misses.
func (r *Record) Note(text string) {
	const maxNotes = 20
	if len(r.notes) < maxNotes && !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
		_ = r.write(entry{Notes: []string{text}}) // the last line repeats it
	}
}

// Touch keeps a file that is about to change, whether or not it is ignored.
func (r *Record) Touch(path string) (err error) {
	seen := Tree{}
	state := r.look(path, seen)
	first, known := r.earliest(path)
	if known && r.foreign(state) {
		r.Doubt(path)
	}
	if _, announced := r.before[path]; announced {
		return nil
	}
	switch {
	case known:
		state = first
	case state.Kind == Unseen:
		r.Note(path + " is hidden or part of a repository's own files, so no copy of it was made.")
		return nil
	case r.wants(state):
		if state, err = r.copy(path, state, r.pack); err != nil {
			return err
		}
	}
	added := Tree{path: state}
	for folder, above := range seen {
		if first, _ := r.earliest(folder); above.Kind == Absent && (first.Kind == Absent || first.Kind == Unseen) {
			added[folder] = above
		}
	}
	maps.Copy(r.before, added)
	if err = r.write(entry{Before: added.encode()}); err == nil && state.HasContent() && !state.kept() && state.Size > r.MaxFileBytes {
		return ErrTooLarge
	}
	return err
}

// ErrTooLarge says that a file's change is followed, but that it has no copy, by [Limits.MaxFileBytes].
var ErrTooLarge = errors.New("it is larger than the maxFileBytes of the row undo")

// earliest returns the first state of a path that the record knows and can restore.
func (r *Record) earliest(path string) (State, bool) {
	state, known := r.before[path]
	if !known && r.baseline != nil {
		state = r.baseline.tree.at(path)
		known = state.Kind != Unseen && !r.wants(state)
	}
	return state, known
}

// Watch takes the baseline against which changes that nobody announces are found.
func (r *Record) Watch(ctx context.Context) error {
	for _, state := range r.before {
		r.reuse(state)
	}
	baseline, err := r.view.baseline(ctx, r.pack)
	if err != nil {
		return err
	}
	r.baseline, r.surveyed = baseline, r.started
	return r.write(entry{Baseline: &baseline.stored})
}

// Peek returns the changes so far.
func (r *Record) Peek(ctx context.Context) (Changes, error) {
	changes, _, err := r.compare(ctx, nil)
	return changes, err
}

// Close finishes the record. If it fails, [Workspace.Read] tries again.
func (r *Record) Close(ctx context.Context) (_ Changes, err error) {
	defer func() { err = errors.Join(err, r.close()) }()
	changes, delta, err := r.compare(ctx, r.pack)
	if err != nil {
		return changes, err
	}
	if err := r.finish(r.journal, changes); err != nil || len(delta) == 0 || r.recovered {
		return changes, err
	}
	return changes, r.advance(r.baseline, delta, r.pack)
}

// compare finds the changes and stores their content in p. Delta brings the baseline up to date.
func (r *Record) compare(ctx context.Context, p *pack) (_ Changes, delta Tree, err error) {
	r.view = r.Workspace.view()
	before := maps.Clone(r.before)
	var vanished []string
	if r.baseline != nil {
		if delta, err = r.scan(ctx, r.baseline.tree); ctx.Err() != nil {
			return Changes{}, nil, ctx.Err()
		} else if err != nil {
			r.Note("What commands changed is not known: " + err.Error() + ".")
			delta = nil
		}
		vanished = r.suspect(before, delta)
	}
	// Looking again tells a file that is gone from one that is ignored now.
	after := r.lookAll(slices.Collect(maps.Keys(before)))
	for _, state := range before {
		p.reuse(state)
	}
	if err := r.fill(ctx, after, p, r.MaxCopyBytes); err != nil {
		return Changes{}, nil, err
	}
	for path, state := range after {
		if delta[path].HasContent() && state.HasContent() {
			delta[path] = state
		}
		// An old file in a new place may be the ignored one that is gone, and its only copy.
		state.unsure = len(vanished) > 0 && state.HasContent() && state.modified < r.started
		after[path] = state
	}
	r.blame(before, after)
	for path, state := range after {
		if state.Kind == Unseen || state.Same(before[path]) {
			delete(after, path)
			delete(before, path)
		}
	}
	notes := slices.Clone(r.notes)
	if len(vanished) > 0 {
		notes = append(notes, "Ignored, and so not brought back: "+Some(vanished)+".")
	}
	if err := r.reclaim(ctx, before, r.pack); err != nil {
		notes = append(notes, err.Error())
	}
	return Changes{before, after, notes}, delta, nil
}

// suspect adds to before the paths in delta whose earlier state is known, and returns the unseen ones that are gone.
func (r *Record) suspect(before, delta Tree) (vanished []string) {
	seen := Tree{}
	for path, now := range delta {
		_, announced := before[path]
		switch old := r.baseline.tree.at(path); {
		case announced || old.Kind == Absent && now.Kind == Unseen:
		case old.Kind != Unseen:
			before[path] = old
		case now.Kind == Absent && r.look(path, seen).Kind == Absent:
			vanished = append(vanished, path)
		}
	}
	return vanished
}

// Some names the first few paths.
func Some(paths []string) string {
	const most = 20
	paths = slices.Sorted(slices.Values(paths))
	text := strings.Join(paths[:min(len(paths), most)], ", ")
	if len(paths) > most {
		text += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return text
}
