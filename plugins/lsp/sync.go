package lsp

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/walk"
)

const (
	maxOpen = 20
	// maxWatched is the size of workspace above which only open files are kept in step.
	maxWatched = 100_000
)

// document is a file that the server has been given the text of.
type document struct {
	path, text string
	version    int
}

func identify(path string) object { return object{"uri": paths.URL(path)} }

// show gives the server a file's text, unless it has that already.
func (s *server) show(path, language, text string) *document {
	d := &document{path: path}
	i := slices.IndexFunc(s.open, func(d *document) bool { return d.path == path })
	if i >= 0 {
		d = s.open[i]
		s.open = slices.Delete(s.open, i, i+1)
	}
	if s.open = append(s.open, d); len(s.open) > maxOpen {
		s.close(s.open[0])
	}
	if i >= 0 && d.text == text {
		return d
	}
	s.version++
	d.text, d.version = text, s.version
	s.outdate(path)
	if i < 0 {
		s.notify("textDocument/didOpen", object{"textDocument": object{"uri": paths.URL(path), "languageId": language, "version": d.version, "text": text}})
	} else {
		s.notify("textDocument/didChange", object{"textDocument": object{"uri": paths.URL(path), "version": d.version}, "contentChanges": []object{{"text": text}}})
	}
	return d
}

func (s *server) close(d *document) {
	s.open = slices.DeleteFunc(s.open, func(other *document) bool { return other == d })
	s.notify("textDocument/didClose", object{"textDocument": identify(d.path)})
}

// catchUp tells the server what has changed on disk, as commands change files
// unannounced. It leaves out one file, and reports whether there was any other.
func (p *provider) catchUp(ctx context.Context, s *server, except string) (changed bool) {
	for _, d := range slices.Clone(s.open) {
		if d.path == except {
			continue
		}
		if _, text, err := p.read(ctx, d.path, s.root); err != nil {
			s.close(d)
		} else if text != d.text {
			s.show(d.path, "", text)
			changed = true
		}
	}
	if events := s.scan(ctx, except); len(events) > 0 {
		s.notify("workspace/didChangeWatchedFiles", object{"changes": events})
		return true
	}
	return changed
}

var errTooMany = errors.New("too many files to watch")

// scan compares the workspace with the last scan.
func (s *server) scan(ctx context.Context, except string) (events []object) {
	const created, changed, deleted = 1, 2, 3
	if len(s.stamps) > maxWatched {
		return nil
	}
	var mu sync.Mutex
	stamps := make(map[string]walk.Stamp, len(s.stamps))
	err := walk.Walk(ctx, s.root, walk.Options{Cache: &s.folders}, func(f walk.File) error {
		stamp, _ := f.Stamp() // a file that has just gone counts as changed
		mu.Lock()
		defer mu.Unlock()
		if stamps[f.Path()] = stamp; len(stamps) > maxWatched {
			return errTooMany
		}
		return nil
	})
	earlier := s.stamps
	if err == nil || errors.Is(err, errTooMany) {
		s.stamps = stamps
	}
	if err != nil || earlier == nil {
		return nil
	}
	add := func(name string, kind int) {
		if path := filepath.Join(s.root, name); path != except {
			events = append(events, object{"uri": paths.URL(path), "type": kind})
		}
	}
	for name, stamp := range stamps {
		if old, ok := earlier[name]; !ok {
			add(name, created)
		} else if old != stamp {
			add(name, changed)
		}
	}
	for name := range earlier {
		if _, ok := stamps[name]; !ok {
			add(name, deleted)
		}
	}
	return events
}
