package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/internal/realfile"
)

// projectSteering are the files by which a trusted project has dsh run programs unconfined.
const projectSteering = ".mcp.json .claude/settings.json .claude/settings.local.json .codex/hooks.json .codex/config.toml .dsh/hooks.json .dsh/settings.yaml .dsh/permissions.yaml"

// userStartup are the files in a user's home that a login or git acts on unasked.
const userStartup = ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshenv .zprofile .zshrc .zlogin .gitconfig .ssh"

// localServices have sockets that commands may use: name lookups and databases.
const localServices = "run/nscd run/systemd/resolve run/systemd/userdb run/postgresql run/mysqld"

// places are the folders that a policy is built from, all resolved. They are
// fixed for one config.
type places struct {
	config                     *PolicyConfig
	user, home, cache          string
	writable, hidden, readable []string
	cacheEnv                   func() map[string]string
	layers                     func() []string // the files of dsh's configuration, which it reloads when they change
	sources                    func() []string // those of plugins, likewise
	namedSecrets               func() []string

	scanners sync.Map // workspace to *scanner

	mu      sync.Mutex
	secrets []string
	found   time.Time
}

func newPlaces(config *PolicyConfig, home string, layers, sources func() []string) *places {
	p := &places{config: config, home: canonical(home), layers: layers, sources: sources}
	if user, err := os.UserHomeDir(); err == nil && filepath.IsAbs(user) {
		p.user = canonical(user)
	} else {
		p.user = filepath.Dir(p.home)
	}
	caches, err := os.UserCacheDir()
	if err != nil {
		caches = filepath.Join(p.user, ".cache")
	}
	p.cache = canonical(filepath.Join(caches, "dsh", "sandbox"))
	p.cacheEnv, p.namedSecrets = sync.OnceValue(p.prepareCache), sync.OnceValue(p.secretPaths)
	expand := func(paths []string) (list []string) {
		for _, path := range paths {
			list = append(list, filepath.Clean(expandHome(path, p.user)))
		}
		return list
	}
	p.hidden, p.readable = expand(config.Hidden), expand(config.Readable)
	for _, dir := range append(expand(config.Writable), "/tmp", os.TempDir()) {
		if filepath.IsAbs(dir) {
			p.writable = append(p.writable, canonical(dir))
		}
	}
	p.writable = append(p.writable, p.cache)
	return p
}

// recentSecrets is for file tools, which ask too often to look each time. A
// secret is known by its name as well, so only a brand-new link can be missed.
func (p *places) recentSecrets() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.found) > time.Second {
		s := p.findSecrets()
		p.secrets, p.found = append(s.present, s.absent...), time.Now()
	}
	return p.secrets
}

// isSecret reports whether a resolved path may not be read.
func (p *places) isSecret(path string) bool {
	if kernelSecret(path) || nearest(path, p.recentSecrets()) > 0 {
		return true
	}
	if !within(path, p.home) || len(path) == len(p.home) {
		return false
	}
	top := path
	for len(filepath.Dir(top)) > len(p.home) {
		top = filepath.Dir(top)
	}
	return !shownInHome(filepath.Base(top), top != path || isDir(path))
}

// A layout is what a policy means for writing, on the disk as it is now.
type layout struct {
	writable []string
	readOnly []string // within the writable; the nearer of the two decides
	links    []string // on the way to what is read-only
	unborn   []string // would be read-only, if they existed
	gitDirs  []string
}

func (p *places) layout(policy machine.Policy) (l layout) {
	if policy.Mode != machine.WorkspaceWrite {
		return l
	}
	root := rootOf(policy)
	git := p.survey(root)
	l.gitDirs = git.gitDirs
	l.writable = append([]string{root}, p.writable...)
	for _, dir := range git.outside {
		if !within(dir, root) {
			l.writable = append(l.writable, dir)
		}
	}
	l.writable = unique(l.writable)
	readOnly, unborn := slices.Concat(git.readOnly, under(root, projectSteering)), git.unborn
	for _, layer := range slices.Concat(p.layers(), p.sources()) {
		if !within(layer, p.home) || exists(layer) { // it may be a link out of the home
			readOnly, unborn = append(readOnly, layer), append(unborn, layer)
		}
	}
	if spared := canonical(policy.Spared); policy.Spared != "" {
		l.writable = slices.DeleteFunc(l.writable, func(dir string) bool { return dir != root && within(dir, spared) })
		readOnly = append(readOnly, spared)
	}
	if nearest(p.user, l.writable) > 0 {
		present, absent := loginFiles(p.user)
		readOnly, l.unborn = append(readOnly, present...), absent
	}
	for _, path := range readOnly {
		path, links := realfile.Trace(path)
		l.links = append(l.links, links...)
		if nearest(path, l.writable) > 0 && !slices.Contains(l.writable, path) {
			l.readOnly = append(l.readOnly, path)
		}
	}
	for _, path := range unborn {
		if path = filepath.Join(canonical(filepath.Dir(path)), filepath.Base(path)); nearest(path, l.writable) > 0 && (!exists(path) || filepath.Base(path) == "commondir") {
			l.unborn = append(l.unborn, path)
		}
	}
	return l
}

