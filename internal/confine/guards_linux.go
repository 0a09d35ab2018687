package confine

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// A guard is one mount that protects a path. The kernel drops such a mount
// when the path is replaced from outside, so each is looked for before each command.
type guard struct {
	kind guardKind
	path string
}

type guardKind int

// In the order of mounting.
const (
	pinned guardKind = iota
	readOnly
	veiled
	shown
	hidden
)

// A veil is a small file system laid over a folder. Unlike a mount on a file,
// it holds while the files under it come and go.
type veil struct{ under, cover int }

// each yields the guards with parents before their children, but pins first.
func (g Guards) each() iter.Seq[guard] {
	var list []guard
	for kind, paths := range [...][]string{pinned: g.Pinned, readOnly: g.ReadOnly, veiled: g.Veiled, shown: g.Shown, hidden: g.Hidden} {
		for _, path := range paths {
			list = append(list, guard{guardKind(kind), path})
		}
	}
	slices.SortStableFunc(list[len(g.Pinned):], func(a, b guard) int { return len(a.path) - len(b.path) })
	return slices.Values(list)
}

func (v *view) holds(guards Guards) bool {
	for g := range guards.each() {
		if held, _ := v.held(g); !held {
			return false
		}
	}
	return true
}

func (v *view) apply(guards Guards) error {
	for g := range guards.each() {
		held, stat := v.held(g)
		if held {
			continue
		}
		err := v.mount(g, stat.Mode&unix.S_IFMT == unix.S_IFDIR)
		if err == nil {
			stat, err = v.stat(g)
			v.mounts[g] = stat.Mnt_id
		}
		// What is closed to the helper is closed to commands too.
		if err != nil && !absent(err) && !errors.Is(err, unix.EACCES) {
			return fmt.Errorf("the sandbox cannot protect %s: %w", g.path, err)
		}
	}
	return nil
}

// held reports whether a guard is in place or has nothing to protect.
func (v *view) held(g guard) (bool, unix.Statx_t) {
	stat, err := v.stat(g)
	if err != nil {
		return absent(err) && g.kind != shown, stat
	}
	// A stronger guard on the same path lies on top, and stands for this one.
	for kind := g.kind; kind <= hidden; kind++ {
		id, ok := v.mounts[guard{kind, g.path}]
		if ok && id == stat.Mnt_id && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 {
			return true, stat
		}
	}
	return false, stat
}

func (v *view) stat(g guard) (stat unix.Statx_t, err error) {
	dir, path := v.locate(g)
	err = unix.Statx(dir, path, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, unix.STATX_TYPE|unix.STATX_MNT_ID, &stat)
	return stat, err
}

// locate says where a guard's mount goes. A folder can't be renamed while it is
// a mount point anywhere in the namespace, so pins go in the covered tree:
// there they don't turn a move out of the folder into one between devices.
func (v *view) locate(g guard) (dir int, path string) {
	if g.kind == pinned {
		for _, root := range v.writable {
			if rel, err := filepath.Rel(root, g.path); err == nil && rel != "." && Within(g.path, root) {
				return v.under[root], rel
			}
		}
	}
	return unix.AT_FDCWD, g.path
}

func (v *view) mount(g guard, folder bool) error {
	dir, path := v.locate(g)
	switch {
	case g.kind == veiled:
		return v.veil(path)
	case g.kind == shown:
		return v.show(path)
	case g.kind == hidden && folder:
		return bind(v.blanks, "dir", dir, path, true)
	case g.kind == hidden:
		return bind(v.blanks, "file", dir, path, true)
	}
	return bind(dir, path, dir, path, g.kind == readOnly)
}

func (v *view) veil(path string) error {
	under, err := openPath(unix.AT_FDCWD, path)
	if err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		unix.Close(under)
		return err
	}
	cover, err := openPath(unix.AT_FDCWD, path)
	if err != nil {
		return err
	}
	if old, ok := v.veils[path]; ok {
		unix.Close(old.under)
		unix.Close(old.cover)
	}
	v.veils[path] = veil{under, cover}
	return bind(cover, ".", unix.AT_FDCWD, path, true) // the helper keeps the writable one
}

// show makes an entry of a veiled folder visible.
func (v *view) show(path string) error {
	veil, ok := v.veils[filepath.Dir(path)]
	if !ok {
		return unix.ENOENT
	}
	name := filepath.Base(path)
	var stat unix.Stat_t
	if err := unix.Fstatat(veil.under, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	if err := makeMountPoint(veil.cover, name, stat.Mode&unix.S_IFMT == unix.S_IFDIR); err != nil {
		return err
	}
	return bind(veil.under, name, unix.AT_FDCWD, path, !slices.Contains(v.writable, path))
}

func absent(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }
