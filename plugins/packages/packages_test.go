package packages_test

import (
	"archive/tar"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/google/go-cmp/cmp"

	"github.com/dsh/dsh/dshtest"
)

func TestAFolderIsAddedSwitchedAndRemoved(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Env["PATH"] = "" // neither npm nor git
	write(w, "my plugin", speaker("one", "1.0.0", `"dependencies": {"@deepseek-ai/dsh-tools": "*"}, "peerDependencies": {"react": "*"},`))
	write(w, "two", speaker("two", "1.0.0", ""))
	dshtest.Contains(t, plugin(t, w, "add", "./my plugin", "two"), "one 1.0.0", "two 1.0.0")
	profile := filepath.Join(w.Home, "profiles", "headless")
	manifest, patch := w.Read(profile+"/package.json"), w.Read(profile+"/cordis.patch.yml")
	dshtest.Contains(t, manifest, `"one": "link:`+w.Path("my plugin"))
	dshtest.Contains(t, systemPrompt(w), "I am one", "I am two")

	plugin(t, w, "disable", "one", "row-two")
	dshtest.Lacks(t, systemPrompt(w), "I am one", "I am two")
	dshtest.Contains(t, plugin(t, w, "list"), "disabled")
	plugin(t, w, "enable", "one", "row-two")
	if diff := cmp.Diff(manifest+patch, w.Read(profile+"/package.json")+w.Read(profile+"/cordis.patch.yml")); diff != "" {
		t.Error(diff)
	}
	dshtest.Contains(t, plugin(t, w, "inspect", "one"), "row-one", "active", "prompt section persona:row-one")

	plugin(t, w, "disable", "row-two")
	plugin(t, w, "remove", "one", "two")
	dshtest.Lacks(t, systemPrompt(w)+w.Read(profile+"/cordis.patch.yml"), "I am one", "row-two")
	if !w.Exists("my plugin/package.json") {
		t.Error("removing the link removed the folder")
	}
}

func TestAnAddThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	good := speaker("one", "2.0.0", "")
	changed := func(name, text string) files {
		content := speaker("one", "2.0.0", "")
		content[name] = text
		return content
	}
	archives := map[string][]byte{
		"lies outside":        pack(t, good, &tar.Header{Name: "package/../../escaped"}),
		"more than 256 MiB":   pack(t, good, &tar.Header{Name: "package/huge", Size: 1 << 40}),
		"no .tgz file":        []byte("<html>not found</html>"),
		"unexpected EOF":      pack(t, good)[:100],
		"no package.json":     pack(t, files{"index.js": ""}),
		"package.json:2":      pack(t, changed("package.json", "{\n,}")),
		"not a valid package": pack(t, changed("package.json", `{"name": "../up"}`)),
		"part of dsh":         pack(t, speaker("@deepseek-ai/dsh-tools", "1.0.0", "")),
		"cordis.patch.yml:1":  pack(t, changed("cordis.patch.yml", "- insert: [{id: tools, name: x}]")),
		"gone.js is missing":  pack(t, changed("cordis.patch.yml", "- insert: [{id: x, name: ./gone.js}]")),
		"not installed":       pack(t, changed("cordis.patch.yml", "- insert: [{id: x, name: some-other-package}]")),
	}
	write(w, "first", speaker("one", "1.0.0", ""))
	write(w, "two", speaker("two", "1.0.0", ""))
	plugin(t, w, "--profile", "used", "add", "--copy", "./first")
	before := snapshot(t, w.Home)
	for cause, archive := range archives {
		for _, profile := range []string{"used", "new"} {
			dshtest.Contains(t, refused(t, w, "--profile", profile, "add", "./two", w.Write("bad.tgz", string(archive))), cause)
			if diff := cmp.Diff(before, snapshot(t, w.Home)); diff != "" {
				t.Fatal(cause, diff)
			}
		}
	}
}

func TestLinksInAnArchiveAreLeftOut(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	archive := pack(t, speaker("one", "1.0.0", ""),
		&tar.Header{Name: "package/out", Typeflag: tar.TypeSymlink, Linkname: w.Workspace}, &tar.Header{Name: "package/out/escaped"})
	plugin(t, w, "add", w.Write("one.tgz", string(archive)))
	if w.Exists("escaped") {
		t.Error("the archive wrote outside its folder")
	}
}

func TestTheRegistryIsReadWithoutNPM(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Env["PATH"] = ""
	r := newRegistry(t, w)
	r.publish(t, speaker("@team/one", "1.0.0", ""))
	plugin(t, w, "add", "@team/one")
	r.publish(t, speaker("@team/one", "1.10.0", ""))
	r.publish(t, speaker("@team/one", "1.9.0", ""))
	latest := r.publish(t, speaker("@team/one", "2.0.0", ""))
	plugin(t, w, "update")
	dshtest.Contains(t, systemPrompt(w), "I am @team/one 1.10.0")
	if kept, _ := os.ReadDir(filepath.Join(w.Home, "profiles/headless/.packages")); len(kept) != 1 {
		t.Errorf("the store holds %d versions", len(kept))
	}
	r.bodies.Store(latest, pack(t, speaker("@team/one", "6.6.6", "")))
	dshtest.Contains(t, refused(t, w, "add", "@team/one@latest"), "checksum")
	dshtest.Contains(t, refused(t, w, "add", "@team/one@3"), "no version matches")
	dshtest.Contains(t, refused(t, w, "add", "nothing"), "404")
}

