package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/dsh/dsh/internal/confine"
)

// The search for nested repositories goes breadth first, this far.
const (
	scanDepth   = 5
	scanFolders = 1000
)

// A scanner finds a workspace's repositories. It runs around every command, so
// it lists again only the folders that have changed.
type scanner struct {
	mu      sync.Mutex
	folders map[string]folder
}

type folder struct {
	id       uint64
	changed  time.Time // zero if the listing can't be reused
	children []string
	gits     []string
}

// scan returns each .git, and each bare repository named like one, below root.
func (s *scanner) scan(root string) (gits []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folders == nil || len(s.folders) > 2*scanFolders { // forget folders that are gone
		s.folders = map[string]folder{}
	}
	level, room := []string{root}, scanFolders
	for range scanDepth {
		var next []string
		room -= len(level)
		for _, dir := range level {
			f := list(dir, s.folders[dir])
			s.folders[dir] = f
			gits, next = append(gits, f.gits...), append(next, f.children[:min(len(f.children), room-len(next))]...)
		}
		level = next
	}
	return gits
}

func list(dir string, old folder) (f folder) {
	id, changed := confine.LastChange(dir)
	if id == old.id && changed.Equal(old.changed) && !changed.IsZero() {
		return old
	}
	// Another change within the same tick of the clock would leave the time as it is.
	if time.Since(changed) > 50*time.Millisecond {
		f.id, f.changed = id, changed
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := fold(entry.Name()); {
		case name == ".git", entry.IsDir() && strings.HasSuffix(name, ".git") && exists(filepath.Join(dir, entry.Name(), "HEAD")):
			f.gits = append(f.gits, filepath.Join(dir, entry.Name()))
		case entry.IsDir() && name != "node_modules":
			f.children = append(f.children, filepath.Join(dir, entry.Name()))
		}
	}
	return f
}
