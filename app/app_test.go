package app_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// world runs the binary of testdata/custom. Its profile "bare" has no bundles.
func world(t *testing.T) *dshtest.World {
	t.Helper()
	t.Parallel()
	w := dshtest.New(t)
	w.Binary = dshtest.Build(t, "./testdata/custom")
	bundles(w, "")
	return w
}

func bundles(w *dshtest.World, list string) {
	w.WriteHome("profiles/bare/package.json", `{"dsh": {"profile": {"bundles": [`+list+`]}}}`)
}

const echoRow = "- insert: [{id: app, name: probe, config: {does: echo}}]\n"

func succeeds(t *testing.T, p *dshtest.Process, output ...string) {
	t.Helper()
	if p.ExitCode() != 0 {
		t.Fatal(p)
	}
	dshtest.Contains(t, p.Stdout(), output...)
}

func fails(t *testing.T, p *dshtest.Process, message ...string) {
	t.Helper()
	if p.ExitCode() != 1 || strings.Count(p.Stderr(), "\n") > 6 {
		t.Fatal(p)
	}
	dshtest.Contains(t, p.Stderr(), message...)
}

func TestTheAppGetsWhatTheLauncherLeaves(t *testing.T) {
	w := world(t)
	w.Write("p.yml", echoRow)
	for line, want := range map[string]string{
		"--profile bare --json a --patch p.yml b":       `bare ["--json" "a" "b"]`,
		"--patch=p.yml --profile=bare run the tests":    `bare ["run" "the" "tests"]`,
		"--profile bare --patch p.yml -- --patch x":     `bare ["--patch" "x"]`,
		"run --profile bare --patch p.yml -- --patch x": `bare ["--" "--patch" "x"]`,
		"--profile bare --patch p.yml --help":           `bare ["--help"]`,
		"echo list --json":                              `headless ["list" "--json"]`,
		"echo --profile bare list":                      `bare ["list"]`,
		"help echo":                                     `headless ["--help"]`,
		"version":                                       w.Run("--version").Stdout(),
		"--help":                                        "Print the arguments",
	} {
		succeeds(t, w.Run(strings.Fields(line)...), want)
	}
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	w := world(t)
	for line, want := range map[string]string{
		"ehco":                                  `did you mean "echo"?`,
		"--json":                                "say what to run",
		"run --patch":                           "--patch needs a value",
		"run --patch none.yml task":             "none.yml: ",
		"--profile haedless":                    `did you mean "headless"?`,
		"--profile ../up":                       "can't be the name",
		"--profile bare plugin add x":           `"plugin" goes first`,
		"--profile bare --config x":             "in place of a profile",
		"--profile bare --dump-config task":     "a dump starts nothing",
		"--dump-default-config --patch any.yml": "bundles alone",
	} {
		fails(t, w.Run(strings.Fields(line)...), want)
	}
}

func TestLayersApplyInOrder(t *testing.T) {
	w := world(t)
	bundles(w, `"kit"`)
	w.WriteHome("profiles/bare/node_modules/kit/package.json", "\ufeff"+`{"dsh": {"bundle": {"patch": "./rows.yml"}}}`)
	say := func(word string) string { return "- {id: app, merge: {say: " + word + "}}\n" }
	w.WriteHome("profiles/bare/node_modules/kit/rows.yml", echoRow+say("bundle"))
	succeeds(t, w.Run("--profile", "bare"), `up "bundle"`, "hello from the binary")
	own := w.WriteHome("profiles/bare/cordis.patch.yml", say("profile"))
	succeeds(t, w.Run("--profile", "bare"), `up "profile"`)
	shared := w.WriteHome("cordis.patch.yml", say("home"))
	succeeds(t, w.Run("--profile", "bare"), `up "home"`)
	succeeds(t, w.Run("--profile", "bare", "--patch", w.Write("a.yml", say("a")), "--patch", w.Write("b.yml", say("b"))), `up "b"`)
	succeeds(t, w.Run("--profile", "bare", "--dump-config"), "# == kit, patched by "+own+", "+shared+"\n", "say: home")
	succeeds(t, w.Run("--profile", "bare", "--dump-default-config"), "# == kit\n", "say: bundle")
}

func TestBundleManifests(t *testing.T) {
	w := world(t)
	bundles(w, `"kit"`)
	dump := func() *dshtest.Process { return w.Run("--profile", "bare", "--dump-config") }
	fails(t, dump(), "the bundle kit is not installed")
	manifest := func(text string) string { return w.WriteHome("profiles/bare/node_modules/kit/package.json", text) }
	manifest(`{"name": "kit"}`)
	fails(t, dump(), "kit is not a bundle")
	manifest("{\n\"name\": \"kit\",\n}")
	fails(t, dump(), "package.json:2: not valid JSON")
	path := manifest(`{"dsh": {"bundles": {"host": "./lib/index.js", "client": "./lib/client.js"}}}`)
	succeeds(t, dump(), "- id: kit\n", filepath.Join(filepath.Dir(path), "lib", "index.js"))
}