// loginFiles lists what a user's own programs run or obey in their home, and
// which of the files that a login reads are missing there.
func loginFiles(user string) (present, absent []string) {
	entries, _ := os.ReadDir(user)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == "go":
			present = append(present, under(user, "go/bin go/pkg")...)
		case name[0] == '.' && name != ".git", name == "bin", name == "Library":
			present = append(present, filepath.Join(user, name))
		}
	}
	return present, slices.DeleteFunc(under(user, userStartup), func(path string) bool { return slices.Contains(present, path) })
}

// rootOf resolves a policy's workspace, which a plugin may have left empty or relative.
func rootOf(policy machine.Policy) string {
	cwd := ""
	if !filepath.IsAbs(policy.WorkspaceRoot) {
		cwd, _ = os.Getwd()
	}
	return canonical(from(cwd, policy.WorkspaceRoot))
}

func (p *places) survey(root string) *survey {
	s, _ := p.scanners.LoadOrStore(root, &scanner{})
	return surveyGit(root, p.user, s.(*scanner).scan(root))
}

// whyNotWritable explains why a resolved path may not be written, or returns "".
func (p *places) whyNotWritable(policy machine.Policy, path string) string {
	if policy.Mode != machine.WorkspaceWrite {
		return "nothing may be written"
	}
	l := p.layout(policy)
	open := nearest(path, l.writable)
	dotfile := strings.HasPrefix(fold(path), fold(from(p.user, ".")))
	switch {
	case open == 0:
		return "it is outside the workspace"
	case within(path, p.home) && open <= len(p.home):
		return "it is in dsh's own home"
	case steersGit(path), nearest(path, l.readOnly) > open, dotfile && open <= len(p.user):
		return "it could have code run outside the sandbox"
	}
	return ""
}

// box is what a layout allows commands.
func (p *places) box(policy machine.Policy, l layout) *confine.Box {
	box := &confine.Box{Offline: !p.config.Network, Apart: policy.Apart}
	box.Writable = slices.DeleteFunc(slices.Clone(l.writable), func(dir string) bool { return !isDir(dir) })
	if policy.Mode == machine.WorkspaceWrite {
		box.Sockets = append(box.Sockets, rootOf(policy))
	}
	if p.config.Network {
		box.Sockets = append(box.Sockets, under("/", localServices)...)
	}
	return box
}

// guards are the exceptions to a layout's box.
func (p *places) guards(l layout, secrets secrets) confine.Guards {
	g := confine.Guards{Hidden: secrets.present, ReadOnly: unique(l.readOnly), Veiled: []string{p.home}}
	if runtime.GOOS == "darwin" { // Seatbelt guards names, so also those without a file
		g.Hidden, g.ReadOnly = append(g.Hidden, secrets.absent...), append(g.ReadOnly, l.unborn...)
	} else {
		g.ReadOnly = slices.DeleteFunc(g.ReadOnly, func(path string) bool { return !exists(path) })
	}
	entries, _ := os.ReadDir(p.home)
	for _, entry := range entries {
		path := filepath.Join(p.home, entry.Name())
		if shownInHome(entry.Name(), entry.IsDir() || entry.Type()&os.ModeSymlink != 0 && isDir(path)) {
			g.Shown = append(g.Shown, path)
		}
	}
	// Renaming a folder above a guarded path, or a link to it, would make room for a copy.
	pin := func(path string) {
		for ; nearest(path, l.writable) > 0 && path != filepath.Dir(path); path = filepath.Dir(path) {
			if !slices.Contains(l.writable, path) {
				g.Pinned = append(g.Pinned, path)
			}
		}
	}
	for _, link := range slices.Concat(l.links, secrets.links) {
		pin(link)
	}
	for _, path := range slices.Concat(g.Hidden, g.ReadOnly, g.Veiled, l.writable) {
		if runtime.GOOS != "darwin" || exists(path) {
			pin(filepath.Dir(path))
		}
	}
	g.Pinned = unique(g.Pinned)
	return g
}
