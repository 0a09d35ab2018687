package promptfile

import (
	"path/filepath"
	"slices"
	"strings"
)

// MayBeSecret judges a project's own file by its path, with slashes. The sandbox lets the model
// read these if it asks, but a file that came with a pull must not send them unasked.
func MayBeSecret(rel string) bool {
	rel = strings.ToLower(rel)
	ending := filepath.Ext(rel)
	if slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown", ".example", ".sample"}, ending) {
		return false
	}
	return strings.Contains("/"+rel, "/.") || // .env, .npmrc, .git/config
		slices.Contains([]string{".env", ".pem", ".key", ".tfvars", ".tfstate"}, ending) ||
		slices.ContainsFunc([]string{"/id_", "secret", "credential", "password"}, func(word string) bool { return strings.Contains("/"+rel, word) })
}

// linksToSecret is [MayBeSecret] for a link and its target, which may lie anywhere. So only
// the target's name counts, and other agents' files, such as .cursorrules, are no secrets.
func linksToSecret(link, target string) bool {
	name := filepath.Base(target)
	if name == filepath.Base(link) || strings.HasSuffix(name, "rules") || strings.HasSuffix(name, "hints") {
		return false
	}
	return MayBeSecret(name) || filepath.Base(filepath.Dir(target)) == ".git"
}