func TestUnknownIDIsFatalOnlyOnTheCommandLine(t *testing.T) {
	w := world(t)
	w.WriteHome("cordis.patch.yml", echoRow+"- {id: session-telemetry-otel, disabled: true}\n- {id: apq, disabled: true}\n")
	run := w.Run("--profile", "bare")
	succeeds(t, run)
	dshtest.Contains(t, run.Stderr(), `cordis.patch.yml:3: no row has the id "apq"; did you mean "app"?`)
	dshtest.Lacks(t, run.Stderr(), "telemetry")
	fails(t, w.Run("--profile", "bare", "--patch", w.Write("p.yml", "- {id: apq}")), "p.yml:1")
}

func TestABrokenRowEndsTheRunButNotACommand(t *testing.T) {
	w := world(t)
	for row, want := range map[string]string{
		"config: {does: fail}":  "failed: no \ufffd[2Jdatabase",
		"config: {does: panic}": "panicked: out of range",
		"config: {dose: 1}":     `unknown key "dose"`,
		"inject: [db]":          "waits for service db",
	} {
		patch := w.Write("p.yml", "- insert:\n  - {id: bad, name: probe, "+row+"}\n")
		run := w.Run("--profile", "bare", "--patch", patch)
		fails(t, run, "row bad ("+patch+":2)", want)
		dshtest.Lacks(t, run.Stdout(), "ready")
		succeeds(t, w.Run("echo", "--profile", "bare", "--patch", patch), "bare []")
	}
	patch := w.Write("p.yml", "- insert: [{id: bad, name: probe, config: {does: fail}}]")
	fails(t, w.Run("needy", "--profile", "bare", "--patch", patch), "needy waits for service db", "row bad failed")
	w.WriteHome("cordis.patch.yml", "]")
	succeeds(t, w.Run("alone", "--profile", "new"), "new []")
}

func TestAStartThatHangsIsNamed(t *testing.T) {
	w := world(t)
	run := w.Run("--config", w.Write("rows.yml", "- {id: slow, name: probe, config: {does: hang}}\n- {id: next, name: probe}"))
	fails(t, run, "row slow", "has not started after")
	dshtest.Lacks(t, run.Stderr(), "row next")
}

func TestSavedFilesApplyLive(t *testing.T) {
	w := world(t)
	run := w.Start("--profile", "bare", "--patch", w.Write("p.yml", "- insert: [{id: still, name: probe, config: {say: 0}}]"))
	run.WaitOutput("ready")
	save := func(config string) {
		w.WriteHome("cordis.patch.yml", "- insert: [{id: a, name: probe, config: "+config+"}]")
	}
	save("{say: 1}")
	run.WaitOutput("up 1")
	save("{say: [")
	run.WaitOutput("was not applied")
	dshtest.Lacks(t, run.Stdout(), "down")
	save("{say: 22}")
	run.WaitOutput("down 1\nup 22")

	w.WriteHome("profiles/bare/node_modules/kit/package.json", `{"dsh": {"bundle": {"patch": "rows.yml"}}}`)
	w.WriteHome("profiles/bare/node_modules/kit/rows.yml", "- insert: [{name: probe, config: {say: 3}}]")
	bundles(w, `"kit"`)
	run.WaitOutput("up 3")
	dshtest.Lacks(t, run.Stdout(), "down 0")
}

func TestANewProfileSuitsUpstreamAndAnOldOneIsLeftAlone(t *testing.T) {
	w := world(t)
	patch := w.WriteHome("profiles/headless/cordis.patch.yml", "# mine\n")
	succeeds(t, w.Run("echo"))
	dir := filepath.Dir(patch)
	dshtest.Contains(t, w.Read(filepath.Join(dir, "package.json")), `"name": "dsh-profile-headless"`, `"@deepseek-ai/dsh-base"`)
	dshtest.Contains(t, w.Read(filepath.Join(dir, "pnpm-workspace.yaml")), "nodeLinker: hoisted")
	if entries, _ := os.ReadDir(dir); len(entries) != 3 || w.Read(patch) != "# mine\n" {
		t.Errorf("the folder holds %v and the patch %q", entries, w.Read(patch))
	}
}

func TestExpressionsSeeTheProjectsEnvUnlessTheySteer(t *testing.T) {
	w := world(t)
	w.Write(".env", "TARGET=project\n")
	w.WriteHome(".env", "OTHER=home\n")
	run := w.Run("--config", w.Write("rows.yml", `
- name: probe
  config:
    does: echo
    say:
      greeting: !!js process.env.TARGET
      baseURL: !!js process.env.TARGET ?? process.env.OTHER
`))
	succeeds(t, run, `up {"greeting":"project","baseURL":"home"}`)
	dshtest.Contains(t, run.Stderr(), "TARGET is set in the project's .env")
}
