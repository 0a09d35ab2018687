package snapshot

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Hash gives the states their sums, as far as the limits allow.
func (w *Workspace) Hash(ctx context.Context, states Tree) error {
	return w.fill(ctx, states, nil, w.MaxCopyBytes)
}

func (w *Workspace) wants(state State) bool {
	return state.HasContent() && !state.kept() && state.Size <= w.MaxFileBytes
}

type file struct {
	path string
	State
}

// toRead lists the smallest files that lack their content, up to budget bytes.
// They come in the order of their inodes, in which they are quickest to read.
func (w *Workspace) toRead(states Tree, budget int64) []*file {
	all, files, total := make([]file, 0, len(states)), make([]*file, 0, len(states)), int64(0)
	for path, state := range states {
		if w.wants(state) {
			all = append(all, file{path, state})
			files, total = append(files, &all[len(all)-1]), total+state.Size
		}
	}
	if total > budget {
		slices.SortFunc(files, func(a, b *file) int { return cmp.Compare(a.Size, b.Size) })
		files = files[:max(0, slices.IndexFunc(files, func(f *file) bool { budget -= f.Size; return budget < 0 }))]
	}
	slices.SortFunc(files, func(a, b *file) int { return cmp.Compare(a.inode, b.inode) })
	return files
}

// fill reads up to budget bytes of the content that states lack, and stores it in p.
// A file that cannot be read is left without.
func (w *Workspace) fill(ctx context.Context, states Tree, p *pack, budget int64) error {
	const filesPerTask, maxWorkers = 32, 8
	files := w.toRead(states, budget)
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(files)/filesPerTask+1) {
		group.Go(func() (err error) {
			var buffer []byte
			for err == nil {
				first := int(taken.Add(filesPerTask)) - filesPerTask
				if first >= len(files) {
					break
				}
				buffer, err = w.addAll(ctx, files[first:min(first+filesPerTask, len(files))], p, buffer)
			}
			return err
		})
	}
	if err := errors.Join(group.Wait(), p.flush()); err != nil {
		return err
	}
	for _, f := range files {
		states[f.path] = f.State
	}
	return nil
}

// addAll returns its buffer for the next call.
func (w *Workspace) addAll(ctx context.Context, files []*file, p *pack, buffer []byte) (_ []byte, err error) {
	for _, f := range files {
		if content, unreadable := w.read(f.path, f.State, buffer); unreadable == nil {
			f.State, err = p.add(f.State, content)
			buffer = content
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		}
	}
	return buffer, err
}

func (w *Workspace) copy(path string, state State, p *pack) (State, error) {
	if content, err := w.read(path, state, nil); err == nil {
		return p.put(state, content)
	}
	return state, nil
}
