package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/walk"
)

// Limits bound the work and the space that one record may take.
type Limits struct {
	// MaxFileBytes is the size of the largest file that is copied.
	MaxFileBytes int64 `json:"maxFileBytes"`
	// MaxCopyBytes bounds the copies of one workspace, and those of one turn. Small files go first.
	MaxCopyBytes int64 `json:"maxCopyBytes"`
	// MaxFiles is the size of the largest workspace in which commands are followed.
	MaxFiles int `json:"maxFiles"`
	// GitFromFiles is how many files there must be to copy before git's objects stand in for them.
	GitFromFiles int `json:"gitFromFiles"`
	// Exclude names files and folders that count as ignored everywhere.
	Exclude []string `json:"exclude"`
}

// Workspace is a folder and the store of its records.
type Workspace struct {
	Limits
	// Root has no symbolic link in it.
	Root string
	// Store is shared by all workspaces.
	Store string
	// Hidden lists absolute paths that must not be read.
	Hidden func() []string
	// Git runs git in Root.
	Git Git

	// original is the root whose records apply, if this is a copy of it.
	original string
}

func (w *Workspace) dir() string {
	return filepath.Join(w.Store, fmt.Sprintf("%.8x", sha256.Sum256([]byte(cmp.Or(w.original, w.Root)))))
}

func (w *Workspace) abs(path string) string {
	return w.Root + string(filepath.Separator) + filepath.FromSlash(path)
}

// Rel gives a resolved path as trees have it, if it lies in the workspace.
func (w *Workspace) Rel(path string) (string, bool) {
	rel, inside := realfile.Below(w.Root, path)
	return filepath.ToSlash(rel), inside
}

// view reads the workspace, minding what was hidden when it was made.
type view struct {
	*Workspace
	// hidden holds paths from Root, which is ".".
	hidden map[string]bool
}

func (w *Workspace) view() view {
	v := view{w, map[string]bool{}}
	for _, path := range append(w.Hidden(), w.Store) {
		if rel, inside := w.Rel(path); inside {
			v.hidden[rel] = true
		} else if _, above := realfile.Below(path, w.Root); above {
			v.hidden["."] = true
		}
	}
	return v
}

// stat does not mind links or hidden folders on the way to path.
func (v view) stat(path string) State { return v.statAt(path, noFolder, v.abs(path)) }

// noFolder goes with an absolute path.
const noFolder = -1

func (v view) statAt(path string, folder int, name string) State {
	if v.hidden[path] || strings.EqualFold(path[strings.LastIndexByte(path, '/')+1:], ".git") {
		return State{Kind: Unseen}
	}
	now := time.Now().UnixNano()
	state, err := lstat(folder, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return State{Kind: Unseen}
	}
	if state.HasContent() {
		state.settled = state.changed < now-state.tick()
	}
	return state
}

// look finds the state of a path, without its content. Seen remembers the folders on the way.
func (v view) look(path string, seen Tree) State {
	if v.hidden["."] || !filepath.IsLocal(path) {
		return State{Kind: Unseen}
	}
	if folder := parent(path); folder != "" {
		above, known := seen[folder]
		if !known {
			above = v.look(folder, seen)
			seen[folder] = above
		}
		if above.Kind == Unseen {
			return above
		} else if above.Kind != Folder {
			return State{}
		}
	}
	return v.stat(path)
}

// Look finds the present states of paths, without their content.
func (w *Workspace) Look(paths []string) Tree { return w.view().lookAll(paths) }

func (v view) lookAll(paths []string) Tree {
	found, seen := make(Tree, len(paths)), Tree{}
	for _, path := range paths {
		found[path] = v.look(path, seen)
	}
	return found
}

// read returns the content of a file or link, unless it has grown since state. It may use buffer.
func (w *Workspace) read(path string, state State, buffer []byte) ([]byte, error) {
	if state.Kind == Link {
		target, err := os.Readlink(w.abs(path))
		return []byte(target), err
	}
	return realfile.ReadSeen(filepath.Join(w.Root, path), state.Size, buffer)
}

// ErrTooMany says that a workspace has more files than [Limits.MaxFiles].
var ErrTooMany = errors.New("the workspace has too many files")

// scan returns the states that may differ from those in known, without their content.
func (v view) scan(ctx context.Context, known Tree) (Tree, error) {
	var mu sync.Mutex
	delta, met := Tree{}, make([]string, 0, len(known))
	meet := func(path string, now State) error {
		old, listed := known[path]
		mu.Lock()
		defer mu.Unlock()
		if listed {
			met = append(met, path)
		}
		if !old.looksLike(now) || old.inode != now.inode || now.HasContent() && (!old.settled || old.changed != now.changed) {
			delta[path] = now
		}
		if max(len(met), len(delta)) > v.MaxFiles {
			return ErrTooMany
		}
		return nil
	}
	err := walk.Walk(ctx, v.Root, walk.Options{
		Hidden: true, Deny: v.denies,
		Other: func(path string, selected bool) {
			now := State{Kind: Unseen}
			if selected {
				now = v.stat(path)
			}
			_ = meet(path, now) // the next file reports it
		},
		Unreadable: func(path string, _ error) {
			mu.Lock()
			defer mu.Unlock()
			delta[path] = State{Kind: Unseen}
		},
	}, func(f walk.File) error {
		path := f.Path()
		folder, name := f.At()
		return meet(path, v.statAt(path, folder, name))
	})
	if err == nil && len(met) < len(known) {
		addMissing(delta, known, met)
	}
	return delta, err
}

func addMissing(delta, known Tree, met []string) {
	present := make(map[string]struct{}, len(met))
	for _, path := range met {
		present[path] = struct{}{}
	}
	for path := range known {
		if _, ok := present[path]; !ok {
			delta[path] = State{}
		}
	}
}

func (v view) denies(path string) bool {
	rel, below := strings.CutPrefix(path, v.Root+string(filepath.Separator))
	return below && (v.hidden[filepath.ToSlash(rel)] || slices.Contains(v.Exclude, filepath.Base(rel))) || v.hidden["."]
}
