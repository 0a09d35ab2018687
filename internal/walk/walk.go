// Package walk lists the regular files under a folder, in parallel, leaving out
// what ripgrep leaves out: dot files and whatever ignore files name.
//
// A walk never follows a symbolic link below its root and never opens a FIFO,
// socket or device. A Cache makes later walks cheaper and never changes their result.
package walk

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/internal/realfile"
)

// Options selects files. The zero value selects what ripgrep searches by default.
// The folders of version control systems, such as .git, are never entered.
type Options struct {
	// Hidden includes files and folders whose names start with a dot.
	Hidden bool
	// Ignored includes what ignore files name.
	Ignored bool
	// Include keeps only the files that match. As in ripgrep, a file that
	// matches is kept though hidden or ignored, unless a folder above it is.
	Include *Glob
	// Deny bars a file or a whole folder, given its absolute path free of
	// symbolic links. No other option overrides it. It is called concurrently.
	Deny func(path string) bool
	// Cleared, if set, is a resolved root under which Deny bars nothing, and so need not be asked.
	Cleared string
	// Cache, if set, remembers folders from one walk to the next.
	Cache *Cache
	// Unreadable, if set, hears of each folder that could not be listed. It is called concurrently.
	Unreadable func(path string, err error)
	// Other, if set, hears of every folder and symbolic link, and of each file
	// that is left out. It is called concurrently.
	Other func(path string, selected bool)
}

// File is a regular file met by a walk. It is valid only during the visit.
type File struct {
	dir  *folder
	name string
}

// Path is the file's path from the root, with forward slashes.
func (f File) Path() string { return f.dir.rel + f.name }

// Stamp returns the file's present state without opening it.
func (f File) Stamp() (Stamp, error) { return f.dir.handle.stamp(f.name) }

// At names the file for a call such as fstatat: by a folder's descriptor and its
// name there, or by its absolute path where folders have no descriptors.
func (f File) At() (folder int, name string) { return f.dir.handle.locate(f.name) }

// Open opens the file for reading.
func (f File) Open() (Reader, error) { return f.dir.handle.openFile(f.name) }

// Reader is an open file.
type Reader interface {
	io.ReadCloser
	// Settled returns the file's stamp, and whether every later change to the
	// content is certain to change it. Call it before reading.
	Settled() (Stamp, bool)
}

// Stamp identifies one state of a file. Times are Unix nanoseconds.
type Stamp struct {
	ID       FileID
	Size     int64
	Modified int64
	Changed  int64
}

// FileID identifies a file whatever its name. It is zero except on Linux.
type FileID struct{ Device, Inode uint64 }

// Walk calls visit for each selected file under the folder root, from several
// goroutines and in no set order. It ends at the first error that visit returns.
func Walk(ctx context.Context, root string, opts Options, visit func(File) error) error {
	root, err := Resolve(root)
	if err != nil {
		return err
	}
	if opts.Deny != nil && opts.Deny(root) {
		return nil
	}
	h, err := openRoot(root)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &walker{Options: opts, ctx: ctx, stop: stop, visit: visit}
	w.allClear = root == opts.Cleared
	top := &folder{handle: h, abs: withSlash(filepath.ToSlash(root))}
	if !w.Ignored {
		top.rules = w.rulesAbove(root)
	}
	if err := w.enter(top); err != nil {
		return err
	}
	w.queue.drain(w.run)
	return context.Cause(ctx)
}

// List returns the paths of the selected files, relative to root and in Compare's order.
func List(ctx context.Context, root string, opts Options) ([]string, error) {
	var (
		mu    sync.Mutex
		paths []string
	)
	err := Walk(ctx, root, opts, func(f File) error {
		mu.Lock()
		defer mu.Unlock()
		paths = append(paths, f.Path())
		return nil
	})
	slices.SortFunc(paths, Compare)
	return paths, err
}

// Compare orders slash-separated paths name by name, which keeps a folder's files together.
func Compare(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// Resolve returns path as Options.Deny sees it: absolute and free of symbolic links.
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		cwd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = realfile.Join(cwd, path)
	}
	return realfile.Resolve(path)
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }

// folder is an open directory, closed when the last task that needs it is done.
type folder struct {
	handle   handle
	abs, rel string // each ends in a slash, but the root's rel is empty
	rules    *rules
	users    atomic.Int32
}

func (d *folder) release() {
	if d.users.Add(-1) == 0 {
		d.handle.close()
	}
}

// task is one subfolder of dir to enter, or some of its files to visit.
type task struct {
	dir   *folder
	sub   string
	files []entry
}

// filesPerTask lets all workers share one very large folder.
const filesPerTask = 64

type walker struct {
	Options
	ctx   context.Context
	stop  context.CancelCauseFunc
	visit func(File) error
	queue queue
	// allClear spares building a path for each file.
	allClear bool
}

// enter lists d and queues what it holds.
func (w *walker) enter(d *folder) error {
	d.users.Store(1)
	defer d.release()
	l, err := w.list(d)
	if err != nil {
		return err
	}
	var tasks []task
	for _, e := range l.folders {
		enters := w.enters(d, e)
		if w.tell(d, e, enters); enters {
			tasks = append(tasks, task{dir: d, sub: e.name})
		}
	}
	for _, e := range l.links {
		w.tell(d, e, w.Other != nil && w.visits(d, e))
	}
	for files := range slices.Chunk(l.files, filesPerTask) {
		tasks = append(tasks, task{dir: d, files: files})
	}
	d.users.Add(int32(len(tasks)))
	w.queue.push(tasks)
	return nil
}

func (w *walker) run(t task) {
	defer t.dir.release()
	if t.sub != "" && w.ctx.Err() == nil {
		w.descend(t.dir, t.sub)
	}
	for _, e := range t.files {
		if w.ctx.Err() != nil {
			return
		}
		if !w.visits(t.dir, e) {
			w.tell(t.dir, e, false)
		} else if err := w.visit(File{t.dir, e.name}); err != nil {
			w.stop(err)
		}
	}
}

func (w *walker) tell(d *folder, e entry, selected bool) {
	if w.Other != nil {
		w.Other(d.rel+e.name, selected)
	}
}

func (w *walker) descend(parent *folder, name string) {
	h, err := parent.handle.openFolder(name)
	if err == nil {
		err = w.enter(&folder{handle: h, abs: parent.abs + name + "/", rel: parent.rel + name + "/", rules: parent.rules})
	}
	if err != nil && w.Unreadable != nil {
		w.Unreadable(parent.rel+name, err)
	}
}

func (w *walker) enters(d *folder, e entry) bool {
	switch e.name {
	case ".git", ".svn", ".hg", ".bzr", ".jj", ".sl":
		return false
	}
	return w.wanted(e) && (w.Include == nil || w.Include.mayHold(d, e.name)) && !w.denied(d.abs, e.name)
}

func (w *walker) visits(d *folder, e entry) bool {
	switch {
	case e.name == ".git": // a linked work tree's pointer to its repository
		return false
	case w.Include != nil:
		return w.Include.match(d, e.name) && !w.denied(d.abs, e.name)
	}
	return w.wanted(e) && !w.denied(d.abs, e.name)
}

func (w *walker) wanted(e entry) bool {
	if e.verdict != unnamed && !w.Ignored {
		return e.verdict == kept
	}
	return w.Hidden || e.name[0] != '.'
}

func (w *walker) denied(dir, name string) bool {
	return w.Deny != nil && !w.allClear && w.Deny(filepath.FromSlash(dir+name))
}
