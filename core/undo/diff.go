package undo

import (
	"cmp"
	"fmt"
	"strings"
)

// Diff is the changes of some files, by path.
type Diff struct {
	Files []FileDiff `json:"files"`
	// Notes say what is missing, and why.
	Notes []string `json:"notes"`
}

// Status is what became of a file.
type Status string

// The statuses. Only a file that is otherwise unchanged counts as renamed.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
	Renamed  Status = "renamed"
)

// FileDiff is the change of one file or link. A link's text is its target.
type FileDiff struct {
	Path    string `json:"path"`
	OldPath string `json:"oldPath,omitzero"`
	Status  Status `json:"status"`
	// The modes are given if they differ, as git writes them: 100644, or 120000 for a link.
	OldMode string `json:"oldMode,omitzero"`
	NewMode string `json:"newMode,omitzero"`
	// Added and Removed count lines.
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Hunks   []Hunk `json:"hunks"`
	// Omitted says why there are no hunks: "binary", "too large" or "not kept".
	Omitted string `json:"omitted,omitzero"`
	// Conflict, in a preview, marks a file that the user has changed too.
	Conflict bool `json:"conflict,omitzero"`
}

// Hunk is changed lines among their neighbours, numbered as in a unified diff.
type Hunk struct {
	OldStart int `json:"oldStart"`
	OldLines int `json:"oldLines"`
	NewStart int `json:"newStart"`
	NewLines int `json:"newLines"`
	// Lines each begin with a space, + or -, or with \ for a remark on the line above.
	Lines []string `json:"lines"`
}

// Unified writes the files' changes as a unified diff.
func (d Diff) Unified() string {
	var out strings.Builder
	for _, file := range d.Files {
		file.write(&out)
	}
	return out.String()
}

func (f FileDiff) write(out *strings.Builder) {
	from, to := "a/"+cmp.Or(f.OldPath, f.Path), "b/"+f.Path
	switch f.Status {
	case Added:
		from = "/dev/null"
	case Deleted:
		to = "/dev/null"
	}
	fmt.Fprintf(out, "--- %s\n+++ %s\n", from, to)
	if f.OldMode != f.NewMode {
		fmt.Fprintf(out, "(mode %s to %s)\n", f.OldMode, f.NewMode)
	}
	if f.Omitted != "" {
		fmt.Fprintf(out, "(%s)\n", f.Omitted)
	}
	for _, h := range f.Hunks {
		fmt.Fprintf(out, "@@ -%d,%d +%d,%d @@\n%s\n", h.OldStart, h.OldLines, h.NewStart, h.NewLines, strings.Join(h.Lines, "\n"))
	}
}
