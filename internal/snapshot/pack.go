package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// ID names a record and its pack. It is never zero.
type ID uint64

func newID() ID { return ID(rand.Uint64() | 1) }

func (id ID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// ParseID reads what String wrote. Anything else names no record.
func ParseID(text string) ID {
	id, _ := strconv.ParseUint(text, 16, 64)
	return ID(id)
}

func (w *Workspace) packPath(id ID) string { return filepath.Join(w.dir(), id.String()+".pack") }

// Below these sizes, of one content and of its pack, compressing saves less than it costs.
const (
	compressFrom      = 4 << 10
	compressPacksFrom = 256 << 10
)

// maxPending is how much a pack gathers for one write.
const maxPending = 256 << 10

// The coders' options are constant, so making one cannot fail.
var (
	encoders = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
		return encoder
	}}
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		return d
	})
)

// pack appends content to one file. A nil pack stores nothing.
type pack struct {
	id   ID
	mu   sync.Mutex
	file *os.File
	size int64
	// pending is the end of the pack, which is not written yet.
	pending []byte
	// held says where content is stored already, here or in another pack.
	held map[Sum]place
}

func (w *Workspace) newPack(id ID) (*pack, error) {
	file, err := os.OpenFile(w.packPath(id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return &pack{id: id, file: file, held: map[Sum]place{}}, err
}

// reuse spares the pack content that is stored already.
func (p *pack) reuse(state State) {
	if p != nil && state.pack != 0 {
		p.held[state.Sum] = state.place
	}
}

// put gives state the sum of content and, unless the pack is nil, its place.
func (p *pack) put(state State, content []byte) (State, error) {
	state, err := p.add(state, content)
	return state, errors.Join(err, p.flush())
}

// add is put for many contents in a row. None has its place unless all succeed, and the flush after them.
// A listing, which has no kind, is read at each turn and so stays uncompressed.
func (p *pack) add(state State, content []byte) (_ State, err error) {
	state.Sum, state.Size = sumOf(content), int64(len(content))
	if p == nil {
		return state, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at, held := p.held[state.Sum]
	if !held {
		if state.HasContent() && state.Size >= compressFrom && p.size+state.Size >= compressPacksFrom {
			p.mu.Unlock()
			content = compress(content)
			p.mu.Lock()
		}
		if at, err = p.append(content); err != nil {
			return state, err
		}
		p.held[state.Sum] = at
	}
	state.place, state.lent = at, false
	return state, nil
}

func (p *pack) append(content []byte) (at place, err error) {
	if len(p.pending)+len(content) > maxPending {
		if err = p.writePending(); err != nil {
			return at, err
		}
	}
	if len(content) <= maxPending {
		p.pending = append(p.pending, content...)
	} else if _, err = p.file.WriteAt(content, p.size); err != nil {
		return at, err
	}
	at = place{p.id, p.size, int64(len(content))}
	p.size += at.length
	return at, nil
}

func (p *pack) flush() error {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.writePending()
}

// writePending forgets what it cannot write, so that nothing later counts on it.
func (p *pack) writePending() error {
	written := p.size - int64(len(p.pending))
	_, err := p.file.WriteAt(p.pending, written)
	if p.pending = p.pending[:0]; err != nil {
		p.size = written
		maps.DeleteFunc(p.held, func(_ Sum, at place) bool { return at.pack == p.id && at.offset >= written })
	}
	return err
}

func compress(content []byte) []byte {
	encoder := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(encoder)
	if packed := encoder.EncodeAll(content, nil); len(packed) < len(content) {
		return packed
	}
	return content
}

// ErrNotKept says that a version's content is not to be had.
var ErrNotKept = errors.New("no copy of it is kept")

func (w *Workspace) unpack(state State) ([]byte, error) {
	file, err := os.Open(w.packPath(state.pack))
	if err != nil {
		return nil, ErrNotKept
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || state.length < 0 || state.length > min(state.Size, info.Size()) {
		return nil, ErrNotKept
	}
	content := make([]byte, state.length)
	if _, err = file.ReadAt(content, state.offset); err == nil && state.length != state.Size {
		content, err = decoder().DecodeAll(content, make([]byte, 0, state.Size))
	}
	if err != nil || sumOf(content) != state.Sum {
		return nil, ErrNotKept
	}
	return content, nil
}

// Content returns a version of a file: the stored one, or else the one in the workspace if it is the same.
func (w *Workspace) Content(path string, state State) ([]byte, error) {
	switch {
	case !state.HasContent():
		return nil, nil
	case state.pack != 0:
		return w.unpack(state)
	case state.summed():
		if content, err := w.read(path, state, nil); err == nil && sumOf(content) == state.Sum {
			return content, nil
		}
	}
	return nil, ErrNotKept
}
