package grep

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/dsh/dsh/internal/walk"
)

// tree is a folder that is changed in every way that might fool a cache.
type tree struct {
	*rand.Rand
	root     string
	mappings [][]byte
}

var words = []string{"alpha1", "bravo2", "carol3", "delta4", "eagle5", "frost6"}

func (f *tree) folder() string { return filepath.Join(f.root, pick(f.Rand, "", "a", "b", "a/c")) }
func (f *tree) file() string   { return filepath.Join(f.folder(), pick(f.Rand, "x", "y", "z.log")) }
func (f *tree) text() []byte   { return []byte(pick(f.Rand, words...) + "\n") }

func (f *tree) write(path string, text []byte) {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	_ = os.WriteFile(path, text, 0o644)
}

// behindMtime makes a change and then puts back the times of path and its folder.
func behindMtime(path string, change func()) {
	for _, p := range []string{path, filepath.Dir(path)} {
		if info, err := os.Stat(p); err == nil {
			defer func() { _ = os.Chtimes(p, info.ModTime(), info.ModTime()) }()
		}
	}
	change()
}

func (f *tree) mapFile(path string) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer file.Close()
	mapping := must(unix.Mmap(int(file.Fd()), 0, 7, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED))
	if mapping[0] != 0 { // a load before the store: on some file systems the store then moves no time
		copy(mapping, f.text())
	}
	f.mappings = append(f.mappings, mapping)
}

func (f *tree) unmap() {
	for _, mapping := range f.mappings {
		check(unix.Munmap(mapping))
	}
	f.mappings = nil
}

// change may fail, as when its file is missing: that is one more kind of step.
func (f *tree) change() {
	switch path := f.file(); f.IntN(12) {
	case 0:
		f.write(path, f.text())
	case 1:
		behindMtime(path, func() { f.write(path, f.text()) })
	case 2:
		behindMtime(path, func() { f.write(path+".new", f.text()); _ = os.Rename(path+".new", path) })
	case 3:
		behindMtime(path, func() { _ = os.Remove(path); f.write(f.file(), f.text()) })
	case 4:
		_ = os.Rename(path, f.file())
	case 5:
		_ = unix.Renameat2(unix.AT_FDCWD, f.root+"/a", unix.AT_FDCWD, f.root+"/b", unix.RENAME_EXCHANGE)
	case 6:
		_ = os.Link(path, f.file())
	case 7:
		rules := filepath.Join(f.folder(), pick(f.Rand, ".gitignore", ".ignore", ".git/info/exclude", "../.ignore"))
		behindMtime(rules, func() { f.write(rules, []byte(pick(f.Rand, "*.log", "!x   ", "x    ", "c/   ", "#    "))) })
	case 8:
		f.mapFile(path)
	case 9, 10:
		for _, mapping := range f.mappings {
			copy(mapping, f.text())
		}
		if f.IntN(3) == 0 {
			f.unmap()
		}
	case 11:
		_ = os.RemoveAll(filepath.Join(f.folder(), ".git"))
	}
}

// age lets the clock pass the age below which no change is trusted.
func age() { time.Sleep(30 * time.Millisecond) }

// indexedDir returns a folder on a file system for which summaries are kept.
func indexedDir(t *testing.T) string {
	dir := t.TempDir()
	var st unix.Statfs_t
	check(unix.Statfs(dir, &st))
	if kind := uint32(st.Type); kind != unix.EXT4_SUPER_MAGIC && kind != unix.XFS_SUPER_MAGIC && kind != unix.BTRFS_SUPER_MAGIC {
		t.Skip("no summaries are kept on this file system")
	}
	return dir
}

func TestARememberedSearchEqualsAPlainScan(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			f := &tree{Rand: rand.New(rand.NewPCG(seed, 3)), root: filepath.Join(indexedDir(t), "root")}
			defer f.unmap()
			for range 20 {
				f.write(f.file(), f.text())
			}
			remembering := Options{MaxBytes: 1 << 20, Index: NewIndex(1 << 20), Files: walk.Options{Cache: new(walk.Cache)}}
			for step := range 80 {
				if f.change(); f.IntN(4) == 0 {
					age()
				}
				for _, word := range words {
					p := must(Compile(word))
					want := must(Search(t.Context(), f.root, p, Options{MaxBytes: 1 << 20}))
					if diff := cmp.Diff(want, must(Search(t.Context(), f.root, p, remembering))); diff != "" {
						t.Fatalf("step %d, %s: %s", step, word, diff)
					}
				}
			}
			if len(remembering.Index.records) == 0 {
				t.Error("nothing was remembered, so nothing was proved")
			}
		})
	}
}

func TestSearchesThatRaceWithWritesLeaveNothingStale(t *testing.T) {
	t.Parallel()
	f := &tree{Rand: rand.New(rand.NewPCG(1, 4)), root: filepath.Join(indexedDir(t), "root")}
	defer f.unmap()
	f.write(f.file(), f.text())
	remembering := Options{MaxBytes: 1 << 20, Index: NewIndex(1 << 20), Files: walk.Options{Cache: new(walk.Cache)}}
	for round := range 12 {
		age()
		var searches sync.WaitGroup
		for _, word := range words {
			searches.Go(func() { must(Search(t.Context(), f.root, must(Compile(word)), remembering)) })
		}
		for range 10 {
			f.change()
		}
		searches.Wait()
		for _, word := range words {
			p := must(Compile(word))
			want := must(Search(t.Context(), f.root, p, Options{MaxBytes: 1 << 20}))
			if diff := cmp.Diff(want, must(Search(t.Context(), f.root, p, remembering))); diff != "" {
				t.Fatalf("round %d, %s: %s", round, word, diff)
			}
		}
	}
}

func TestAFullIndexStaysBoundedAndMovesToTheTreeInUse(t *testing.T) {
	t.Parallel()
	const limit = 50 * recordBytes
	dir, f := indexedDir(t), new(tree)
	for i := range 400 {
		f.write(filepath.Join(dir, fmt.Sprint(i%2), fmt.Sprint(i)), []byte(strings.Repeat("text\n", i)+"needle"))
	}
	age()
	opts, p := Options{MaxBytes: 1 << 20, Index: NewIndex(limit)}, must(Compile("needle"))
	var first walk.FileID
	for _, sub := range []string{"0", "1"} {
		for id := range opts.Index.records {
			first = id
		}
		for range keepSearches + 2 {
			if found := must(Search(t.Context(), filepath.Join(dir, sub), p, opts)); len(found) != 200 {
				t.Fatalf("found %d files", len(found))
			}
		}
		if held := opts.Index.bytes.Load(); held < limit || held > limit*3/2 || opts.Index.records[first] != nil {
			t.Errorf("tree %s: %d bytes held, old record %v", sub, held, opts.Index.records[first])
		}
	}
}
