package snapshot

import (
	"context"
	"errors"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dsh/dsh/internal/realfile"
)

// Plan is what it takes to undo some records.
type Plan struct {
	// Changes lead from the present states to the earlier ones.
	Changes
	// Conflicts are the paths whose present state is not the agent's work alone, or could not be brought back.
	Conflicts []string
}

// Net joins records, oldest first, into one.
func Net(records []Changes) Changes {
	net := Changes{Before: Tree{}, After: Tree{}}
	for _, record := range records {
		for path, state := range record.Before {
			if _, ok := net.Before[path]; !ok {
				net.Before[path] = state
			}
		}
		maps.Copy(net.After, record.After)
		for _, note := range record.Notes {
			if !slices.Contains(net.Notes, note) {
				net.Notes = append(net.Notes, note)
			}
		}
	}
	return net
}

// Plan works out how to undo records, given oldest first.
func (w *Workspace) Plan(ctx context.Context, records []Changes) (Plan, error) {
	net := Net(records)
	plan := Plan{Changes: Changes{Before: w.Look(slices.Collect(maps.Keys(net.Before))), After: net.Before, Notes: net.Notes}}
	if err := w.Hash(ctx, plan.Before); err != nil {
		return plan, err
	}
	isOwn := ownStates(net.Before, records)
	var lost, folders, gone []string
	for path, now := range plan.Before {
		switch earlier := plan.After[path]; {
		case now.Same(earlier):
			plan.drop(path)
		case now.Kind == Unseen || earlier.HasContent() && earlier.pack == 0:
			lost = append(lost, path)
			plan.drop(path)
		case now.Kind == Absent && earlier.HasContent() && net.After[path].Kind == Absent && net.After[path].unsure:
			gone = append(gone, path)
		case now.HasContent() && !now.summed(), (now.HasContent() || earlier.HasContent()) && !isOwn(path, now):
			plan.Conflicts = append(plan.Conflicts, path)
		case !isOwn(path, now):
			folders = append(folders, path)
		}
	}
	plan.Conflicts = append(plan.Conflicts, plan.movedToConflicts(gone)...)
	// What lies in a folder speaks for it.
	holding := foldersOf(maps.Keys(plan.After))
	plan.Conflicts = append(plan.Conflicts, slices.DeleteFunc(folders, func(path string) bool { return holding[path] })...)
	if len(lost) > 0 {
		plan.Notes = append(plan.Notes, "Too large or out of reach, and so not brought back: "+Some(lost)+".")
	}
	slices.Sort(plan.Conflicts)
	return plan, nil
}

// movedToConflicts returns those of the deleted files whose content a conflict holds. The
// others come back unasked: each may be half of a move whose other half the plan removes.
func (p Plan) movedToConflicts(deleted []string) []string {
	held := map[Sum]bool{}
	for _, path := range p.Conflicts {
		if now := p.Before[path]; now.HasContent() && now.summed() {
			held[now.Sum] = true
		}
	}
	return slices.DeleteFunc(deleted, func(path string) bool { return !held[p.After[path].Sum] })
}

// ownStates tells the agent's states of a path from the user's. A state is the
// agent's if its changes alone lead there from the first, and the user never did.
func ownStates(first Tree, records []Changes) func(path string, state State) bool {
	own, foreign := make(map[string][]State, len(first)), map[string][]State{}
	isOwn := func(path string, state State) bool {
		return state.Same(first[path]) || slices.ContainsFunc(own[path], state.Same)
	}
	for _, record := range records {
		for path, after := range record.After {
			if before := record.Before[path]; !isOwn(path, before) {
				foreign[path] = append(foreign[path], before)
			} else if !after.unsure && !slices.ContainsFunc(foreign[path], after.Same) {
				own[path] = append(own[path], after)
			}
		}
	}
	return isOwn
}

func foldersOf(paths iter.Seq[string]) map[string]bool {
	folders := map[string]bool{}
	for path := range paths {
		for path = parent(path); path != "" && !folders[path]; path = parent(path) {
			folders[path] = true
		}
	}
	return folders
}

