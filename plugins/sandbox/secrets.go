package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/realfile"
)

// userSecrets are the well-known stores in a user's home.
const userSecrets = `.ssh .aws .azure .gnupg .netrc _netrc .git-credentials .pgpass .my.cnf .pypirc .vault-token
	.kube .docker/config.json .password-store .oci .terraform.d/credentials.tfrc.json
	.cargo/credentials .cargo/credentials.toml .gem/credentials .cache/huggingface/token
	.local/share/keyrings .mozilla Library/Keychains Library/Cookies
	.claude/.credentials.json .codex/auth.json .dsh/.credentials.yaml .dsh/settings.yaml .dsh/.env`

// configSecrets are those in .config, and in XDG_CONFIG_HOME.
const configSecrets = "gh glab-cli hub gcloud op rclone sops git/credentials google-chrome chromium"

// homeSecrets are the files in dsh's home that may be links to somewhere else.
const homeSecrets = ".credentials.yaml settings.yaml .env cordis.patch.yml"

// systemSecrets also holds the sockets of services that run what they are
// sent: Landlock closes those by itself only since its ninth version.
const systemSecrets = `etc/shadow etc/gshadow etc/ssh/ssh_host_rsa_key etc/ssh/ssh_host_ecdsa_key etc/ssh/ssh_host_ed25519_key
	run/secrets run/docker.sock run/containerd run/podman run/dbus run/systemd/private run/screen run/snapd.socket tmp/.X11-unix`

// secretPaths lists, as they are named, the places that no tool may read.
func (p *places) secretPaths() []string {
	paths := slices.Concat(under(p.user, userSecrets), under(p.home, homeSecrets), under("/", systemSecrets), p.hidden)
	for _, dir := range []string{filepath.Join(p.user, ".config"), os.Getenv("XDG_CONFIG_HOME")} {
		if filepath.IsAbs(dir) {
			paths = append(paths, under(dir, configSecrets)...)
		}
	}
	paths = append(paths, fmt.Sprint("/tmp/tmux-", os.Getuid()), fmt.Sprint("/run/user/", os.Getuid()))
	for _, name := range []string{"SSH_AUTH_SOCK", "GNUPGHOME", "KUBECONFIG", "NETRC", "AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS"} {
		for _, path := range filepath.SplitList(os.Getenv(name)) {
			if filepath.IsAbs(path) && path != os.DevNull {
				paths = append(paths, filepath.Clean(path))
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return nearest(path, p.readable) > 0 })
}

// secrets are the unreadable places as they are on disk at one moment.
type secrets struct {
	present []string // resolved
	absent  []string
	links   []string // on the way to those that are present
}

func (p *places) findSecrets() (s secrets) {
	named := slices.Clone(p.namedSecrets())
	profiles, _ := os.ReadDir(filepath.Join(p.home, "profiles"))
	layers := slices.Clone(p.layers())
	for _, profile := range profiles {
		layers = append(layers, filepath.Join(p.home, "profiles", profile.Name(), "cordis.patch.yml"))
	}
	for _, layer := range unique(layers) {
		if text := readSmall(layer); strings.Count(text, "apiKey") > strings.Count(text, "apiKeyEnv") {
			named = append(named, layer)
		}
	}
	if npmrc := filepath.Join(p.user, ".npmrc"); nearest(npmrc, p.readable) == 0 {
		if text := readSmall(npmrc); withoutLogins(text) != text {
			named = append(named, npmrc)
		}
	}
	mayExist := glanceAt(p.user)
	for _, path := range named {
		if !mayExist(path) || !exists(path) {
			s.absent = append(s.absent, path)
			continue
		}
		s.add(path)
		if !within(path, p.user) || !isDir(path) {
			continue
		}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries { // dotfile managers keep the files elsewhere
			if link := filepath.Join(path, entry.Name()); entry.Type()&os.ModeSymlink != 0 && !isDir(link) {
				s.add(link)
			}
		}
	}
	s.present = unique(s.present)
	return s
}

// glanceAt lists a folder once, to rule out at no cost the many paths in it that don't exist.
func glanceAt(dir string) (mayExist func(path string) bool) {
	entries, err := os.ReadDir(dir)
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[fold(entry.Name())] = true
	}
	prefix := dir + string(filepath.Separator)
	return func(path string) bool {
		rest, inside := strings.CutPrefix(path, prefix)
		first, _, _ := strings.Cut(rest, string(filepath.Separator))
		return err != nil || !inside || names[fold(first)]
	}
}

func (s *secrets) add(path string) {
	if resolved, links := realfile.Trace(path); !within(resolved, "/dev") { // a link to /dev/null
		s.present, s.links = append(s.present, resolved), append(s.links, links...)
	}
}

// shownInHome reports whether an entry at the top of dsh's home may be read.
// Other files there are settings and keys, or copies of them.
func shownInHome(name string, folder bool) bool {
	return !strings.HasPrefix(name, ".") && folder || strings.EqualFold(filepath.Ext(name), ".md")
}

// withoutLogins drops the lines of an .npmrc that hold a token or password.
func withoutLogins(npmrc string) string {
	var kept strings.Builder
	for line := range strings.Lines(npmrc) {
		if key, _, _ := strings.Cut(line, "="); !strings.Contains(key, "_auth") && !strings.Contains(key, "_password") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// kernelSecret reports whether a resolved path shows a process's environment
// or memory, or a raw device. Commands have a /proc and a /dev of their own.
func kernelSecret(path string) bool {
	if rest, ok := strings.CutPrefix(path, "/proc/"); ok {
		return rest[0] >= '0' && rest[0] <= '9' || rest == "kcore" || strings.HasPrefix(rest, "self") || strings.HasPrefix(rest, "thread-self")
	}
	return strings.HasPrefix(path, "/dev/") && path != os.DevNull && !within(path, "/dev/shm")
}
