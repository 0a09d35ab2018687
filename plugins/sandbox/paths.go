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

// canonical resolves a path as far as it can be.
func canonical(path string) string {
	path, _ = realfile.Trace(path)
	return path
}

// from resolves a path that a file in dir mentions.
func from(dir, path string) string { return realfile.Join(dir, filepath.FromSlash(path)) }

// expandHome takes the home as given, since [places] have theirs resolved.
func expandHome(path, user string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return user + path[1:]
	}
	return path
}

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
	file, _, err := realfile.OpenLinked(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return strings.TrimPrefix(string(data), "\ufeff")
}