// Keep leaves out the conflicts, and the folders that would be made or removed only for them.
func (p Plan) Keep() {
	for _, path := range p.Conflicts {
		p.drop(path)
	}
	around, needed := foldersOf(slices.Values(p.Conflicts)), map[string]bool{}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(p.After))) {
		now, earlier := p.Before[path].Kind, p.After[path].Kind
		if around[path] && !needed[path] && (now == Folder && earlier == Absent || now == Absent && earlier == Folder) {
			p.drop(path)
		} else {
			needed[parent(path)] = true
		}
	}
}

func (c Changes) drop(path string) {
	delete(c.Before, path)
	delete(c.After, path)
}

// Restore carries out a plan as a record of its own, and returns what it did. It
// calls announce once all that it will overwrite is safe on disk. A path that has
// changed since the plan is left, with a note. So is one that the system refuses,
// but then the error is [ErrUnfinished].
func (w *Workspace) Restore(ctx context.Context, plan Plan, announce func(ID) error) (Changes, error) {
	id, v := newID(), w.view()
	j, err := w.openJournal(id, id)
	if err != nil {
		return Changes{}, err
	}
	intent := Changes{Before: maps.Clone(plan.Before), After: plan.After}
	err = w.fill(ctx, intent.Before, j.pack, w.MaxCopyBytes)
	if err == nil {
		err = errors.Join(j.write(entry{Before: intent.Before.encode(), After: intent.After.encode()}), j.file.Sync(), j.log.Sync())
	}
	if err == nil {
		err = announce(id)
	}
	if err != nil {
		return Changes{}, errors.Join(err, j.close())
	}
	r := &restorer{view: v, id: id, planned: plan.Before, Changes: intent}
	notes := r.run()
	done, err := v.settle(context.WithoutCancel(ctx), j, id, intent)
	if done.Notes = notes; err == nil && r.refused {
		err = ErrUnfinished
	}
	return done, err
}

// ErrUnfinished says that a restore left paths for a cause that can be mended, such as a full disk.
var ErrUnfinished = errors.New("not all files could be rewound")

// UndoIn undoes records in a copy of the workspace, whatever it holds, and keeps no record of that.
func (w *Workspace) UndoIn(ctx context.Context, root string, records []Changes) (notes []string, err error) {
	copied := &Workspace{Limits: w.Limits, Root: root, Store: w.Store, Hidden: func() []string { return nil }, original: w.Root}
	plan, err := copied.Plan(ctx, records)
	if err != nil {
		return nil, err
	}
	r := &restorer{view: copied.view(), id: newID(), planned: plan.Before, Changes: plan.Changes}
	return append(plan.Notes, r.run()...), nil
}

// settle finishes the record of a restore with as much of its intent as came about.
func (v view) settle(ctx context.Context, j *journal, id ID, intent Changes) (_ Changes, err error) {
	defer func() { err = errors.Join(err, j.close()) }()
	now := v.lookAll(slices.Collect(maps.Keys(intent.After)))
	if err := v.Hash(ctx, now); err != nil {
		return Changes{}, err
	}
	done, swept := Changes{Before: Tree{}, After: Tree{}}, map[string]bool{}
	for path, wanted := range intent.After {
		if folder := parent(path); wanted.HasContent() && !swept[folder] {
			swept[folder] = true
			_ = v.in(path, func(folder *os.Root, _ string) error { return folder.Remove(realfile.DraftName(uint64(id))) })
		}
		before, state := intent.Before[path], now[path]
		halfway := (before.Kind == Folder || wanted.Kind == Folder) && (state.Kind == Absent || state.Kind == Folder)
		if state.Same(wanted) {
			state, state.unsure = wanted, false
		} else if !halfway || state.Same(before) {
			continue
		}
		done.Before[path], done.After[path] = before, state
	}
	return done, v.finish(j, done)
}

func (w *Workspace) in(path string, work func(folder *os.Root, name string) error) error {
	return realfile.In(filepath.Clean(w.abs(path)), work)
}
