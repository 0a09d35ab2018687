package realfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40 // as the kernel has it
)

// Resolve follows the links in an absolute path, also those that lead to
// nothing yet. As in the kernel, ".." applies to where a link leads.
func Resolve(path string) (string, error) {
	r := resolver{leap: filepath.EvalSymlinks}
	if resolved := r.resolve(path); r.err == nil {
		return resolved, nil
	}
	return "", r.err
}

// Trace is [Resolve] for guarding a path. It also returns the links that it
// passed, as replacing one would change the outcome, and it never fails: a name
// that can't be followed stands for itself.
func Trace(path string) (resolved string, links []string) {
	r := resolver{leap: func(string) (string, error) { return "", fs.ErrNotExist }}
	resolved = r.resolve(path)
	return resolved, r.links
}

type resolver struct {
	// leap resolves a whole path, or says with fs.ErrNotExist to go a name at a time.
	leap  func(path string) (string, error)
	links []string
	err   error
}

func (r *resolver) resolve(path string) string {
	if filepath.IsAbs(path) && linkless(path) {
		return filepath.Clean(path)
	}
	resolved, err := r.leap(path)
	if err == nil {
		return resolved
	}
	folder, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), separator))
	if !errors.Is(err, fs.ErrNotExist) || name == "" || folder == "" {
		r.err = cmp.Or(r.err, err)
		return filepath.Clean(path)
	}
	folder = r.resolve(folder)
	resolved = filepath.Join(folder, name)
	destination, err := os.Readlink(resolved)
	if err != nil {
		return resolved // no link: this is where the file is, or would be
	}
	if len(r.links) == maxLinks {
		r.err = syscall.ELOOP
		return resolved
	}
	r.links = append(r.links, resolved)
	return r.resolve(Join(folder, destination))
}

// Join starts a relative path at folder. It leaves ".." alone, which means
// something else after a link.
func Join(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(folder, separator) + separator + path
}

// Below returns path as seen from root, and whether it is root or lies in it.
// It goes by names alone, so resolve both first where links matter.
func Below(root, path string) (rel string, inside bool) {
	rel, err := filepath.Rel(root, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
