package livefile

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/paths"
)

// pollEvery is how soon listeners hear of an outside edit. Readers never wait for it.
const pollEvery = 500 * time.Millisecond

// Options is the config of a row that keeps a [Store].
type Options struct {
	Path       string `json:"path,omitzero"`
	DSHHome    string `json:"dshHome,omitzero"`
	Watch      bool   `json:"watch"`
	DebounceMs uint   `json:"debounceMs"`
}

// DefaultOptions returns the options of a row that sets none.
func DefaultOptions() Options { return Options{Watch: true, DebounceMs: 100} }

// File returns the configured path, or else that of name in the home.
func (o Options) File(home, name string) (string, error) {
	path := o.Path
	if strings.TrimSpace(o.DSHHome) != "" {
		home = o.DSHHome
	}
	if path == "" {
		path = filepath.Join(home, name)
	}
	path, err := paths.ExpandHome(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Hooks says what a store's file means and who hears of it.
type Hooks[T any] struct {
	// Parse must not call the store. Own says that Edit wrote the content.
	Parse func(content Content, own bool) (*T, error)
	// Refused is told once of each version of the file that is bad.
	Refused func(error)
	// Changed is called in order, one call at a time, and never by Get.
	Changed func(prev, next *T)
}

// Store holds the last good parse of a file. It is safe for concurrent use.
type Store[T any] struct {
	hooks   Hooks[T]
	watch   bool
	writing chan struct{} // holds a token during an Edit

	mu         sync.Mutex
	file       File
	value      *T
	fault      error // what is wrong with the file now
	written    []byte
	announced  *T
	announcing bool
}

// Open reads the file at path, which may be missing but not bad.
func Open[T any](path string, options Options, hooks Hooks[T]) (*Store[T], error) {
	s := &Store[T]{
		hooks: hooks, watch: options.Watch, writing: make(chan struct{}, 1),
		file: File{Path: path, Settle: time.Duration(options.DebounceMs) * time.Millisecond},
	}
	s.refresh()
	s.announced = s.value
	return s, s.fault
}

// Path returns the file's path.
func (s *Store[T]) Path() string { return s.file.Path }

// Get returns the newest good value. The pointer changes only with the file.
func (s *Store[T]) Get() *T {
	s.mu.Lock()
	changed := s.watch && s.refresh()
	value, fault := s.value, s.fault
	s.mu.Unlock()
	if changed && fault != nil {
		s.hooks.Refused(fault)
	}
	return value
}

func (s *Store[T]) refresh() (changed bool) {
	content, changed := s.file.Look()
	if !changed {
		return false
	}
	if s.fault = content.Err; s.fault != nil {
		return true
	}
	value, err := s.hooks.Parse(content, s.written != nil && bytes.Equal(content.Data, s.written))
	if s.fault, s.written = err, nil; err == nil {
		s.value = value
	}
	return true
}

// Edit rewrites the file under the writers' lock, waiting at most wait for
// another process to release it. Change gets the file as it is then, and
// returns its new content. A file that is bad is left for its author to mend.
func (s *Store[T]) Edit(ctx context.Context, wait time.Duration, change func(value *T, data []byte) ([]byte, error)) error {
	select {
	case s.writing <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer s.announce()
	defer func() { <-s.writing }()
	unlock, err := atomicfile.Lock(ctx, s.Path(), wait)
	if err != nil {
		return err
	}
	defer unlock()
	value, before, err := s.current()
	if err != nil {
		return err
	}
	after, err := change(value, before)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	if _, err := s.hooks.Parse(Content{Data: after}, true); err != nil {
		return err
	}
	s.mu.Lock()
	s.written = after
	s.mu.Unlock()
	if err := atomicfile.Write(s.Path(), after); err != nil {
		return err
	}
	_, _, err = s.current()
	return err
}

func (s *Store[T]) current() (*T, []byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.value, s.file.last.Data, s.fault
}

// Follow announces outside edits until ctx ends.
func (s *Store[T]) Follow(ctx context.Context) {
	for s.watch && Pause(ctx, pollEvery, s.Path()) {
		s.Get()
		s.announce()
	}
}

// announce leaves the work to a call that is under way, so a listener may edit.
func (s *Store[T]) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.announcing && s.announced != s.value {
		prev, next := s.announced, s.value
		s.announced, s.announcing = next, true
		s.mu.Unlock()
		s.hooks.Changed(prev, next)
		s.mu.Lock()
		s.announcing = false
	}
}
