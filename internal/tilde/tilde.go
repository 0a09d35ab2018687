// Package tilde reads a path as a shell would.
package tilde

import (
	"os"
	"strings"
)

// Expand replaces a leading ~ with the user's home. If there is none, the path
// comes back unchanged, with the error.
func Expand(path string) (string, error) {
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
