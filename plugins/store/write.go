package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/atomicfile"
)

const (
	// frameTarget is where a large batch is cut into frames, as damage costs a whole frame.
	frameTarget = 256 << 10
	// keptBuffer is the largest buffer that a writer holds between writes.
	keptBuffer = 64 << 10
	// deletionTakes is how long a plugin may take between deleting a log and ending its session.
	deletionTakes = 5 * time.Second
)

// position is a place in a log, in events and in bytes.
type position struct {
	events int
	size   int64
}

// writer implements [session.Writer].
type writer struct {
	*files
	path logPath
	// header is the log's first line.
	header []byte
	lock   *flock.Flock
	file   *os.File

	written, synced position
	// dirty says that the file has changed since it was synced.
	dirty bool
	// ragged says that a failed write could not be cut off yet.
	ragged bool
	// newDirs gain the names by which a new file is reached, and naming is their syncs.
	newDirs []string
	naming  sync.WaitGroup
	// prompted says that the first prompt has been written.
	prompted bool
	// moved says that the folder may hold the mark of a rewind.
	moved         bool
	note          titleNote
	lines, frames []byte
	// restored is when a deleted log was last written again, which an abandoned one is not.
	restored  time.Time
	abandoned bool
}

func (w *writer) Delay() time.Duration {
	return time.Duration(w.WriteBatchMaxDelayMs) * time.Millisecond
}

func (w *writer) Write(log session.Log, durability session.Durability) error {
	err := w.write(log, durability)
	if errors.Is(err, errDeleted) {
		if w.abandoned {
			return nil
		}
		w.restored = time.Now()
		w.log.Warn(fmt.Sprintf("%s was deleted while its session was in use, and is written again; close a session before you delete it", w.path))
		_ = w.release() // nothing of it is left to lose
		w.file, w.lock, w.newDirs, w.written, w.synced, w.prompted = nil, nil, nil, position{}, position{}, false
		err = w.write(log, durability)
	}
	return err
}

// Abandon implements [session.Restorer].
func (w *writer) Abandon() {
	if !w.abandoned && time.Since(w.restored) < deletionTakes {
		if err := os.RemoveAll(w.path.dir()); err != nil {
			w.log.Warn("the deleted log could not be removed again: " + err.Error())
		}
	}
	w.abandoned = true
}

var errDeleted = errors.New("its log has been deleted")

func (w *writer) write(log session.Log, durability session.Durability) error {
	if w.file == nil {
		if err := w.create(); err != nil {
			return err
		}
	}
	from := w.written.events
	if from < log.Len() || w.ragged {
		if err := w.append(log); err != nil {
			return err
		}
	}
	if durability == session.Synced && w.dirty {
		if err := w.sync(); err != nil {
			// The system may have dropped what it failed to sync, so that is written again.
			w.cut(w.synced)
			return err
		}
	}
	for e := range log.Since(from, string(titleEvent), string(undo.Rewound), string(session.TurnStart)) {
		w.note.take(e)
		w.noteMove(e)
	}
	return nil
}

func (w *writer) create() (err error) {
	dir := w.path.dir()
	if w.newDirs == nil {
		w.newDirs = dirsToSync(dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if w.lock == nil {
		if w.lock, err = lock(dir, w.path.id()); err != nil {
			return err
		}
	}
	if _, _, err := logIn(dir); err == nil {
		return fmt.Errorf("%w: %s", session.ErrExists, dir)
	}
	if w.file, err = os.OpenFile(string(w.path), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		w.syncNames(w.newDirs...)
	}
	return err
}

func (w *writer) append(log session.Log) error {
	if err := w.checkEnd(); err != nil {
		return err
	}
	frames := w.frames[:0]
	if w.written.size == 0 {
		frames = w.path.appendFrame(frames, w.header)
	}
	frames = w.encode(frames, log, w.written.events)
	if cap(frames) <= keptBuffer {
		w.frames = frames
	}
	if err := w.put(frames, w.written.size == 0 && holdsATurn(log)); err != nil {
		w.cut(w.written)
		return err
	}
	w.written, w.dirty = position{log.Len(), w.written.size + int64(len(frames))}, true
	return nil
}

// put adds frames to the file. A log that begins with earlier turns, as a fork does, appears
// whole: a kill can cut a write short, and the part would pass for the latest conversation.
func (w *writer) put(frames []byte, whole bool) error {
	if !whole {
		_, err := w.file.WriteAt(frames, w.written.size)
		return err
	}
	_ = w.file.Close() // it is empty, and Windows replaces no open file
	err := atomicfile.Write(string(w.path), frames)
	file, closed := os.OpenFile(string(w.path), os.O_WRONLY, 0)
	w.file = file
	w.syncNames(w.path.dir())
	return cmp.Or(err, closed)
}

func holdsATurn(log session.Log) bool {
	for range log.Since(0, string(session.TurnEnd)) {
		return true
	}
	return false
}

// checkEnd makes sure that the file ends where this writer left it. DeepSeek Harness takes no lock.
func (w *writer) checkEnd() error {
	if w.ragged {
		if err := w.file.Truncate(w.written.size); err != nil {
			return err
		}
		w.ragged = false
	}
	info, err := os.Stat(string(w.path))
	if errors.Is(err, fs.ErrNotExist) {
		return errDeleted
	}
	if err == nil && info.Size() != w.written.size {
		return fmt.Errorf("another program has changed %s", w.path)
	}
	return err
}

func (w *writer) cut(to position) {
	w.written, w.dirty = to, true
	w.ragged = w.file.Truncate(to.size) != nil
}

// encode appends the events from seq on as frames. A frame ends with each turn,
// so that damage to one turn spares the one before, and with the first prompt,
// so that a listing finds that in a small one.
func (w *writer) encode(frames []byte, log session.Log, seq int) []byte {
	lines := w.lines[:0]
	for seq < log.Len() {
		var kind string
		lines, kind, seq = log.AppendLine(lines, seq, w.PackChunks)
		prompt := !w.prompted && holdsPrompt(kind)
		if prompt || kind == string(session.TurnEnd) || len(lines) >= frameTarget || seq == log.Len() {
			frames, lines, w.prompted = w.path.appendFrame(frames, lines), lines[:0], w.prompted || prompt
		}
	}
	if cap(lines) <= keptBuffer {
		w.lines = lines
	}
	return frames
}

// Close leaves nothing of a session of which nothing could be written.
func (w *writer) Close() error {
	dir := w.path.dir()
	unwritten := w.written.size == 0 && w.newDirs != nil
	if unwritten && w.file != nil {
		_ = w.file.Close() // Windows removes no open file
		w.file, _ = nil, os.Remove(string(w.path))
	}
	if w.note.size = w.written.size; w.note.size > 0 && !w.abandoned {
		w.path.writeNote(w.note)
	}
	err := w.release()
	if _, _, none := logIn(dir); unwritten && none != nil {
		if w.lock != nil {
			_ = os.Remove(filepath.Join(dir, lockName))
		}
		_ = os.Remove(dir) // only if it is empty
	}
	return err
}

func (w *writer) release() error {
	w.naming.Wait()
	var errs []error
	if w.file != nil {
		errs = append(errs, w.file.Close())
	}
	if w.lock != nil {
		errs = append(errs, w.lock.Close())
	}
	return errors.Join(errs...)
}
