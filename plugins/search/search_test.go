package search_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dsh/dsh/dshtest"
)

// grep and glob take a pattern and then pairs of argument name and value.
func grep(pattern string, more ...string) dshtest.Reply { return call("grep", pattern, more) }
func glob(pattern string, more ...string) dshtest.Reply { return call("glob", pattern, more) }

func call(name, pattern string, more []string) dshtest.Reply {
	args := dshtest.Args{"pattern": pattern}
	for i := 0; i < len(more); i += 2 {
		args[more[i]] = more[i+1]
	}
	return dshtest.Call(name, args)
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("result %d:\n%s\nwant:\n%s", i, got[i], want[i])
		}
	}
}

func TestGrepGroupsLinesByFile(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write(".ignore", "build/\n")
	w.Write("build/out.txt", "needle")
	w.Write("源 码/b.go", "x\r\nneedle two\r\nneedle three\r\n")
	w.Write("a.txt", "needle a"+strings.Repeat("😀", 600))
	long := "a.txt\nLine 1: needle a" + strings.Repeat("😀", 498) + " (line truncated)"
	short := "源 码/b.go\nLine 2: needle two\nLine 3: needle three"
	run := w.Task(grep("needle"), grep("needle", "include", "*.{go,ts}"), grep("needle", "path", w.Path("build")), grep("two$", "path", "源 码/b.go"), grep("absent"))
	expect(t, run.Results(),
		"Found 3 matches\n\n"+long+"\n\n"+short, "Found 2 matches\n\n"+short, "Found 1 match\n\nbuild/out.txt\nLine 1: needle",
		"Found 1 match\n\n源 码/b.go\nLine 2: needle two", "No matches found")
}

func TestGlobListsHiddenAndIgnoredFilesOldestFirst(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write(".ignore", "out/\n")
	for i, name := range []string{"src/z.go", "out/b.go", ".a.go", ".hg/c.go"} {
		w.Write(name, "")
		if err := os.Chtimes(w.Path(name), time.Time{}, time.Unix(int64(1e9+i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	run := w.Task(glob("*.go"), glob("src/*.go", "path", "src"), glob("*.rs"))
	expect(t, run.Results(), "src/z.go\nout/b.go\n.a.go", "src/z.go", "No files found")
}

func TestALongListIsCutAndSavedWhereToolsCanReadIt(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Configure("tool-fs-search", dshtest.Args{"globMaxResults": 2, "grepMaxMatches": 2, "sampleOverCapGlobResults": true})
	for _, name := range []string{"a/1", "a/2", "a/3", "b/4"} {
		w.Write(name, "needle "+name)
	}
	searchSaved := dshtest.From(func(r *dshtest.Request) dshtest.Reply {
		return grep("a/3$", "path", regexp.MustCompile(`\S+-results\.txt`).FindString(r.LastResult()))
	})
	run := w.With("--json").Task(grep("needle"), searchSaved, glob("*"), searchSaved)
	results := run.Results()
	dshtest.Contains(t, results[0], "Found 2 of 4 matches", "a/2")
	dshtest.Lacks(t, results[0], "a/3")
	dshtest.Contains(t, results[1], "Line 1: needle a/3")
	dshtest.Contains(t, results[2], "a/1\nb/4\n\n(Showing 2 of 4 paths")
	dshtest.Contains(t, results[3], "Line 3: a/3")
	events := run.Events("tool/result")
	dshtest.Contains(t, events[0].Line, `"shape":"matches","files":[{"path":"a/1","matches":[{"lineNumber":1,"line":"needle a/1"}]}`, `"truncated":true,"total":4`)
	dshtest.Contains(t, events[2].Line, `"shape":"paths","paths":["a/1","b/4"]`)
}

func TestFailuresNameTheirCauseAndCode(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Configure("tool-fs-search", dshtest.Args{"rawOutputMaxBytes": 1000})
	for i := range 10 {
		w.Write(fmt.Sprint(strings.Repeat("long", 40), i), "text\ntext\n")
	}
	cases := []struct {
		call       dshtest.Reply
		code, text string
	}{
		{grep("f("), "SEARCH_INVALID_PATTERN", "missing closing )"},
		{glob("[a"), "SEARCH_INVALID_PATTERN", "unclosed ["},
		{grep("a", "path", "no/where"), "SEARCH_FAILED", "no/where: no such file"},
		{grep("a", "include", "*.a, *.b"), "INVALID_ARGS", "{*.a,*.b}"},
		{grep("."), "SEARCH_RAW_OUTPUT_OVERFLOW", "narrow"},
		{glob("*"), "SEARCH_RAW_OUTPUT_OVERFLOW", "narrow"},
	}
	var calls []dshtest.Reply
	for _, c := range cases {
		calls = append(calls, c.call)
	}
	events := w.With("--json").Task(calls...).Events("tool/result")
	for i, c := range cases {
		dshtest.Contains(t, events[i].Line, c.code, c.text)
	}
}

func TestDotDotAfterALinkMeansWhatItMeansToACommand(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write("a/b/c", "")
	w.Write("a/found", "needle")
	if err := os.Symlink("a/b", w.Path("link")); err != nil {
		dshtest.Skip(t, err.Error())
	}
	expect(t, w.Task(grep("needle", "path", "link/..")).Results(), "Found 1 match\n\na/found\nLine 1: needle")
}

func TestNothingThatTheSandboxHidesIsShown(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	ssh := filepath.Join(w.UserHome, ".ssh")
	w.Write(filepath.Join(ssh, "id_private"), "dummy-key")
	w.Write(filepath.Join(w.UserHome, ".netrc"), "dummy-login")
	w.Write(filepath.Join(w.UserHome, "notes"), "dummy-note")
	w.WriteHome(".env", "OTHER=dummy-env\n")
	if err := os.Symlink(ssh, w.Path("link")); err != nil {
		dshtest.Skip(t, err.Error())
	}
	run := w.Task(
		grep("dummy", "path", w.UserHome, "include", "*"), glob("*", "path", w.UserHome),
		grep("dummy", "path", "link/id_private"), grep("dummy", "path", "link/id_missing"),
		grep("dummy", "path", w.Home, "include", "*"), glob("*", "path", "link"), grep("dummy"), grep("sk-", "path", "/proc/self/environ"),
	)
	results := run.Results()
	dshtest.Contains(t, results[0], "dummy-note")
	dshtest.Lacks(t, results[1], "id_private", ".netrc")
	dshtest.Lacks(t, results[3], "no such file")
	dshtest.Lacks(t, results[5], "id_private")
	dshtest.Lacks(t, strings.Join(results, "\n"), "dummy-key", "dummy-login", "dummy-env", dshtest.APIKey)
}
