// Package fetch brings a package's files from a folder, a tarball, a git
// repository or a registry into an empty folder.
//
// It writes nothing outside that folder, makes no links, stays within the
// limits below and runs none of the package's code.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/dsh/dsh/internal/paths"
)

// Kind is a way of getting a package.
type Kind string

// The kinds of source.
const (
	Folder   Kind = "folder"
	Tarball  Kind = "tarball"
	Git      Kind = "git"
	Registry Kind = "npm"
)

// Source says where a package comes from.
type Source struct {
	Kind Kind
	// Location is an absolute path, a URL or a name in the registry.
	Location string
	// Ref is a branch, tag or commit; in the registry, a version, range or tag.
	Ref string
	// Subdir is the package's folder in a repository.
	Subdir string
	// Copy says that a folder is not to be linked.
	Copy bool
}

var (
	namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(@[\w~][\w.~-]*/)?[A-Za-z0-9~][\w.~-]*$`) })
	scpPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.-]*@\w[\w.-]*\.[\w.-]+:[^:]`) })
	repoPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w-]*/[\w.-]+(#.*)?$`) })
	// pagePattern matches the address of a branch's or a folder's page.
	pagePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(https://(?:github|gitlab)\.com/[^/]+/[^/]+)(?:/-)?/tree/([^/]+)/?(.*)$`)
	})
)

// ValidName reports whether name is a package's name, and so safe in a path.
func ValidName(name string) bool {
	return len(name) <= 214 && name != "node_modules" && namePattern().MatchString(name)
}

// Retype undoes what a web page does to a name or an address that is copied from it.
func Retype(text string) string {
	return strings.NewReplacer("\u2010", "-", "\u2011", "-").Replace(strings.TrimSpace(text))
}

// Parse reads a source as npm and pnpm write it. Relative paths start at cwd.
func Parse(text, cwd string) (Source, error) {
	text = strings.TrimSpace(text)
	if text == "" || text[0] == '-' || strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
		return Source{}, fmt.Errorf("%q is not a folder, a tarball, a git URL or an npm name", text)
	}
	scheme, rest, _ := strings.Cut(text, ":")
	hosts := map[string]string{"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
	switch {
	case scheme == "link":
		return local(rest, cwd, false)
	case scheme == "file":
		if path, ok := paths.FromURL(text); ok && strings.HasPrefix(rest, "///") {
			rest = path
		}
		return local(rest, cwd, true)
	case scheme == "npm":
		return published(Retype(rest))
	case hosts[scheme] != "" && rest != "":
		return remote("git+https://" + hosts[scheme] + "/" + Retype(rest))
	case strings.HasPrefix(rest, "//"):
		return remote(Retype(text))
	case scpPattern().MatchString(text):
		return repository(Retype(text))
	case filepath.IsAbs(text) || text[0] == '.' || text[0] == '~' || isTarball(text):
		return local(text, cwd, false)
	}
	if _, err := os.Stat(filepath.Join(cwd, text, "package.json")); err == nil {
		return local(text, cwd, false) // rather than a stranger's package of the same name
	}
	if text = Retype(text); repoPattern().MatchString(text) {
		return remote("git+https://github.com/" + text)
	}
	return published(text)
}

func isTarball(path string) bool {
	return strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz")
}

func local(path, cwd string, copied bool) (Source, error) {
	path, err := paths.ExpandHome(path)
	if err != nil {
		return Source{}, err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, os.ErrNotExist):
		return Source{}, fmt.Errorf("there is no folder or file %s", path)
	case err != nil:
		return Source{}, err
	case info.IsDir():
		return Source{Kind: Folder, Location: filepath.Clean(path), Copy: copied}, nil
	case !info.Mode().IsRegular():
		return Source{}, fmt.Errorf("%s is neither a folder nor a tarball", path)
	}
	return Source{Kind: Tarball, Location: filepath.Clean(path)}, nil
}

