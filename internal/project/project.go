// Package project finds the root of the project that a folder belongs to.
package project

import (
	"os"
	"path/filepath"
)

// Root returns the nearest folder from dir upward that holds one of the
// markers, by default .git. Without one, dir is its own root.
func Root(dir string, markers ...string) string {
	if len(markers) == 0 {
		markers = []string{".git"}
	}
	for at := dir; ; at = filepath.Dir(at) {
		for _, marker := range markers {
			if _, err := os.Lstat(filepath.Join(at, marker)); err == nil {
				return at
			}
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}
