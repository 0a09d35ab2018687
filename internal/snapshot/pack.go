package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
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
	compressFrom      = 512
	compressPacksFrom = 256 << 10
)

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
	state.Sum, state.Size = sumOf(content), int64(len(content))
	if p == nil {
		return state, nil
	}
	p.mu.Lock()
	at, held := p.held[state.Sum]
	large := state.Size >= compressFrom && p.size+state.Size >= compressPacksFrom
	p.mu.Unlock()
	if !held {
		if large {
			content = compress(content)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if _, err := p.file.WriteAt(content, p.size); err != nil {
			return state, err
		}
		at = place{p.id, p.size, int64(len(content))}
		p.held[state.Sum] = at
		p.size += at.length
	}
	state.place, state.lent = at, false
	return state, nil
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
		if content, err := w.read(path, state); err == nil && sumOf(content) == state.Sum {
			return content, nil
		}
	}
	return nil, ErrNotKept
}

// Hash gives the states their sums, as far as the limits allow.
func (w *Workspace) Hash(ctx context.Context, states Tree) error {
	return w.fill(ctx, states, nil, w.MaxCopyBytes)
}

// fill reads up to budget bytes of the content that states lack, and stores it in p.
// A file that cannot be read is left without.
func (w *Workspace) fill(ctx context.Context, states Tree, p *pack, budget int64) error {
	type file struct {
		path  string
		state State
	}
	var files []file
	for path, state := range states {
		if w.wants(state) {
			files = append(files, file{path, state})
		}
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Compare(a.state.Size, b.state.Size) })
	if over := slices.IndexFunc(files, func(f file) bool { budget -= f.state.Size; return budget < 0 }); over >= 0 {
		files = files[:over]
	}
	const filesPerWorker = 32
	workers := min(runtime.GOMAXPROCS(0), 4, len(files)/filesPerWorker+1)
	group, ctx := errgroup.WithContext(ctx)
	for first := range workers {
		group.Go(func() (err error) {
			for i := first; i < len(files) && err == nil; i += workers {
				files[i].state, err = w.copy(files[i].path, files[i].state, p)
				err = cmp.Or(err, ctx.Err())
			}
			return err
		})
	}
	err := group.Wait()
	for _, f := range files {
		states[f.path] = f.state
	}
	return err
}

func (w *Workspace) wants(state State) bool {
	return state.HasContent() && !state.kept() && state.Size <= w.MaxFileBytes
}

func (w *Workspace) copy(path string, state State, p *pack) (State, error) {
	if content, err := w.read(path, state); err == nil {
		return p.put(state, content)
	}
	return state, nil
}
