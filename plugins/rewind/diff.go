package rewind

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/snapshot"
	"github.com/dsh/dsh/internal/textfile"
)

const (
	contextLines = 3
	// Past these, a file is listed without its lines.
	maxFileBytes     = 4 << 20
	maxComparedBytes = 128 << 20
	maxShownBytes    = 4 << 20
)

// Why a file has no hunks.
const (
	binary   = "binary"
	tooLarge = "too large"
	notKept  = "not kept"
)

// changedFiles lists the files and links that differ, in order.
func changedFiles(changes snapshot.Changes) []string {
	paths := []string{}
	for path, after := range changes.After {
		if before := changes.Before[path]; (before.HasContent() || after.HasContent()) && !before.Same(after) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func diffOf(ctx context.Context, w *snapshot.Workspace, changes snapshot.Changes) (undo.Diff, error) {
	paths := changedFiles(changes)
	sources, renamed := renames(changes, paths)
	diff := undo.Diff{Files: []undo.FileDiff{}, Notes: append([]string{}, changes.Notes...)}
	var d differ
	for _, path := range paths {
		before, after := changes.Before[path], changes.After[path]
		if source, ok := sources[path]; ok {
			diff.Files = append(diff.Files, undo.FileDiff{Path: path, OldPath: source, Status: undo.Renamed, Hunks: []undo.Hunk{}})
			continue
		} else if renamed[path] {
			continue
		}
		file := describe(path, gitMode(before), gitMode(after))
		if file.Omitted = d.admit(before, after); file.Omitted == "" {
			old, oldErr := w.Content(path, before)
			now, nowErr := w.Content(path, after)
			if oldErr != nil || nowErr != nil {
				file.Omitted = notKept
			} else {
				d.compare(&file, old, now)
			}
		}
		if diff.Files = append(diff.Files, file); ctx.Err() != nil {
			return diff, ctx.Err()
		}
	}
	return diff, nil
}

// renames pairs new files with deleted ones that were just the same.
func renames(changes snapshot.Changes, paths []string) (sources map[string]string, renamed map[string]bool) {
	sources, renamed = map[string]string{}, map[string]bool{}
	gone := map[snapshot.Sum][]string{}
	for _, path := range paths {
		if before := changes.Before[path]; !changes.After[path].HasContent() && before.Size > 0 {
			gone[before.Sum] = append(gone[before.Sum], path)
		}
	}
	for _, path := range paths {
		after := changes.After[path]
		if twins := gone[after.Sum]; !changes.Before[path].HasContent() && len(twins) > 0 && after.Same(changes.Before[twins[0]]) {
			sources[path], renamed[twins[0]], gone[after.Sum] = twins[0], true, twins[1:]
		}
	}
	return sources, renamed
}

// gitMode is "" for what has no content.
func gitMode(state snapshot.State) string {
	switch state.Kind {
	case snapshot.File:
		return fmt.Sprintf("100%03o", uint32(state.Mode))
	case snapshot.Link:
		return "120000"
	}
	return ""
}

func describe(path, oldMode, newMode string) undo.FileDiff {
	file := undo.FileDiff{Path: path, Status: undo.Modified, Hunks: []undo.Hunk{}}
	switch {
	case oldMode == "":
		file.Status = undo.Added
	case newMode == "":
		file.Status = undo.Deleted
	case oldMode != newMode:
		file.OldMode, file.NewMode = oldMode, newMode
	}
	return file
}

// differ compares files within the limits of one diff.
type differ struct{ compared, shown int64 }

// admit returns why the versions are not to be compared, or "".
func (d *differ) admit(versions ...snapshot.State) string {
	var size int64
	for _, version := range versions {
		if version.HasContent() {
			size = max(size, version.Size)
		}
	}
	if size > maxFileBytes || d.compared > maxComparedBytes {
		return tooLarge
	}
	d.compared += size
	return ""
}

func (d *differ) compare(file *undo.FileDiff, old, now []byte) {
	from, fromErr := textfile.Decode(old)
	to, toErr := textfile.Decode(now)
	if fromErr != nil || toErr != nil {
		if !slices.Equal(old, now) {
			file.Omitted = binary
		}
		return
	}
	// The edits are of this text, so they fit it.
	unified, _ := udiff.ToUnifiedDiff("", "", from.Text, textfile.LineEdits(from.Text, to.Text), contextLines)
	for _, h := range unified.Hunks {
		hunk := undo.Hunk{OldStart: h.FromLine, NewStart: h.FromLine + file.Added - file.Removed}
		for _, line := range h.Lines {
			d.addLine(file, &hunk, line.Kind, line.Content)
		}
		// An empty side names the line before it.
		if hunk.OldLines == 0 {
			hunk.OldStart--
		}
		if hunk.NewLines == 0 {
			hunk.NewStart--
		}
		file.Hunks = append(file.Hunks, hunk)
	}
	if d.shown > maxShownBytes && len(file.Hunks) > 0 {
		file.Hunks, file.Omitted = []undo.Hunk{}, tooLarge
	}
}

func (d *differ) addLine(file *undo.FileDiff, hunk *undo.Hunk, kind udiff.OpKind, line string) {
	mark := " "
	switch kind {
	case udiff.Insert:
		mark, file.Added, hunk.NewLines = "+", file.Added+1, hunk.NewLines+1
	case udiff.Delete:
		mark, file.Removed, hunk.OldLines = "-", file.Removed+1, hunk.OldLines+1
	default:
		hunk.OldLines, hunk.NewLines = hunk.OldLines+1, hunk.NewLines+1
	}
	text, ended := strings.CutSuffix(line, "\n")
	if hunk.Lines = append(hunk.Lines, mark+strings.ToValidUTF8(text, "\uFFFD")); !ended {
		hunk.Lines = append(hunk.Lines, `\ No newline at end of file`)
	}
	d.shown += int64(len(line)) + 1
}
