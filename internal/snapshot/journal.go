package snapshot

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonx"
)

// maxJournalBytes leaves room for a turn that changes millions of files.
const maxJournalBytes = 1 << 30

// Changes is what a finished record holds: the paths that changed, before and after.
type Changes struct {
	Before, After Tree
	// Notes say what it could not follow.
	Notes []string
}

// entry is a line of a record's journal. Trees are encoded.
type entry struct {
	Started  int64          `json:"started,omitzero"`
	Baseline *storedListing `json:"baseline,omitzero"`
	Before   []byte         `json:"before,omitzero"`
	// After is what a restore intends, until the record is done.
	After []byte   `json:"after,omitzero"`
	Notes []string `json:"notes,omitzero"`
	// Rested and Resumed bound a long pause in the agent's work.
	Rested  int64 `json:"rested,omitzero"`
	Resumed int64 `json:"resumed,omitzero"`
	// Judged holds paths, each unsure if someone else has changed it.
	Judged []byte `json:"judged,omitzero"`
	// Done says that this line stands for all before it.
	Done bool `json:"done,omitzero"`
}

// journal is a record's two files, open for writing. While it is, the store keeps this workspace's files.
type journal struct {
	*pack
	log  *os.File
	lock *flock.Flock
}

func (w *Workspace) logPath(id ID) string { return filepath.Join(w.dir(), id.String()+".log") }

const lockName = "lock"

// openJournal appends to the log of a record, and stores content in a new pack.
func (w *Workspace) openJournal(record, pack ID) (_ *journal, err error) {
	if err := os.MkdirAll(w.dir(), 0o700); err != nil {
		return nil, err
	}
	j := &journal{lock: flock.New(filepath.Join(w.dir(), lockName))}
	if err := j.lock.RLock(); err != nil {
		return nil, err
	}
	if j.pack, err = w.newPack(pack); err == nil {
		j.log, err = os.OpenFile(w.logPath(record), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, j.lock.Close(), j.file.Close())
	}
	return j, nil
}

// write begins with the line break, which ends a line that a kill has torn.
func (j *journal) write(e entry) error {
	_, err := j.log.Write(append([]byte{'\n'}, jsonx.Must(e)...))
	return err
}

func (j *journal) close() error { return errors.Join(j.file.Close(), j.log.Close(), j.lock.Close()) }

// finish marks the record done, and the packs that it needs as used.
func (w *Workspace) finish(j *journal, changes Changes) error {
	now, used := time.Now(), map[ID]bool{0: true}
	for _, tree := range []Tree{changes.Before, changes.After} {
		for _, state := range tree {
			if !used[state.pack] {
				used[state.pack] = true
				_ = os.Chtimes(w.packPath(state.pack), now, now) // one that is gone is reported when it is needed
			}
		}
	}
	return j.write(entry{Before: changes.Before.encode(), After: changes.After.encode(), Notes: changes.Notes, Done: true})
}

// Read returns the changes of a record that nobody is writing. If a kill left it
// unfinished it is finished now, and files that changed after until are in doubt.
func (w *Workspace) Read(ctx context.Context, id ID, until time.Time) (Changes, error) {
	text, err := bounded.File(w.logPath(id), maxJournalBytes)
	if err != nil {
		return Changes{}, err
	}
	r := &Record{view: view{Workspace: w}, id: id, before: Tree{}, doubted: map[string]bool{}}
	var last entry
	var baseline *storedListing
	for line := range bytes.Lines(text) {
		var e entry
		if jsonx.Unmarshal(line, &e) != nil {
			continue
		}
		if last = e; e.Done {
			r.before, r.notes = Tree{}, nil
		}
		if r.replay(e); e.Baseline != nil {
			baseline = e.Baseline
		}
	}
	after, _ := decodeTree(last.After)
	if last.Done {
		return Changes{r.before, after, r.notes}, nil
	}
	if r.journal, err = w.openJournal(id, newID()); err != nil {
		return Changes{}, err
	}
	if after != nil {
		return w.view().settle(ctx, r.journal, id, Changes{Before: r.before, After: after})
	}
	if baseline != nil {
		if r.baseline, err = w.load(*baseline); err != nil {
			r.Note("What commands changed is not known: " + err.Error() + ".")
		}
	}
	r.rest(until.UnixNano())
	r.recovered = true
	return r.Close(ctx)
}

func (r *Record) replay(e entry) {
	before, _ := decodeTree(e.Before)
	maps.Copy(r.before, before)
	judged, _ := decodeTree(e.Judged)
	for path, state := range judged {
		r.doubted[path] = state.unsure
	}
	r.started, r.notes = max(r.started, e.Started), append(r.notes, e.Notes...)
	if e.Rested != 0 {
		r.rest(e.Rested)
	}
	if from := max(e.Started, e.Resumed); from != 0 {
		r.spans = append(r.spans, span{from, endless})
	}
}
