package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/dsh/dsh/core/lsp"
	"github.com/dsh/dsh/internal/paths"
)

// settle is the silence after which a server's round of reports counts as complete.
const settle = 50 * time.Millisecond

// diagnose has the server judge the file's earlier text and then its present one.
func (p *provider) diagnose(ctx context.Context, change lsp.Change) ([]lsp.Diagnostic, error) {
	path, text, err := p.read(ctx, change.FilePath, change.WorkspaceRoot)
	if err != nil {
		return nil, err
	}
	s, err := p.serverFor(ctx, change.WorkspaceRoot)
	if err != nil {
		return nil, p.blame(ctx, err)
	}
	wait := time.Duration(p.config.DiagnosticsTimeoutMs) * time.Millisecond
	if s.late.Load() { // a silent server must not slow every change
		wait /= 10
	}
	late := fmt.Errorf("it gave no diagnostics within %v", wait)
	limited, cancel := context.WithTimeoutCause(ctx, wait, late)
	defer cancel()
	found, err := exchange(limited, s, func(ctx context.Context) ([]lsp.Diagnostic, error) {
		var before map[string]report
		if change.Before != nil {
			if p.catchUp(ctx, s, path) { // what it said of this file may no longer hold
				s.show(path, change.LanguageID, *change.Before+"\n")
			}
			var err error
			if before, err = s.judge(ctx, s.show(path, change.LanguageID, *change.Before)); err != nil {
				return nil, err
			}
		} else {
			p.catchUp(ctx, s, "")
		}
		d := s.show(path, change.LanguageID, text)
		s.notify("textDocument/didSave", object{"textDocument": identify(path)})
		after, err := s.judge(ctx, d)
		return added(before, after, func(other string) bool {
			// Reports on files further away come later, so theirs may be old faults.
			return other == path || change.Before != nil && filepath.Dir(other) == filepath.Dir(path)
		}), err
	})
	s.late.Store(errors.Is(err, late))
	return found, p.blame(ctx, err)
}

func (s *server) record(path string, r report) {
	r.diagnostics = faults(r.diagnostics)
	s.late.Store(false)
	s.mu.Lock()
	s.reports[path], s.versioned = r, s.versioned || r.version > 0
	s.mu.Unlock()
	select {
	case s.reported <- struct{}{}:
	default:
	}
}

func (s *server) outdate(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reports[path] = report{stale: true}
}

// judge returns all reports, once there is one on the document as it is now.
func (s *server) judge(ctx context.Context, d *document) (map[string]report, error) {
	if s.pulls {
		var pulled struct {
			Items []lsp.Diagnostic `json:"items"`
		}
		err := s.call(ctx, "textDocument/diagnostic", object{"textDocument": identify(d.path)}, &pulled)
		return map[string]report{d.path: {diagnostics: faults(pulled.Items)}}, err
	}
	for waited := false; ; waited = true {
		s.mu.Lock()
		r := s.reports[d.path]
		current := !r.stale && (r.version == d.version || !s.versioned)
		reports := maps.Clone(s.reports)
		s.mu.Unlock()
		var quiet <-chan time.Time
		if current {
			if !waited && len(s.reported) == 0 {
				return reports, nil
			}
			quiet = time.After(settle)
		}
		select {
		case <-s.reported:
		case <-quiet:
			return reports, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// faults keeps errors and warnings.
func faults(all []lsp.Diagnostic) []lsp.Diagnostic {
	return slices.DeleteFunc(all, func(d lsp.Diagnostic) bool { return d.Severity > 2 })
}

// added matches diagnostics by their text, since a change moves the lines below it.
func added(before, after map[string]report, wanted func(path string) bool) (found []lsp.Diagnostic) {
	for path, now := range after {
		if !wanted(path) || before[path].stale {
			continue
		}
		known := map[string]int{}
		for _, d := range before[path].diagnostics {
			known[d.Message]++
		}
		for _, d := range now.diagnostics {
			if known[d.Message]--; known[d.Message] < 0 {
				d.URI, d.Severity = paths.URL(path), max(d.Severity, 1)
				found = append(found, d)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b lsp.Diagnostic) int {
		return cmp.Or(a.Severity-b.Severity, cmp.Compare(a.URI, b.URI), a.Range.Start.Line-b.Range.Start.Line)
	})
	return found
}
