package search

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/grep"
	"github.com/dsh/dsh/internal/walk"
)

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"A glob such as src/**/*.{ts,tsx}. Without a slash it matches names at any depth."`
	Path    string `json:"path,omitzero" jsonschema:"The folder to search. Default: the workspace."`
}

type globValue struct {
	Root      string   `json:"root"`
	Paths     []string `json:"paths"`
	SpillPath string   `json:"spillPath,omitzero"`
	Warning   string   `json:"warning,omitzero"`
}

func (s *searcher) globTool() *tool.Definition {
	return tool.Define(tool.Spec[globArgs, globValue]{
		Name: "glob", Description: strings.TrimSpace(globDescription),
		Run: s.glob, Text: s.globText, Meta: s.globMeta, ResultCard: resultCard[globArgs],
		CallCard: func(a globArgs) *tool.Card { return callCard("Glob", a.Pattern, a.Path, "") },
		Parallel: true, Effects: tool.NoEffects, TimeoutMs: float64(s.TimeoutMs),
	})
}

func (s *searcher) glob(ctx context.Context, call *tool.Call, args globArgs) (value globValue, err error) {
	if strings.TrimSpace(args.Pattern) == "" {
		return value, tool.InvalidArgs("pattern must not be empty; * matches every file")
	}
	t, err := s.locate(ctx, call, args.Path)
	if err != nil {
		return value, err
	}
	if err := t.include(args.Pattern); err != nil {
		return value, err
	}
	t.options.Hidden, t.options.Ignored = true, true
	paths, err := s.listByAge(ctx, t)
	if err != nil {
		return value, s.failure(ctx, t, err)
	}
	value = globValue{Root: t.shown, Paths: paths, Warning: t.warning()}
	if len(paths) > s.GlobMaxResults {
		value.SpillPath = s.spill(call, func(w io.Writer) {
			for _, path := range paths {
				fmt.Fprintln(w, path)
			}
		})
	}
	return value, nil
}

// listByAge returns the target's files, oldest first and then by path.
func (s *searcher) listByAge(ctx context.Context, t *target) ([]string, error) {
	type dated struct {
		path     string
		modified int64
	}
	var (
		mu    sync.Mutex
		files []dated
		bytes int
	)
	err := walk.Walk(ctx, t.root, t.options, func(f walk.File) error {
		stamp, _ := f.Stamp() // a name that cannot be dated comes first
		file := dated{t.show(f.Path()), stamp.Modified}
		mu.Lock()
		defer mu.Unlock()
		if bytes += len(file.path) + 1; bytes > s.RawOutputMaxBytes {
			return grep.ErrTooMany
		}
		files = append(files, file)
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(files, func(a, b dated) int {
		if a.modified != b.modified {
			return cmp.Compare(a.modified, b.modified)
		}
		return walk.Compare(a.path, b.path)
	})
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}
	return paths, nil
}

// page returns the paths that are shown.
func (s *searcher) page(v globValue) []string {
	if len(v.Paths) <= s.GlobMaxResults || !s.SampleOverCapGlobResults {
		return v.Paths[:min(len(v.Paths), s.GlobMaxResults)]
	}
	const separator = string(filepath.Separator)
	var order []string
	groups := map[string][]string{}
	for _, path := range v.Paths {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, strings.TrimSuffix(v.Root, separator)+separator), separator)
		if groups[top] == nil {
			order = append(order, top)
		}
		groups[top] = append(groups[top], path)
	}
	taken := map[string]int{}
	for left := s.GlobMaxResults; left > 0; {
		for _, top := range order {
			if left > 0 && taken[top] < len(groups[top]) {
				taken[top]++
				left--
			}
		}
	}
	var page []string
	for _, top := range order {
		page = append(page, groups[top][:taken[top]]...)
	}
	return page
}

func (s *searcher) globText(_ globArgs, v globValue) string {
	page := s.page(v)
	text := cmp.Or(strings.Join(page, "\n"), "No files found")
	if len(page) < len(v.Paths) {
		how := ""
		if s.SampleOverCapGlobResults {
			how = ", drawn from each top-level entry in turn"
		}
		text += footer(fmt.Sprintf("Showing %d of %d paths%s. %s", len(page), len(v.Paths), how, whereTheRestIs(v.SpillPath)))
	}
	return text + footer(v.Warning)
}

func (s *searcher) globMeta(_ globArgs, v globValue) any {
	paths := append([]string{}, fitting(s.page(v), s.SearchMetaMaxBytes)...)
	return meta{Shape: "paths", Paths: paths, Truncated: len(paths) < len(v.Paths), Total: len(v.Paths)}
}
