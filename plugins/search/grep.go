package search

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/grep"
)

type grepArgs struct {
	Pattern string `json:"pattern" jsonschema:"A regular expression in ripgrep's syntax, matched within one line. (?i) ignores case."`
	Path    string `json:"path,omitzero" jsonschema:"The file or folder to search. Default: the workspace."`
	Include string `json:"include,omitzero" jsonschema:"One glob that files must match, such as *.{js,jsx}."`
}

type grepValue struct {
	Matches   []match `json:"matches"`
	SpillPath string  `json:"spillPath,omitzero"`
	Warning   string  `json:"warning,omitzero"`
}

type match struct {
	Path       string `json:"path"`
	LineNumber int    `json:"lineNumber"`
	Line       string `json:"line"`
}

func (s *searcher) grepTool() *tool.Definition {
	return tool.Define(tool.Spec[grepArgs, grepValue]{
		Name: "grep", Description: strings.TrimSpace(grepDescription),
		Run: s.grep, Text: s.grepText, Meta: s.grepMeta, ResultCard: resultCard[grepArgs],
		CallCard: func(a grepArgs) *tool.Card { return callCard("Grep", a.Pattern, a.Path, a.Include) },
		Parallel: true, Effects: tool.NoEffects, TimeoutMs: float64(s.TimeoutMs),
	})
}

func (a grepArgs) check() error {
	if a.Pattern == "" {
		return tool.InvalidArgs("pattern must not be empty")
	}
	if strings.HasPrefix(a.Include, "!") {
		return tool.InvalidArgs("include names the files to search, so it cannot start with !")
	}
	braces := 0
	for _, r := range a.Include {
		switch {
		case r == '{':
			braces++
		case r == '}':
			braces--
		case r == ',' && braces <= 0:
			return tool.InvalidArgs("include is one glob; for several, write {%s}", strings.ReplaceAll(a.Include, ", ", ","))
		}
	}
	return nil
}

func (s *searcher) grep(ctx context.Context, call *tool.Call, args grepArgs) (value grepValue, err error) {
	if err := args.check(); err != nil {
		return value, err
	}
	pattern, err := grep.Compile(args.Pattern)
	if err != nil {
		return value, tool.Errorf(errorName, codeInvalidPattern, "invalid pattern: %v", err)
	}
	t, err := s.locate(ctx, call, args.Path)
	if err == nil && strings.TrimSpace(args.Include) != "" {
		err = t.include(args.Include)
	}
	if err != nil {
		return value, err
	}
	files, err := grep.Search(ctx, t.root, pattern, grep.Options{Files: t.options, Index: s.remember().index, MaxBytes: int64(s.RawOutputMaxBytes)})
	if err != nil {
		return value, s.failure(ctx, t, err)
	}
	value = grepValue{Matches: flatten(t, files), Warning: t.warning()}
	if len(value.Matches) > s.GrepMaxMatches {
		value.SpillPath = s.spill(call, func(w io.Writer) {
			s.writeMatches(w, value.Matches, len(value.Matches))
			fmt.Fprintln(w)
		})
	}
	return value, nil
}

func flatten(t *target, files []grep.File) []match {
	total := 0
	for _, file := range files {
		total += len(file.Lines)
	}
	matches := make([]match, 0, total)
	for _, file := range files {
		path := t.show(file.Path)
		for _, line := range file.Lines {
			matches = append(matches, match{path, line.Number, line.Text})
		}
	}
	return matches
}

func (s *searcher) shownMatches(v grepValue) []match {
	return v.Matches[:min(len(v.Matches), s.GrepMaxMatches)]
}

func (s *searcher) preview(line string) string {
	if len(line) <= s.GrepMaxLineBytes {
		return line
	}
	return cut.Head(line, s.GrepMaxLineBytes) + " (line truncated)"
}

func (s *searcher) writeMatches(w io.Writer, matches []match, total int) {
	switch {
	case total == 0:
		fmt.Fprint(w, "No matches found")
	case total > len(matches):
		fmt.Fprintf(w, "Found %d of %d matches", len(matches), total)
	default:
		fmt.Fprint(w, "Found ", count(total, "match", "matches"))
	}
	for i, m := range matches {
		if i == 0 || m.Path != matches[i-1].Path {
			fmt.Fprint(w, "\n\n", m.Path)
		}
		fmt.Fprintf(w, "\nLine %d: %s", m.LineNumber, s.preview(m.Line))
	}
}

func (s *searcher) grepText(_ grepArgs, v grepValue) string {
	var text strings.Builder
	s.writeMatches(&text, s.shownMatches(v), len(v.Matches))
	if len(v.Matches) > s.GrepMaxMatches {
		text.WriteString(footer(whereTheRestIs(v.SpillPath)))
	}
	return text.String() + footer(v.Warning)
}

func (s *searcher) grepMeta(_ grepArgs, v grepValue) any {
	var previews []match
	for _, m := range s.shownMatches(v) {
		previews = append(previews, match{m.Path, m.LineNumber, s.preview(m.Line)})
	}
	previews = fitting(previews, s.SearchMetaMaxBytes)
	files := []tool.FileMatches{}
	for i, m := range previews {
		if i == 0 || m.Path != previews[i-1].Path {
			files = append(files, tool.FileMatches{Path: m.Path})
		}
		last := &files[len(files)-1]
		last.Matches = append(last.Matches, tool.Match{LineNumber: m.LineNumber, Line: m.Line})
	}
	return meta{Shape: "matches", Files: files, Truncated: len(previews) < len(v.Matches), Total: len(v.Matches)}
}
