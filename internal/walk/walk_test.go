package walk

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// plant makes a home with the given files, and returns it. A bare name is an empty file.
func plant(t *testing.T, files ...string) string {
	t.Helper()
	home, err := Resolve(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "XDG_CONFIG_HOME": "", "GIT_CONFIG_GLOBAL": "", "GIT_CONFIG_SYSTEM": os.DevNull} {
		t.Setenv(name, value)
	}
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func expect(t *testing.T, root string, opts Options, want string) {
	t.Helper()
	got, err := List(t.Context(), root, opts)
	if err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestIgnoreFiles(t *testing.T) {
	for _, c := range []struct {
		name, root, want string
		files            []string
	}{
		{"dot files", "r", "a", []string{"r/a", "r/.b", "r/.c/d"}},
		{"gitignore needs a repository", "r", "a", []string{"r/a", "r/.gitignore=a"}},
		{"nested and negated", "r", "s/a.o", []string{"r/.git/HEAD", "r/.gitignore=*.o", "r/a.o", "r/s/.gitignore=!a.o", "r/s/a.o", "r/s/b.o"}},
		{"anchors and folders", "r", "b s/a", []string{"r/.ignore=/a\nb/", "r/a", "r/b", "r/s/a", "r/s/b/c"}},
		{"from a parent", "r/s", "b", []string{"r/.git/HEAD", "r/.gitignore=s/a", "r/s/a", "r/s/b"}},
		{"not past a repository", "r", "s/a", []string{"r/.git/HEAD", "r/.gitignore=a", "r/a", "r/s/.git/HEAD", "r/s/a"}},
		{"an ignored root", "r/out", "a", []string{"r/.ignore=out/", "r/out/a"}},
		{"precedence", "r", "s/a", []string{"r/.git/HEAD", "r/.ignore=!a\n!b", "r/.rgignore=b", "r/s/.gitignore=a", "r/s/a", "r/s/b"}},
		{"a kept dot file", "r", ".ci/a", []string{"r/.ignore=!.ci", "r/.ci/a"}},
		{"inside only", "r", "d/keep", []string{"r/.ignore=d/**\n!d/keep", "r/d/a", "r/d/keep"}},
		{"info/exclude", "r", "b", []string{"r/.git/info/exclude=a", "r/a", "r/b"}},
		{"a linked work tree", "w", "b", []string{"r/.git/info/exclude=a", "r/.git/worktrees/w/commondir=../..\n", "w/.git=gitdir: ../r/.git/worktrees/w\n", "w/a", "w/b"}},
		{"default global file", "r", "b", []string{".config/git/ignore=a", "r/.git/HEAD", "r/a", "r/b"}},
		{"chosen global file", "r", "a", []string{".gitconfig=[core]\n\texcludesfile = \"~/my ignore\" # mine", "my ignore=b", ".config/git/ignore=a", "r/.git/HEAD", "r/a", "r/b"}},
		{"BOM, CRLF, spaces, escapes", "r", "c", []string{"r/.ignore=\uFEFFa \r\n[\r\n\\#b\r\n# c\r\n\\!d", "r/a", "r/#b", "r/c", "r/!d"}},
		{"UTF-16", "r", "b", []string{"r/.ignore=\xff\xfea\x00\r\x00\n\x00", "r/a", "r/b"}},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, filepath.Join(plant(t, c.files...), c.root), Options{}, c.want) })
	}
}

func TestGlobs(t *testing.T) {
	home := plant(t, "src/a.go", "src/.b.go", "src/lib/c.go", "src/lib/d.ts", "src/lib.x", "src/.git/e.go")
	for glob, want := range map[string]string{
		"*.go": ".b.go a.go lib/c.go", "**/*.{ts,x}": "lib/d.ts lib.x", "lib/*.go": "lib/c.go", "src/lib/**": "lib/c.go lib/d.ts",
		"./*.go": ".b.go a.go", "!*.go": "lib/d.ts lib.x", filepath.ToSlash(home) + "/src/*/?.ts": "lib/d.ts", "**/lib/[!c].*": "lib/d.ts",
	} {
		g, err := ParseGlob(glob, home)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(glob, func(t *testing.T) { expect(t, filepath.Join(home, "src"), Options{Include: g, Hidden: true}, want) })
	}
	for _, bad := range []string{"[a", "{a,b", strings.Repeat("{a,b}", 30)} {
		if _, err := ParseGlob(bad, home); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestDenyHoldsThroughLinksAndOverEveryOption(t *testing.T) {
	home := plant(t, "secret/key=open", "token", "open")
	if err := errors.Join(os.Symlink("secret", home+"/link"), os.Symlink("secret/key", home+"/.ignore")); err != nil {
		t.Skip(err)
	}
	deny := func(path string) bool {
		return strings.HasPrefix(path, filepath.Join(home, "secret")) || path == filepath.Join(home, "token")
	}
	all, _ := ParseGlob("*", home)
	expect(t, home, Options{Deny: deny}, "open")
	expect(t, home, Options{Deny: deny, Hidden: true, Ignored: true, Include: all}, "open")
	expect(t, home+"/link", Options{Deny: deny}, "")
}

func TestAWalkEndsOnCancellationOrAnError(t *testing.T) {
	home, failure := plant(t, "a/b", "c/d"), errors.New("failure")
	if err := Walk(t.Context(), home, Options{}, func(File) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := List(ctx, home, Options{}); got != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRandomTreesListAsRipgrepLists(t *testing.T) {
	dshtest.Require(t, "rg")
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[r.IntN(len(from))] }
		folder := func() string { return "r/" + pick("", "", "a/", "b/", "a/b/", "a/b/c/", ".h/") }
		files := []string{"r/a/f", pick("r/.git/HEAD", "r/.git/HEAD", "r/a/.git/HEAD", "r/f")}
		for range 25 {
			files = append(files, folder()+pick("x.o", "y.o", "x.go", ".e", "z"))
		}
		for range 5 {
			file := folder() + pick(".gitignore", ".gitignore", ".ignore", ".rgignore", ".git/info/exclude") + "="
			for range 3 {
				file += pick("", "", "!") + pick("*.o", "x.*", "/z", "b/", "b", "a/b", "**/c", "b/**", "a/**/z", "[xy].o", "*.{o,go}", ".e", ".h/", "*/z", "?") + "\n"
			}
			files = append(files, file)
		}
		root := filepath.Join(plant(t, files...), pick("r", "r", "r/a"))
		rg := exec.Command("rg", "--no-config", "--files", "--glob=!.git")
		rg.Dir = root
		out, _ := rg.Output() // it exits with 1 if it lists nothing
		want := strings.Fields(filepath.ToSlash(string(out)))
		slices.SortFunc(want, Compare)
		t.Run(fmt.Sprint(seed), func(t *testing.T) { expect(t, root, Options{}, strings.Join(want, " ")) })
	}
}
