package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"

	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/internal/paths"
)

// cacheFolders maps the variables that move a tool's cache to a folder in ours.
// The user's own caches stay read-only: unconfined builds run what is in them.
var cacheFolders = [][2]string{
	{"XDG_CACHE_HOME", "xdg"}, {"GOCACHE", "go-build"}, {"GOPATH", "go"}, {"GOMODCACHE", "go/pkg/mod"},
	{"npm_config_cache", "npm"}, {"NPM_CONFIG_CACHE", "npm"},
	{"YARN_CACHE_FOLDER", "yarn"}, {"YARN_GLOBAL_FOLDER", "yarn-berry"}, {"PNPM_HOME", "pnpm"},
	{"BUN_INSTALL_CACHE_DIR", "bun"}, {"DENO_DIR", "deno"}, {"COREPACK_HOME", "corepack"},
	{"PIP_CACHE_DIR", "pip"}, {"POETRY_CACHE_DIR", "poetry"}, {"UV_CACHE_DIR", "uv"}, {"UV_TOOL_DIR", "uv-tools"},
	{"PIPX_HOME", "pipx"}, {"PIPX_BIN_DIR", "pipx/bin"}, {"PIPX_MAN_DIR", "pipx/man"},
	{"CARGO_HOME", "cargo"}, {"GRADLE_USER_HOME", "gradle"}, {"NUGET_PACKAGES", "nuget"},
	{"COMPOSER_CACHE_DIR", "composer"}, {"CCACHE_DIR", "ccache"},
}

// scratchEnv is for commands that may write nothing lasting.
func scratchEnv() map[string]string {
	if confine.Scratch == "" {
		return nil
	}
	return map[string]string{"TMPDIR": confine.Scratch, "GOCACHE": confine.Scratch + "/go-build"}
}

// prepareCache makes the sandbox's cache and returns the variables that point tools at it.
func (p *places) prepareCache() map[string]string {
	if os.MkdirAll(p.cache, 0o700) != nil {
		return nil
	}
	root, err := os.OpenRoot(p.cache) // commands write here: follow none of their links out
	if err != nil {
		return nil
	}
	defer root.Close()
	env := map[string]string{}
	for _, entry := range cacheFolders {
		env[entry[0]] = filepath.Join(p.cache, entry[1])
	}
	p.goEnv(env)
	// uv has one folder for the Pythons that it downloads, so the user's own, if any, go first.
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(p.user, ".local", "share"))
	if !isDir(cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), filepath.Join(data, "uv", "python"))) {
		env["UV_PYTHON_INSTALL_DIR"] = filepath.Join(p.cache, "uv-python")
	}
	env["MAVEN_OPTS"] = strings.TrimSpace(os.Getenv("MAVEN_OPTS") + " -Dmaven.repo.local=" + filepath.Join(p.cache, "maven") +
		" -Dmaven.repo.local.tail=" + filepath.Join(p.user, ".m2", "repository"))
	p.linkShared(root)
	p.npmEnv(env)
	return env
}

// linkShared leaves settings, and large downloads that tools only read, where they are.
func (p *places) linkShared(root *os.Root) {
	cargo := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(p.user, ".cargo"))
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(p.user, ".cache"))
	for link, target := range map[string]string{
		"cargo/config.toml": filepath.Join(cargo, "config.toml"),
		"gradle/init.d":     filepath.Join(p.user, ".gradle", "init.d"),
		"xdg/ms-playwright": filepath.Join(caches, "ms-playwright"),
		"xdg/Cypress":       filepath.Join(caches, "Cypress"),
		"xdg/huggingface":   filepath.Join(caches, "huggingface"),
	} {
		if exists(target) && root.MkdirAll(filepath.Dir(link), 0o700) == nil {
			_ = root.Symlink(target, link) // or it is there already
		}
	}
}

// npmEnv gives npm the user's settings without their logins, as the file that has those is hidden.
func (p *places) npmEnv(env map[string]string) {
	npmrc := filepath.Join(p.user, ".npmrc")
	if text := readSmall(npmrc); withoutLogins(text) != text && nearest(npmrc, p.readable) == 0 {
		// Beside the cache, so that no command can change the registry for later ones.
		if public := p.cache + ".npmrc"; os.WriteFile(public, []byte(withoutLogins(text)), 0o600) == nil {
			env["NPM_CONFIG_USERCONFIG"] = public
		}
	}
}

// goEnv lets Go fall back on the user's downloads when its proxy fails.
func (p *places) goEnv(env map[string]string) {
	config, _ := os.UserConfigDir()
	saved, _ := godotenv.Unmarshal(readSmall(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env"))))
	setting := func(name, fallback string) string { return cmp.Or(os.Getenv(name), saved[name], fallback) }
	gopath := filepath.SplitList(setting("GOPATH", filepath.Join(p.user, "go")))[0]
	downloads := filepath.Join(setting("GOMODCACHE", filepath.Join(gopath, "pkg", "mod")), "cache", "download")
	if !isDir(downloads) {
		return
	}
	local := paths.URL(downloads)
	proxies := setting("GOPROXY", "")
	if proxies == "" {
		proxies = defaultGoProxy()
	}
	// It goes after the real proxies: it would answer @latest with the newest that it has.
	switch remote, direct := strings.CutSuffix(proxies, ",direct"); {
	case proxies == "":
	case proxies == "off" || proxies == "direct":
		env["GOPROXY"] = local + "," + proxies
	case direct:
		env["GOPROXY"] = remote + "|" + local + ",direct"
	default:
		env["GOPROXY"] = proxies + "|" + local
	}
}

// defaultGoProxy is what the Go on the path ships with, or "".
func defaultGoProxy() string {
	program, _ := exec.LookPath("go")
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return ""
	}
	shipped, _ := godotenv.Unmarshal(readSmall(filepath.Join(filepath.Dir(program), "..", "go.env")))
	return shipped["GOPROXY"]
}
