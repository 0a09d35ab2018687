// Package paths reads and writes the other spellings of a path: with a leading ~, and as a file: URL.
package paths

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/dsh/dsh/internal/realfile"
)

// ExpandHome replaces a leading ~ with the user's home. If there is none, the path
// comes back unchanged, with the error.
func ExpandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, err
	}
	return home + rest, nil
}

// Absolute reads a configured path: ~ is the user's home, and a relative one starts at cwd.
func Absolute(path, cwd string) string {
	path, _ = ExpandHome(path) // without a home, nothing is found there
	return filepath.Clean(realfile.Join(cwd, path))
}

// URL is the file: URL of an absolute path.
func URL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// FolderURL is [URL] with a slash at the end, so that relative URLs start inside the folder.
func FolderURL(dir string) string { return strings.TrimSuffix(URL(dir), "/") + "/" }

// FromURL is the path that a file: URL names. It fails for any other text.
func FromURL(address string) (string, bool) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" {
		return "", false
	}
	if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
		u.Path = drive
	}
	return filepath.FromSlash(u.Path), true
}
