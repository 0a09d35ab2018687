package packages

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/suggest"
)

// switchBundle takes a bundle out of the profile's list, or puts it back where it was.
func (t *transaction) switchBundle(name string, enabled bool) {
	bundles, installed := t.profile.DSH.Profile.Bundles, t.profile.DSH.Installed[name]
	switch at := slices.Index(bundles, name); {
	case enabled == (at >= 0):
		return
	case enabled:
		at = len(bundles)
		if installed.Position > 0 {
			at = min(at, installed.Position-1)
		}
		t.profile.list(slices.Insert(bundles, at, name))
		t.adds, installed.Position = true, 0
	default:
		t.profile.unlist(name)
		installed.Position = at + 1
	}
	t.profile.set(installed, "dsh", "installed", name)
}

// switchRow has the profile's patch switch a row, by one line at its end.
func (t *transaction) switchRow(id string, enabled bool) error {
	names := slices.Sorted(maps.Keys(t.profile.Dependencies))
	for _, row := range t.before {
		names = append(append(names, row.Groups...), row.ID)
	}
	if t.before != nil && !slices.Contains(names, id) {
		return fmt.Errorf("profile %s has no bundle or row %q%s", t.run.Profile, id, suggest.Hint(id, names))
	}
	t.adds = true
	t.checks = append(t.checks, func(after []launch.Row) error {
		i := slices.IndexFunc(after, func(row launch.Row) bool { return row.ID == id })
		if i >= 0 && !enabled && !after[i].Disabled {
			return fmt.Errorf("row %s is inserted or switched on after the profile's patch; see %s", id, after[i].Place)
		}
		return nil
	})
	return t.editPatch(func(lines []string) []string {
		// Taking back the opposite line restores what the row had, which may be an expression.
		if rest := without(lines, switchLine(id, !enabled)); len(rest) < len(lines) {
			return rest
		}
		return append(without(lines, switchLine(id, enabled)), indentOf(lines)+switchLine(id, enabled))
	})
}

// forgetSwitches drops the lines for a bundle's rows, which would address nothing without it.
func (t *transaction) forgetSwitches(bundle string) error {
	return t.editPatch(func(lines []string) []string {
		for _, row := range t.before {
			if row.Origin == bundle {
				lines = without(without(lines, switchLine(row.ID, true)), switchLine(row.ID, false))
			}
		}
		return lines
	})
}

func switchLine(id string, enabled bool) string {
	return fmt.Sprintf("- { id: %s, disabled: %t }", jsonx.Must(id), !enabled)
}

// editPatch changes whole lines, so that all else stays as the user wrote it.
func (t *transaction) editPatch(edit func(lines []string) []string) error {
	text, err := readText(filepath.Join(t.dir, patchFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	old := strings.Split(strings.TrimRight(text, "\r\n"), newline)
	if first := slices.IndexFunc(old, isContent); first >= 0 && strings.TrimSpace(old[first]) == "[]" {
		old = slices.Delete(old, first, first+1)
	}
	lines := edit(slices.Clone(old))
	if slices.Equal(lines, old) {
		return nil
	}
	if !slices.ContainsFunc(lines, isContent) {
		lines = append(lines, "[]") // DeepSeek Harness refuses a file of comments alone
	}
	return t.write(patchFile, []byte(strings.Join(lines, newline)+newline))
}

func isContent(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#' && line != "---"
}

func indentOf(lines []string) string {
	if first := slices.IndexFunc(lines, isContent); first >= 0 {
		return strings.TrimSuffix(lines[first], strings.TrimLeft(lines[first], " "))
	}
	return ""
}

func without(lines []string, line string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(other string) bool { return strings.TrimSpace(other) == line })
}
