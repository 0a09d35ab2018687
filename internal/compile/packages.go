package compile

import (
	"path/filepath"
	"slices"
	"strings"
)

// Installed reports whether a path lies in a node_modules folder, and so is not the author's to edit.
func Installed(file string) bool {
	return slices.Contains(strings.Split(filepath.ToSlash(file), "/"), "node_modules")
}
