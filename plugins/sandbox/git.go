package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/gitconfig"
)

// A survey is what the repositories of a workspace need from the sandbox.
type survey struct {
	user     string
	gitDirs  []string // resolved
	outside  []string // folders beyond the workspace that a commit writes to
	readOnly []string // as named; whatever tells git what to run
	unborn   []string // would do so too, if they existed
}

// surveyGit looks at the repository that encloses root and at those within it.
func surveyGit(root, user string, nested []string) *survey {
	s := &survey{user: user}
	for dir := root; ; dir = filepath.Dir(dir) {
		// A home folder kept in git is not the repository of every project in it.
		if dotGit := filepath.Join(dir, ".git"); exists(dotGit) && (dir == root || dir != user) {
			s.outside = ownedGitDirs(dotGit)
			s.addEntry(dotGit)
			break
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if exists(filepath.Join(root, "HEAD")) && isDir(filepath.Join(root, "objects")) && isDir(filepath.Join(root, "refs")) {
		s.addGitDir(root, root)
	}
	for _, dotGit := range nested {
		s.addEntry(dotGit)
	}
	return s
}

// pointer follows one of git's one-line files that name a path.
func pointer(file, prefix string) string {
	target, ok := strings.CutPrefix(strings.TrimRight(readSmall(file), "\r\n"), prefix)
	if !ok || target == "" {
		return ""
	}
	return from(filepath.Dir(file), target)
}

// ownedGitDirs returns the folders that hold a work tree's history. A command
// can write a .git that points anywhere, so the target has to point back.
func ownedGitDirs(dotGit string) []string {
	if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
		return []string{dotGit}
	}
	dir := pointer(dotGit, "gitdir: ")
	if dir == "" {
		return nil
	}
	dir = canonical(dir)
	if back := pointer(filepath.Join(dir, "gitdir"), ""); back != "" && canonical(back) == dotGit {
		if common := pointer(filepath.Join(dir, "commondir"), ""); common != "" && filepath.Join(canonical(common), "worktrees") == filepath.Dir(dir) {
			return []string{canonical(common)}
		}
	}
	for entry := range gitconfig.Entries(readSmall(filepath.Join(dir, "config"))) {
		if entry.Key == "core.worktree" && canonical(from(dir, entry.Value)) == filepath.Dir(dotGit) {
			return []string{dir}
		}
	}
	return nil
}

// addEntry adds a .git folder, link or pointer file.
func (s *survey) addEntry(dotGit string) {
	dir := dotGit
	if !isDir(dotGit) {
		s.readOnly = append(s.readOnly, dotGit)
		if dir = pointer(dotGit, "gitdir: "); dir == "" {
			return
		}
	}
	s.addGitDir(dir, filepath.Dir(dotGit))
}

func (s *survey) addGitDir(dir, tree string) {
	resolved := canonical(dir)
	if slices.Contains(s.gitDirs, resolved) || !isDir(dir) {
		return
	}
	s.gitDirs = append(s.gitDirs, resolved)
	in := func(name string) string { return from(dir, name) }
	s.readOnly = append(s.readOnly, in("config"), in("config.worktree"), in("commondir"), in("gitdir"))
	s.addConfig(in("config.worktree"), tree, 0)
	if common := pointer(in("commondir"), ""); common != "" && filepath.Base(filepath.Dir(resolved)) == "worktrees" {
		s.addGitDir(common, tree)
		s.addMainConfig(from(common, "config"), dir, tree)
		return
	}
	s.addHooks(in("hooks"))
	// A commondir would have git take its config and hooks from another folder.
	s.unborn = append(s.unborn, in("commondir"), in("config"), in("hooks"))
	s.addMainConfig(in("config"), dir, tree)
	for _, config := range under(s.user, ".gitconfig .config/git/config") {
		s.addConfig(config, tree, 0)
	}
	worktrees, _ := os.ReadDir(in("worktrees"))
	for _, entry := range worktrees {
		s.addGitDir(in("worktrees/"+entry.Name()), tree)
	}
	s.addModules(in("modules"), scanDepth)
}

// addHooks adds a folder of hooks, and the scripts that it links to.
func (s *survey) addHooks(dir string) {
	s.readOnly = append(s.readOnly, dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			s.readOnly = append(s.readOnly, from(dir, entry.Name()))
		}
	}
}

// addModules adds the git folders of submodules, whose names may have slashes.
func (s *survey) addModules(dir string, depth int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch child := from(dir, entry.Name()); {
		case !entry.IsDir() || depth == 0:
		case exists(from(child, "HEAD")) || exists(from(child, "config")) && !isDir(from(child, "config")):
			s.addGitDir(child, child)
		default:
			s.addModules(child, depth-1)
		}
	}
}

// addMainConfig adds a repository's config, which may have git read one more in dir.
func (s *survey) addMainConfig(file, dir, tree string) {
	if text := s.addConfig(file, tree, 0); strings.Contains(strings.ToLower(text), "worktreeconfig") {
		s.unborn = append(s.unborn, from(dir, "config.worktree"))
	}
}

// addConfig adds the files that a config includes and the hooks that it names, and returns its text.
func (s *survey) addConfig(file, tree string, depth int) string {
	text := readSmall(file)
	for entry := range gitconfig.Entries(text) {
		path := expandHome(entry.Value, s.user)
		switch {
		case path == "":
		case entry.Key == "core.worktree":
			tree = from(filepath.Dir(file), path)
			if dotGit := from(tree, ".git"); !isDir(dotGit) { // it may lie deeper than the scan goes
				s.readOnly = append(s.readOnly, dotGit)
			}
		case entry.Key == "core.hookspath":
			if hooks := from(tree, path); canonical(hooks) != canonical(tree) {
				s.addHooks(hooks)
			}
		case (entry.Key == "include.path" || entry.Key == "includeif.path") && depth < 3:
			included := from(filepath.Dir(file), path)
			s.readOnly, s.unborn = append(s.readOnly, included), append(s.unborn, included)
			s.addConfig(included, tree, depth+1)
		}
	}
	return text
}

// steersGit reports whether a path is, by its name, a .git or a file in one
// that tells git what to run. It holds for repositories that don't exist yet.
func steersGit(path string) bool {
	names := strings.Split(strings.ToLower(filepath.ToSlash(path)), "/")
	at := slices.Index(names, ".git")
	return at >= 0 && (slices.Contains(names[at:], "hooks") ||
		slices.Contains([]string{".git", "config", "config.worktree", "commondir", "gitdir"}, names[len(names)-1]))
}
