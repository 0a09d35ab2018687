// Package suggest finds what a misspelt name was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxName bounds the quadratic comparison; nobody misspells a longer name.
const maxName = 200

// Nearest returns the candidate that is closest to name, the earliest among
// equals, or "" if none resembles it.
func Nearest(name string, candidates []string) string {
	if len(name) > maxName {
		return ""
	}
	name = strings.ToLower(name)
	best, limit := "", max(2, len(name)/3)+1
	for _, candidate := range candidates {
		if len(candidate) > maxName {
			continue
		}
		if d := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); d < limit && d < len(name) {
			best, limit = candidate, d
		}
	}
	for _, candidate := range candidates {
		if best == "" && len(name) > 2 && strings.Contains(candidate, name) {
			best = candidate
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` for the nearest candidate, or "".
func Hint(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}
