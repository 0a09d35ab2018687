package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/internal/realfile"
)

const maxLinks = 40 // as the kernel has it

// follow resolves every link in an absolute path, also a dangling one, and
// returns the links that it passed: replacing one would change the outcome.
func follow(path string) (resolved string, links []string) {
	if confine.Linkless(path) {
		return filepath.Clean(path), nil
	}
	const separator = string(filepath.Separator)
	resolved = filepath.VolumeName(path) + separator
	rest := path[len(resolved)-1:]
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		if name == "" {
			continue
		}
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			resolved = next
			continue
		}
		links = append(links, next)
		if volume := filepath.VolumeName(target); filepath.IsAbs(target) {
			resolved, target = volume+separator, target[len(volume):]
		}
		rest = target + separator + rest
	}
	return resolved, links
}

func canonical(path string) string {
	path, _ = follow(path)
	return path
}

// from resolves a path that a file in dir mentions.
func from(dir, path string) string { return realfile.Join(dir, filepath.FromSlash(path)) }

// fold gives the form in which this system's usual file systems compare names.
func fold(path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(path)
	}
	return path
}

func within(path, root string) bool { return confine.Within(fold(path), fold(root)) }

// nearest returns the length of the longest root that holds path, or 0.
func nearest(path string, roots []string) (length int) {
	for _, root := range roots {
		if len(root) > length && within(path, root) {
			length = len(root)
		}
	}
	return length
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// under joins dir with each of some space-separated names.
func under(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func unique(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}

// readSmall reads a settings file that a command may have made a pipe, or huge.
func readSmall(path string) string {
	if !exists(path) {
		return ""
	}
	file, _, err := realfile.Open(canonical(path))
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return strings.TrimPrefix(string(data), "\ufeff")
}
