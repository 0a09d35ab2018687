package snapshot

import (
	"os"
	"strings"
	"time"
)

// Patience is how long a pause must be for a look at the folders to cost next to nothing beside it.
func (r *Record) Patience() time.Duration {
	patience := 40 * time.Millisecond
	if r.baseline != nil {
		patience += time.Duration(len(r.baseline.tree)) * 10 * time.Microsecond
	}
	return patience
}

// Rested is for a pause that has lasted [Record.Patience]. It tells what the agent deleted from what others may yet.
func (r *Record) Rested() {
	if since := r.restingSince(); since != endless && time.Now().UnixNano()-since >= int64(r.Patience()) {
		r.survey(entry{Rested: since})
	}
}

// survey judges the paths that have come or gone since the last one, and writes that with e.
// Only a folder's time tells when that was, and the next change there erases it.
func (r *Record) survey(e entry) {
	since, seen, stirred, judged := r.surveyed, Tree{}, map[string]bool{}, Tree{}
	r.surveyed = time.Now().UnixNano()
	for _, path := range r.knownFolders() {
		if folder := r.folder(path, seen); folder.Kind == Folder && folder.changed >= since-folder.tick() {
			if stirred[path] = true; r.foreign(folder) {
				r.judgeArrivals(path, seen, judged)
			}
		}
	}
	if len(stirred) > 0 {
		r.judgeDepartures(stirred, seen, judged)
	}
	for path, state := range judged {
		r.doubted[path] = state.unsure
	}
	e.Judged = judged.encode()
	_ = r.write(e) // only a kill would miss it
}

func (r *Record) judgeArrivals(folder string, seen, judged Tree) {
	entries, _ := os.ReadDir(r.abs(folder)) // the walk passes over it too
	for _, entry := range entries {
		path := strings.TrimPrefix(folder+"/"+entry.Name(), "/")
		if now := r.look(path, seen); r.foreign(now) && (now.HasContent() || r.isNew(path, now)) {
			judged[path] = State{unsure: true}
		}
	}
}

func (r *Record) judgeDepartures(stirred map[string]bool, seen, judged Tree) {
	for path, old := range r.baseline.tree {
		if old.Kind == Unseen || !stirred[parent(path)] || r.doubted[path] {
			continue
		}
		if _, known := r.doubted[path]; r.look(path, seen).Kind != Absent {
			delete(r.doubted, path) // it may be back, and go again
		} else if !known {
			folder := r.stat(parent(path)) // anew, as the path may have gone just now
			judged[path] = State{unsure: folder.Kind != Folder || r.foreign(folder)}
		}
	}
}

func (r *Record) knownFolders() []string {
	if r.folders == nil && r.baseline != nil {
		r.folders = []string{""}
		for path, state := range r.baseline.tree {
			if state.Kind == Folder {
				r.folders = append(r.folders, path)
			}
		}
	}
	return r.folders
}
