package drafts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyTheDraftsOfTheDeadAreSwept(t *testing.T) {
	lists, dir := t.TempDir(), t.TempDir()
	file := func(name string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	stop := ListIn(lists)
	for range 1000 {
		Note(strings.Repeat("x", 200))()
	}
	live := file("live.tmp")
	done := Note(live)
	if own.end > 2*reuseFrom {
		t.Errorf("the list has grown to %d bytes", own.end)
	}
	dead := "\x00" + file("dead.tmp") + "\x00" + file("no draft") + "\x00" + file("torn.tmp")
	if err := os.WriteFile(filepath.Join(lists, "dead"), []byte(dead), 0o600); err != nil {
		t.Fatal(err)
	}
	Sweep(lists)
	done()
	stop()
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	kept, _ := os.ReadDir(lists)
	if len(left) != 3 || left[0] != live || len(kept) != 0 {
		t.Errorf("left: %v, and the lists %v", left, kept)
	}
}
