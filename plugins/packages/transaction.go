package packages

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/packages"
	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/compile"
	"github.com/dsh/dsh/kernel"
)

const (
	// lockWait outlasts another process's change, which may wait for rows to start and to be put back.
	lockWait = 30 * time.Second
	// abandonedAfter is the age at which an unused folder of the store can't be an install under way.
	abandonedAfter = 24 * time.Hour
)

// transaction is one change of a profile, made under its lock.
type transaction struct {
	*manager
	profile *manifest
	before  []launch.Row // nil if the profile was broken

	// adds says that the change brings in rows, which must then hold up.
	adds   bool
	checks []func(after []launch.Row) error
	undo   []func() error
	finish []func() error // tidies up once the change stands
}

// change applies edit and then the manifest, checks the outcome, and otherwise undoes it all.
func (m *manager) change(ctx context.Context, edit func(*transaction) error) error {
	if m.dir == "" {
		return errNoProfile
	}
	defer m.prune(m.dir)
	unlock, err := atomicfile.Lock(ctx, filepath.Join(m.dir, manifestFile), lockWait)
	if err != nil {
		return err
	}
	defer unlock()
	t := &transaction{manager: m}
	if err := t.apply(ctx, edit); err != nil {
		for _, undo := range slices.Backward(t.undo) {
			err = errors.Join(err, undo())
		}
		return err
	}
	for _, finish := range append(t.finish, t.sweep) {
		if err := finish(); err != nil {
			m.c.Log().Warn(err.Error())
		}
	}
	packages.Changed.Emit(m.c, kernel.Args{})
	return nil
}

func (t *transaction) apply(ctx context.Context, edit func(*transaction) error) (err error) {
	if err := t.create(); err != nil {
		return err
	}
	if t.profile, err = readManifest(t.dir); err != nil {
		return err
	}
	rows, broken := t.loader.Plan()
	if broken == nil {
		t.before = rows
	}
	original := string(t.profile.text)
	if err := edit(t); err != nil {
		return err
	}
	if string(t.profile.text) != original {
		text, err := t.profile.encode()
		if err == nil {
			err = t.write(manifestFile, text)
		}
		if err != nil {
			return err
		}
	}
	switch rows, err = t.loader.Plan(); {
	case err != nil && broken != nil && !t.adds: // a step towards mending it
		t.c.Log().Warn("the profile still can't start: " + err.Error())
		return nil
	case err != nil:
		return err
	}
	for _, check := range t.checks {
		if err := check(rows); err != nil {
			return err
		}
	}
	if len(t.loader.Rows()) == 0 { // this process runs none
		return nil
	}
	return t.loader.Reload(ctx)
}

// create gives a new profile its files.
func (t *transaction) create() error {
	if exists(filepath.Join(t.dir, manifestFile)) {
		return nil
	}
	for _, file := range []string{patchFile, "pnpm-workspace.yaml", manifestFile} {
		if path := filepath.Join(t.dir, file); !exists(path) {
			t.undo = append(t.undo, func() error { return os.RemoveAll(path) })
		}
	}
	return t.run.CreateProfile()
}

// write replaces one of the profile's files.
func (t *transaction) write(file string, content []byte) error {
	path := filepath.Join(t.dir, file)
	old, err := bounded.File(path, bounded.Config)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		t.undo = append(t.undo, func() error { return os.RemoveAll(path) })
	case err != nil:
		return err
	default:
		t.undo = append(t.undo, func() error { return atomicfile.Write(path, old) })
	}
	return atomicfile.Write(path, content)
}

// setAside moves a package out of node_modules, to be deleted if the change stands.
func (t *transaction) setAside(name string) error {
	link := t.linkOf(name)
	if _, err := os.Lstat(link); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	aside := filepath.Join(filepath.Dir(link), ".old-"+rand.Text())
	if err := os.Rename(link, aside); err != nil {
		return err
	}
	t.undo = append(t.undo, func() error { return os.Rename(aside, link) })
	t.finish = append(t.finish, func() error { t.discard(aside); return nil })
	return nil
}

// link makes target the package of this name. Over an older link it does so in one step.
func (t *transaction) link(name, target string) error {
	link := t.linkOf(name)
	old, err := os.Readlink(link)
	if err == nil {
		t.undo = append(t.undo, func() error { return relink(link, old) })
		return relink(link, target)
	}
	if err := t.setAside(name); err != nil {
		return err
	}
	t.undo = append(t.undo, func() error { t.discard(link); return nil })
	return relink(link, target)
}

func relink(link, target string) error {
	if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(link), ".new-"+rand.Text())
	if err := os.Symlink(target, draft); err != nil {
		return err
	}
	return errors.Join(os.Rename(draft, link), os.RemoveAll(draft))
}

// retire deletes a package's folder in the store once the change stands.
func (t *transaction) retire(name string) {
	if folder := t.profile.DSH.Installed[name].Folder; filepath.IsLocal(folder) && folder != "." {
		t.finish = append(t.finish, func() error { t.discard(filepath.Join(t.dir, storeDir, folder)); return nil })
	}
}

// withdraw uninstalls a package.
func (t *transaction) withdraw(name string) error {
	t.retire(name)
	t.profile.set(nil, "dependencies", name)
	t.profile.set(nil, "dsh", "installed", name)
	t.profile.unlist(name)
	t.checks = append(t.checks, func(after []launch.Row) error {
		for _, row := range after {
			if owner, _ := compile.SplitSpecifier(row.Name); owner == name && !row.Disabled {
				return fmt.Errorf("row %s (%s) still uses %s; take it out first", row.ID, row.Place, name)
			}
		}
		return nil
	})
	t.finish = append(t.finish, func() error { // last, as a running dsh still has its rows
		t.discard(t.linkOf(name))
		return nil
	})
	return t.forgetSwitches(name)
}

// sweep deletes what interrupted installs have left in the store.
func (t *transaction) sweep() error {
	store := filepath.Join(t.dir, storeDir)
	entries, _ := os.ReadDir(store) // there may be none
	profile, err := readManifest(t.dir)
	if err != nil {
		return err
	}
	used := map[string]bool{}
	for _, installed := range profile.DSH.Installed {
		used[installed.Folder] = true
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !used[entry.Name()] && time.Since(info.ModTime()) > abandonedAfter {
			t.discard(filepath.Join(store, entry.Name()))
		}
	}
	return nil
}