func remote(text string) (Source, error) {
	address, isGit := strings.CutPrefix(text, "git+")
	if strings.HasPrefix(address, "githttp") { // web pages lose the plus
		address, isGit = address[len("git"):], true
	}
	if scp := strings.TrimPrefix(address, "ssh://"); isSCP(scp) {
		return repository(scp)
	}
	u, err := url.Parse(address)
	if err != nil || strings.HasPrefix(u.Host, "-") || strings.HasPrefix(u.User.Username(), "-") {
		return Source{}, fmt.Errorf("%s is not a valid URL", Redact(text))
	}
	switch name, isPage := strings.CutPrefix(address, "https://www.npmjs.com/package/"); {
	case isPage:
		return published(strings.Replace(name, "/v/", "@", 1))
	case (u.Scheme == "http" || u.Scheme == "https") && !isGit && isTarball(u.Path):
		return Source{Kind: Tarball, Location: address}, nil
	case !strings.Contains(":"+gitProtocols+":", ":"+u.Scheme+":"):
		return Source{}, fmt.Errorf("%s: a package can't be fetched over %s", Redact(text), u.Scheme)
	}
	if page := pagePattern().FindStringSubmatch(address); page != nil {
		address = page[1] + "#" + page[2] + "&path:" + page[3]
	}
	return repository(address)
}

// isSCP tells git@host:owner/repo from git@host:22/owner/repo.
func isSCP(address string) bool {
	_, path, _ := strings.Cut(address, ":")
	port, _, _ := strings.Cut(path, "/")
	return scpPattern().MatchString(address) && strings.Trim(port, "0123456789") != ""
}

func repository(address string) (Source, error) {
	location, fragment, _ := strings.Cut(address, "#")
	location, _, _ = strings.Cut(location, "?")
	s := Source{Kind: Git, Location: strings.TrimSuffix(location, "/")}
	for part := range strings.SplitSeq(fragment, "&") {
		if dir, ok := strings.CutPrefix(part, "path:"); ok {
			s.Subdir = strings.Trim(dir, "/")
		} else {
			s.Ref = cmp.Or(s.Ref, part)
		}
	}
	if strings.HasPrefix(s.Ref, "-") || s.Subdir != "" && !filepath.IsLocal(s.Subdir) {
		return s, fmt.Errorf("#%s is not a branch, tag, commit or path:folder of a repository", fragment)
	}
	return s, nil
}

func published(text string) (Source, error) {
	s := Source{Kind: Registry, Location: text}
	if at := strings.LastIndexByte(text, '@'); at > 0 {
		s.Location, s.Ref = text[:at], text[at+1:]
	}
	if !ValidName(s.Location) {
		return s, fmt.Errorf("%q is not a package's name; write a folder as ./NAME and a repository as its URL", Redact(text))
	}
	return s, nil
}

// ParseSaved reads the value that a manifest in dir has for a dependency.
func ParseSaved(name, spec, dir string) (Source, error) {
	if strings.ContainsAny(spec, ":/") {
		return Parse(spec, dir)
	}
	return Source{Kind: Registry, Location: name, Ref: spec}, nil
}

// String is the source as pnpm reads it.
func (s Source) String() string {
	switch {
	case s.Kind == Registry:
		return strings.TrimSuffix(s.Location+"@"+s.Ref, "@")
	case s.Kind == Folder && !s.Copy:
		return "link:" + s.Location
	case s.Kind != Git && filepath.IsAbs(s.Location):
		return "file:" + s.Location
	case s.Kind != Git:
		return s.Location
	}
	address, fragment := s.Location, s.Ref
	if !strings.Contains(address, "://") {
		address = "ssh://" + address
	}
	if !strings.HasPrefix(address, "git:") {
		address = "git+" + address
	}
	if s.Subdir != "" {
		fragment = strings.TrimPrefix(fragment+"&path:/"+s.Subdir, "&")
	}
	return strings.TrimSuffix(address+"#"+fragment, "#")
}

var loginPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(https?://)[^/\s]*@`) })

// Redact takes names, passwords and tokens out of the URLs in text.
func Redact(text string) string { return loginPattern().ReplaceAllString(text, "$1") }

// Runner runs a program in dir and returns what it printed.
type Runner func(ctx context.Context, dir string, env map[string]string, argv ...string) (string, error)

// Fetcher gets packages.
type Fetcher struct {
	Run Runner
	NPM NPMConfig
}

// Fetch fills dir, and returns the commit or checksum of what it fetched, if there is one.
func (f *Fetcher) Fetch(ctx context.Context, s Source, dir string) (revision string, err error) {
	switch s.Kind {
	case Folder:
		return "", copyTree(ctx, s.Location, dir)
	case Git:
		return f.clone(ctx, s, dir)
	case Tarball:
		return f.tarball(ctx, s.Location, "", dir)
	}
	release, err := f.choose(ctx, s)
	if err != nil {
		return "", err
	}
	return f.tarball(ctx, release.Tarball, release.checksum(), dir)
}
