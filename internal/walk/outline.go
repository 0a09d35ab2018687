package walk

import (
	"os"
	"path/filepath"
	"slices"
)

// Shelf is the names in one folder, each list sorted.
type Shelf struct {
	// Path is from the root, with a slash at the end; the root's is empty.
	Path           string
	Folders, Files []string
	// Partial says that the folder holds more names than were read.
	Partial bool
}

// Outline shows visit the folders under root, the shallowest first, until it
// returns false. It reads at most maxNames names of each, so its cost does not
// depend on the size of the tree. It leaves out what [Walk] does by default,
// and the folders that deny bars.
func Outline(root string, maxNames int, deny func(path string) bool, visit func(Shelf) bool) error {
	root, err := Resolve(root)
	if err != nil {
		return err
	}
	w := &walker{}
	queue := []*folder{{abs: withSlash(filepath.ToSlash(root)), rules: w.rulesAbove(root)}}
	for ; len(queue) > 0; queue = queue[1:] {
		d := queue[0]
		if deny(filepath.Clean(d.abs)) {
			continue
		}
		l, partial := sample(d.abs, maxNames)
		d.rules = w.extend(d.rules, d.abs, l.markers)
		d.rules.judge(d.abs, l)
		shelf := Shelf{Path: d.rel, Folders: w.names(d, l.folders, w.enters), Files: w.names(d, l.files, w.visits), Partial: partial}
		if !visit(shelf) {
			break
		}
		for _, name := range shelf.Folders {
			queue = append(queue, &folder{abs: d.abs + name + "/", rel: d.rel + name + "/", rules: d.rules})
		}
	}
	return nil
}

func (w *walker) names(d *folder, entries []entry, keep func(*folder, entry) bool) (names []string) {
	for _, e := range entries {
		if keep(d, e) {
			names = append(names, e.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sample lists the start of a folder. One that can't be read is empty.
func sample(dir string, maxNames int) (l *listing, partial bool) {
	l = &listing{}
	f, err := os.Open(dir)
	if err != nil {
		return l, false
	}
	defer f.Close()
	entries, _ := f.ReadDir(maxNames + 1)
	for _, e := range entries {
		l.add(e.Name(), e.Type().IsRegular(), e.IsDir(), false)
	}
	if len(entries) <= maxNames {
		return l, false
	}
	for _, name := range markerNames { // they may lie in the unread part
		if info, err := os.Lstat(dir + name); err == nil {
			l.add(name, info.Mode().IsRegular(), info.IsDir(), false)
		}
	}
	return l, true
}
