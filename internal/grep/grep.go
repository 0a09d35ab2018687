// Package grep finds the lines of files that match a regular expression, as
// ripgrep does.
//
// Time is linear in the text and memory is bounded, whatever the pattern and
// the files. Results come in path order. With an Index they are exactly those
// of a plain scan, however the files were changed in between.
package grep

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/walk"
)

// ErrTooMany ends a search whose matches pass Options.MaxBytes.
var ErrTooMany = errors.New("too many matches")

// File is a file with matches.
type File struct {
	// Path is relative to the root, and empty if the root is the file itself.
	Path  string
	Lines []Line
}

// Line is a matching line: valid UTF-8, without its ending, and at most its first 64 KiB.
type Line struct {
	Number int
	Text   string
}

// Options tunes a search.
type Options struct {
	// Files selects what is searched under a folder. Its Unreadable hears of files too.
	Files walk.Options
	// Index, if set, is consulted and brought up to date.
	Index *Index
	// MaxBytes bounds the memory that the matches take.
	MaxBytes int64
}

// budget is what a search may still spend on matches.
type budget struct{ left atomic.Int64 }

func (b *budget) spend(bytes int) bool {
	const perMatch = 64
	return b.left.Add(-int64(bytes+perMatch)) >= 0
}

func (b *budget) err() error {
	if b.left.Load() < 0 {
		return ErrTooMany
	}
	return nil
}

// Search looks for p in root: a folder, or a file, which is searched even if ignored or binary.
func Search(ctx context.Context, root string, p *Pattern, opts Options) ([]File, error) {
	root, err := walk.Resolve(root)
	if err != nil {
		return nil, err
	}
	s := &search{ctx: ctx, pattern: p, files: opts.Files}
	s.budget.left.Store(opts.MaxBytes)
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return s.single(root)
	}
	s.scanners.New = func() any { return newScanner(ctx, p, &s.budget) }
	if opts.Index.begin(p) {
		s.index = opts.Index
		s.index.makeRoom()
		s.unindexed = s.index.empty()
	}
	if err := walk.Walk(ctx, root, opts.Files, s.visit); err != nil {
		return nil, err
	}
	slices.SortFunc(s.found, func(a, b File) int { return walk.Compare(a.Path, b.Path) })
	return s.found, nil
}

type search struct {
	ctx     context.Context
	pattern *Pattern
	files   walk.Options
	index   *Index
	// unindexed says that the index knew no file at the start, so none need be looked up.
	unindexed bool
	budget    budget
	scanners  sync.Pool
	mu        sync.Mutex
	found     []File
}

func (s *search) single(path string) ([]File, error) {
	if s.files.Deny != nil && s.files.Deny(path) {
		return nil, nil
	}
	f, _, err := realfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	// Some files of the kernel's are regular, yet wait for data.
	defer context.AfterFunc(s.ctx, func() { _ = f.Close() })()
	lines, err := newScanner(s.ctx, s.pattern, &s.budget).scan(f, fileOptions{binary: true})
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	return []File{{Lines: lines}}, nil
}

func (s *search) visit(f walk.File) error {
	summarise := s.unindexed && !s.index.full()
	if s.index != nil && !s.unindexed {
		stamp, _ := f.Stamp() // on failure nothing is known, and Open reports the cause
		known := s.index.lookup(stamp)
		if known != nil && !known.admits(s.pattern) {
			return nil
		}
		summarise = known == nil && !s.index.full()
	}
	lines, err := s.scan(f, summarise)
	switch {
	case errors.Is(err, ErrTooMany):
		return ErrTooMany
	case err != nil && s.ctx.Err() == nil && !errors.Is(err, fs.ErrNotExist) && s.files.Unreadable != nil:
		s.files.Unreadable(f.Path(), err)
	case len(lines) > 0:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.found = append(s.found, File{f.Path(), lines})
	}
	return nil
}

func (s *search) scan(f walk.File, summarise bool) ([]Line, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	sc := s.scanners.Get().(*scanner)
	defer s.scanners.Put(sc)
	var stamp walk.Stamp
	if summarise {
		stamp, summarise = r.Settled()
	}
	if !summarise {
		return sc.scan(r, fileOptions{})
	}
	marks := summarisers.Get().(*summariser)
	defer summarisers.Put(marks)
	marks.begin(stamp.Size)
	lines, err := sc.scan(r, fileOptions{summary: marks})
	if err == nil && sc.summary != nil {
		s.index.store(stamp, sc.summary.finish())
	}
	return lines, err
}