func TestScriptsRunOnlyWithConsent(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "npm")
	w := dshtest.New(t)
	r := newRegistry(t, w)
	touch := func(name string) string { return `"scripts": {"postinstall": "touch ` + w.Path(name) + `"}` }
	r.publish(t, files{"package.json": `{"name": "helper", "version": "1.0.0", "peerDependencies": {"absent": "*"}, ` + touch("helper-ran") + `}`})
	r.publish(t, speaker("one", "1.0.0", `"dependencies": {"helper": "^1", "@deepseek-ai/cordis": "*"}, `+touch("one-ran")+`,`))
	dshtest.Contains(t, plugin(t, w, "add", "one"), "scripts of helper, one were not run")
	if w.Exists("helper-ran") || w.Exists("one-ran") {
		t.Fatal("a script ran without consent")
	}
	plugin(t, w, "update", "--allow-scripts", "one")
	if !w.Exists("helper-ran") || !w.Exists("one-ran") {
		t.Error("a script did not run")
	}
}

func TestADependencyFromGitNeedsConsent(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "npm")
	w := dshtest.New(t)
	newRegistry(t, w)
	commit(t, w, "helper", files{"package.json": `{"name": "helper", "version": "1.0.0", "scripts": {"prepare": "touch ` + w.Path("ran") + `"}}`})
	write(w, "one", speaker("one", "1.0.0", `"dependencies": {"helper": "git+file://`+w.Path("helper")+`"},`))
	if dshtest.Contains(t, refused(t, w, "add", "./one"), "--allow-scripts"); w.Exists("ran") {
		t.Error("its build ran")
	}
	dshtest.Contains(t, plugin(t, w, "add", "--allow-scripts", "./one"), "so it was copied")
}

func TestATerminalIsAskedAboutScripts(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "npm")
	w := dshtest.New(t)
	write(w, "one", speaker("one", "1.0.0", `"scripts": {"install": "touch `+w.Path("ran")+`"},`))
	for _, answer := range []string{"\n", "y\n"} {
		keyboard, terminal, err := pty.Open()
		if err != nil {
			dshtest.Skip(t, err.Error())
		}
		command := w.Command("plugin", "add", "--copy", "./one")
		command.Stdin = terminal
		_, err = keyboard.WriteString(answer)
		out, failed := command.CombinedOutput()
		must(t, errors.Join(err, failed, keyboard.Close(), terminal.Close()))
		if dshtest.Contains(t, string(out), `one (install): "touch`, "[y/N]"); w.Exists("ran") != (answer == "y\n") {
			t.Errorf("the answer %q was not obeyed", answer)
		}
	}
}

func TestGitSources(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	first := commit(t, w, "repo", speaker("one", "1.0.0", ""))
	write(w, "repo/packages/two", speaker("two", "1.0.0", ""))
	commit(t, w, "repo", speaker("one", "2.0.0", ""))
	server := httptest.NewServer(http.FileServer(http.Dir(w.Path("repo/.git"))))
	defer server.Close()

	dshtest.Contains(t, plugin(t, w, "add", "git+file://"+w.Path("repo")+"#"+first[:9]), "one 1.0.0")
	dshtest.Contains(t, plugin(t, w, "add", "git+file://"+w.Path("repo")+"#main&path:/packages/two"), "two 1.0.0")
	dshtest.Contains(t, plugin(t, w, "add", strings.Replace(server.URL, "//", "//me:hunter2@", 1)), "one 2.0.0")
	last := commit(t, w, "repo", speaker("one", "3.0.0", ""))
	plugin(t, w, "update")
	listed := plugin(t, w, "list", "--json")
	dshtest.Contains(t, listed, last, "3.0.0", "git+"+server.URL)
	dshtest.Lacks(t, listed, "hunter2")
	dshtest.Contains(t, refused(t, w, "add", "git+file://"+w.Path("repo")+"#$(touch x)"), "no branch, tag or commit")
}

func TestARunningDshFollowsTheCommand(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	write(w, "one", speaker("one", "1.0.0", ""))
	gate := dshtest.NewGate()
	var untilSeen dshtest.Reply
	untilSeen = dshtest.From(func(request *dshtest.Request) dshtest.Reply {
		if strings.Contains(request.System(), "I am one") {
			return dshtest.Say("seen")
		}
		w.Model.Script(untilSeen)
		return dshtest.Bash("sleep 0.05; echo $RANDOM")
	})
	w.Disable("repeat-tool-reminder")
	run := w.StartTask(gate.Then(untilSeen))
	gate.Reached(t)
	plugin(t, w, "add", "./one")
	gate.Open()
	run.WaitOutput("seen")
}

func TestABrokenProfileCanBeMended(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	plugin(t, w, "add", write(w, "one", speaker("one", "1.0.0", "")))
	must(t, os.RemoveAll(w.Path("one")))
	dshtest.Contains(t, plugin(t, w, "list"), "broken")
	plugin(t, w, "remove", "one")
	w.Task()
}

func TestTheAgentInstallsOnlyWithApproval(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	commit(t, w, "repo", speaker("one", "1.0.0", ""))
	address := "git+file://" + w.Path("repo")
	install := dshtest.Call("install_plugin", dshtest.Args{"source": address})
	dshtest.Contains(t, w.Task(install).Results()[0], "not installed", "nobody to ask")
	dshtest.Contains(t, plugin(t, w, "list"), "no packages")

	w.Binary = dshtest.Build(t, "./testdata/agreeing")
	run := w.With("--json", "--preset", "minimal").Task(install)
	dshtest.Contains(t, run.Events("approval/asked")[0].Line, address)
	dshtest.Contains(t, run.Results()[0], "Installed one 1.0.0")

	plugin(t, w, "remove", "one")
	dshtest.Contains(t, w.Task(install).Last().System(), "I am one")
}
