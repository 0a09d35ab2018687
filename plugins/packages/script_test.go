package packages_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestANewBundlePassesItsTestAndCanBePacked(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Env["DSH_BINARY"] = dshtest.Binary(t)
	plugin(t, w, "new", "@team/dsh-demo")
	dshtest.Contains(t, refused(t, w, "new", "dsh-demo"), "not an empty folder")
	inside := func(program string, args ...string) {
		command := exec.Command(dshtest.Require(t, program), args...)
		command.Dir, command.Env = w.Path("dsh-demo"), w.Command().Env
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	inside("node", "--test")
	inside("npm", "pack", "--offline", "--no-update-notifier")
	plugin(t, w, "add", "dsh-demo/team-dsh-demo-0.1.0.tgz")
	dshtest.Contains(t, w.Task(dshtest.Call("dsh_demo_greet", dshtest.Args{"name": "you"})).Results()[0], "Hello, you!")
	modules, _ := filepath.Abs("../../node_modules")
	inside(modules+"/.bin/tsc", "--typeRoots", modules+"/@types")
}

// unbuilt is a checkout with sources alone, whose tool says word.
func unbuilt(manifest, word string) files {
	return files{
		"package.json":     `{"name": "sayer", "version": "1.0.0", "scripts": {"prepare": "exit 1"}, ` + manifest + `}`,
		"cordis.patch.yml": "- insert: [{id: sayer, name: sayer}]",
		"src/word.ts":      "export const word: string = '" + word + "'",
		"src/client.ts":    "export function apply() {}",
		"src/index.ts": `import { defineTool } from '@deepseek-ai/dsh-tools'
import { word } from './word.js'
export const inject = ['tools']
export function apply(ctx: any) { ctx.tools.register(defineTool({ name: 'say', description: 'Say.', execute: () => word })) }`,
	}
}

func TestSourcesAreBuiltAndAnUpdateReachesARunningDsh(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	for _, manifest := range []string{
		`"type": "module", "exports": {".": {"default": "./lib/index.js"}}, "dsh": {"bundle": {"patch": "cordis.patch.yml"}}`,
		`"dsh": {"bundles": {"host": "./lib/index.js", "client": "./lib/client.js"}}`,
	} {
		w, say := dshtest.New(t), dshtest.Call("say", dshtest.Args{})
		w.Binary = dshtest.Build(t, "./testdata/agreeing")
		commit(t, w, "repo", unbuilt(manifest, "old"))
		gate, install := dshtest.NewGate(), dshtest.Call("install_plugin", dshtest.Args{"source": "git+file://" + w.Path("repo")})
		run := w.StartTask(install, say, gate.Then(install), say)
		gate.Reached(t)
		commit(t, w, "repo", unbuilt(manifest, "new"))
		gate.Open()
		if results := run.Wait().Results(); results[1] != "old" || results[3] != "new" {
			t.Error(strings.Join(results, "\n"), run)
		}
	}
}

func TestAPluginThatFailsToStartIsTakenOutAgain(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Binary = dshtest.Build(t, "./testdata/agreeing")
	write(w, "bad", files{"package.json": `{"name": "bad", "dsh": {"bundles": {"host": "index.ts"}}}`, "index.ts": "export function apply() { throw Error('no database') }"})
	w.Plugin("lister", `export const inject = ['packages', 'agentPresets']
export async function apply(ctx) { console.log('seen', (await ctx.packages.list()).length, ctx.agentPresets.defaultId, (await ctx.agentPresets.list())[0].id) }`)
	run := w.Task(dshtest.Call("install_plugin", dshtest.Args{"source": "./bad"}))
	dshtest.Contains(t, run.Results()[0], "not installed", "no database")
	dshtest.Contains(t, run.Stderr(), "seen 0 standard standard")
	dshtest.Contains(t, plugin(t, w, "list"), "no packages")
}

func TestTheCommandTriesAPluginOut(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	bundle := func(w *dshtest.World, source string) string {
		return write(w, "bad", files{"package.json": `{"name": "bad", "dsh": {"bundles": {"host": "index.ts"}}}`, "index.ts": source})
	}
	for source, want := range map[string]string{
		"\nexport function apply() { throw Error('no database') }": "index.ts:2",
		"throw Error('at import')\nexport function apply() {}":     "at import",
		"export function apply() { process.exit(3) }":              "crashed",
	} {
		w := dshtest.New(t)
		dshtest.Contains(t, refused(t, w, "add", bundle(w, source)), want, "--no-trial")
		w.Task()
		plugin(t, w, "add", "--no-trial", "./bad")
	}
	w := dshtest.New(t)
	configured := `import z from 'schemastery'
export const Config = z.object({ url: z.string().required() })
export function apply() {}`
	dshtest.Contains(t, plugin(t, w, "add", bundle(w, configured)), "needs a config", "url")
	waiting := plugin(t, w, "add", bundle(w, "export const inject = ['absent']\nexport function apply() {}"))
	dshtest.Contains(t, waiting, "waits for the service absent")
	dshtest.Lacks(t, waiting, "copied")
}
