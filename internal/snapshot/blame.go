package snapshot

import (
	"math"
	"sort"
	"time"
)

// span is a time in which the agent was at work, and so the changes its own.
type span struct{ from, to int64 }

const endless = math.MaxInt64

// Working says that the agent is at work from now on, or that it no longer is.
func (r *Record) Working(working bool) {
	if !working {
		r.rest(time.Now().UnixNano())
	} else if since := r.restingSince(); since != endless {
		now := time.Now().UnixNano()
		if since != 0 && now-since >= int64(r.Patience()) {
			r.survey(entry{Rested: since, Resumed: now})
		}
		r.spans = append(r.spans, span{now, endless})
	}
}

// restingSince is 0 before any work, and endless during it.
func (r *Record) restingSince() int64 {
	if len(r.spans) == 0 {
		return 0
	}
	return r.spans[len(r.spans)-1].to
}

func (r *Record) rest(at int64) {
	if r.restingSince() == endless {
		r.spans[len(r.spans)-1].to = at
	}
}

// folder is look for a path that others lie in, which may be the root.
func (v view) folder(path string, seen Tree) State {
	state, known := seen[path]
	if !known {
		if path == "" {
			state = v.stat(path)
		} else {
			state = v.look(path, seen)
		}
		seen[path] = state
	}
	return state
}

// Doubt says that someone other than the agent changes a path.
func (r *Record) Doubt(path string) {
	if !r.doubted[path] {
		r.doubted[path] = true
		_ = r.write(entry{Judged: Tree{path: {unsure: true}}.encode()}) // only a kill would miss it
	}
}

// foreign reports whether something last changed during the record, but while the agent was not at work.
func (r *Record) foreign(state State) bool {
	if state.Kind == Absent || state.changed < r.started {
		return false
	}
	i := sort.Search(len(r.spans), func(i int) bool { return r.spans[i].to >= state.changed })
	return i == len(r.spans) || state.changed < r.spans[i].from-state.tick()
}

// writtenByOthers holds for a file that the agent has only moved since, as that leaves the time of its content.
func (r *Record) writtenByOthers(state State) bool {
	state.changed = min(state.changed, state.modified)
	return state.HasContent() && r.foreign(state)
}

// blame marks the states in after that may not be the agent's work. Both trees hold only what was touched.
func (r *Record) blame(before, after Tree) {
	seen := Tree{}
	// displaced says of each content that has left a path whether that is in doubt.
	displaced := map[Sum]bool{}
	for path, state := range after {
		state.unsure = state.unsure || r.doubted[path] || r.foreign(state) || r.writtenByOthers(state) || state.Kind == Absent && r.takenAway(path, seen)
		if old := before[path]; old.HasContent() {
			displaced[old.Sum] = displaced[old.Sum] || state.unsure && !state.HasContent() && state.Kind != Unseen
		}
		after[path] = state
	}
	for path, state := range after {
		if state.Kind == Absent {
			continue
		}
		// Both ends of a move are in doubt or neither, or keeping one would lose the file.
		doubted, fromWithin := displaced[state.Sum]
		moved, byOthers := r.carried(path, seen)
		// Moving a folder leaves the times of its files. One from elsewhere has no other copy, whoever moved it.
		old := moved && state.HasContent() && state.changed < r.started-state.tick()
		if byOthers || old && (doubted || !fromWithin) || doubted && state.HasContent() && state.Size > 0 {
			state.unsure = true
			after[path] = state
		}
	}
}

// takenAway reports whether someone else may have removed a path, or a folder above it.
func (r *Record) takenAway(path string, seen Tree) bool {
	for ; path != ""; path = parent(path) {
		if doubted, judged := r.doubted[path]; judged {
			return doubted
		}
		if folder := r.folder(parent(path), seen); folder.Kind == Folder {
			_, byOthers := r.carried(path, seen)
			return byOthers || r.foreign(folder)
		}
	}
	return true
}

// carried reports whether a folder above path is new in its place, and whether someone else may have put it there.
func (r *Record) carried(path string, seen Tree) (moved, byOthers bool) {
	for path = parent(path); path != "" && r.baseline != nil; path = parent(path) {
		if now := r.folder(path, seen); r.isNew(path, now) {
			moved, byOthers = true, byOthers || r.doubted[path] || r.foreign(now)
		}
	}
	return moved, byOthers
}

func (r *Record) isNew(path string, folder State) bool {
	old := r.baseline.tree.at(path)
	return old.Kind != Unseen && (old.Kind != Folder || old.inode != folder.inode)
}
