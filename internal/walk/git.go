package walk

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dsh/dsh/internal/gitconfig"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/realfile"
)

// maxRuleBytes is how much of an ignore file or a git configuration is read.
const maxRuleBytes = 4 << 20

// readText returns a small file's text, or "" if it is missing, denied or not a regular file.
func (w *walker) readText(path string) string {
	path, err := Resolve(path)
	if err != nil || w.Deny != nil && w.Deny(path) {
		return ""
	}
	f, _, err := realfile.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(transform.NewReader(io.LimitReader(f, maxRuleBytes), unicode.BOMOverride(transform.Nop)))
	return string(text)
}

// commonGitDir finds the folder that holds info/exclude, which linked work trees share.
func (w *walker) commonGitDir(top string) string {
	from := func(dir, path string) string {
		if path = strings.TrimSpace(path); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	gitDir := filepath.Join(top, ".git")
	if target, ok := strings.CutPrefix(w.readText(gitDir), "gitdir:"); ok {
		gitDir = from(top, target)
		return from(gitDir, w.readText(filepath.Join(gitDir, "commondir")))
	}
	return gitDir
}

// globalExcludesFile returns the user's core.excludesFile, or git's default for it.
func (w *walker) globalExcludesFile() string {
	home, _ := os.UserHomeDir()
	xdg := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	configs := []string{filepath.Join(home, ".gitconfig"), filepath.Join(xdg, "config")}
	if chosen := os.Getenv("GIT_CONFIG_GLOBAL"); chosen != "" {
		configs = []string{chosen}
	}
	for _, config := range append(configs, cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")) {
		if path, _ := paths.ExpandHome(excludesFileIn(w.readText(config))); path != "" {
			return path
		}
	}
	return filepath.Join(xdg, "ignore")
}

func excludesFileIn(config string) (path string) {
	for entry := range gitconfig.Entries(config) {
		if entry.Key == "core.excludesfile" {
			path = entry.Value
		}
	}
	return path
}
