package script_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/dsh/dsh/dshtest"
)

// writeFiles fills a folder outside the workspace, and returns it.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := dshtest.Dir(t)
	for name, text := range files {
		save(t, filepath.Join(dir, name), text)
	}
	return dir
}

func save(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestModuleFormats(t *testing.T) {
	w := world(t)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune("export\u00a0function apply() {\r\n\tconsole.log('wide é')\r\n}")) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	dir := writeFiles(t, map[string]string{
		"esm.ts": `import name, { named } from 'only-esm'
import legacy from 'legacy'
import { viaDependency } from 'uses-supplied'
import { here } from './lib/where'
import data from './data.json'
const lazy = await import('only-esm')
export function apply() { console.log('esm', name, named, legacy.x, viaDependency, here, data.n, lazy.named) }`,
		"lib/where.ts": `export const here = import.meta.url.split('/').slice(-2).join('/')`,
		"data.json":    `{"n": 5}`,
		"tsc.js": `"use strict";
var __importDefault = (m) => m && m.__esModule ? m : { default: m };
Object.defineProperty(exports, "__esModule", { value: true });
const tools = require("@deepseek-ai/dsh-tools"), z = __importDefault(require("schemastery"));
exports.inject = ['tools'];
exports.Config = z.default.object({ n: z.default.number().default(3) });
exports.apply = (ctx, { n }) => console.log('cjs', typeof tools.defineTool, typeof ctx.tools, n, require('node:path').basename(__filename));`,
		"wide.ts":                                 string(wide),
		"package/package.json":                    `{"main": "main.mjs"}`,
		"package/main.mjs":                        `export default (ctx) => console.log('folder')`,
		"node_modules/only-esm/package.json":      `{"type": "module", "exports": {"import": "./index.js"}}`,
		"node_modules/only-esm/index.js":          `export default await 'default'; export const named = 'named'`,
		"node_modules/legacy/index.js":            `module.exports = { x: 'x' }`,
		"node_modules/uses-supplied/package.json": `{"type": "module", "peerDependencies": {"@deepseek-ai/dsh-llm": "*"}}`,
		"node_modules/uses-supplied/index.js":     `import { CallId } from '@deepseek-ai/dsh-llm'; export const viaDependency = CallId('id')`,
		// An installed copy is never used.
		"node_modules/@deepseek-ai/dsh-tools/index.js": `throw new Error('the copy ran')`,
	})
	for _, name := range []string{"esm.ts", "tsc.js", "wide.ts", "package"} {
		w.Insert(name, filepath.Join(dir, name))
	}
	dshtest.Contains(t, w.Task(dshtest.Say("ok")).Stderr(), "esm default named x id lib/where.ts 5 named\ncjs function object 3 tsc.js\nwide é\nfolder\n")
}

func TestAFailedStartSaysWhy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		source string
		want   []string
	}{
		"syntax":          {"\nexport function apply( {", []string{"subject.ts:2"}},
		"throw":           {"enum E { A }\n\nexport async function apply() { await null; throw new Error('no database') }", []string{"no database", "subject.ts:3"}},
		"import throws":   {"\nthrow new Error('early')\nexport function apply() {}", []string{"early", "subject.ts:2"}},
		"no inject":       {"export function apply(ctx) {\nctx.tools.register({}) }", []string{"add 'tools'", "subject.ts:2"}},
		"missing export":  {"\nimport { nope } from '@deepseek-ai/dsh-tools'\nexport const apply = () => nope()", []string{"does not supply nope from @deepseek-ai/dsh-tools", "subject.ts:2"}},
		"missing module":  {"require('@deepseek-ai/dsh-spill-local')", []string{"does not supply the module @deepseek-ai/dsh-spill-local"}},
		"missing package": {"import x from 'not-installed'\nexport const apply = () => x()", []string{"not-installed", "subject.ts:1"}},
		"no plugin":       {"export const x = 1", []string{"not a plugin"}},
		"exit on import":  {"process.exit(3)", []string{"process.exit(3)", "subject.ts:1"}},
		"exit in apply":   {"export function apply() {\nprocess.exit(3) }", []string{"process.exit(3)", "subject.ts:2"}},
		"hang":            {"export const apply = () => new Promise(() => {})", []string{"has not started"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Plugin("healthy", "export function apply() {}")
			w.Plugin("subject", c.source)
			run := w.Attempt()
			if run.ExitCode() != 1 || len(w.Model.Requests()) > 0 {
				t.Errorf("it went on without its plugin:\n%s", run)
			}
			dshtest.Contains(t, run.Stderr(), append(c.want, "subject")...)
			dshtest.Lacks(t, run.Stderr(), "healthy")
		})
	}
}

func TestWithoutNode(t *testing.T) {
	w := world(t)
	w.Env["PATH"] = dshtest.Dir(t)
	w.Task(dshtest.Say("no row needs it"))
	w.Plugin("subject", "export function apply() {}")
	if text := w.Attempt().Stderr(); !strings.Contains(text, "need Node 20") || strings.Count(text, "\n") != 1 {
		t.Errorf("want one line about Node, got %q", text)
	}
}

func TestSavingReloadsOnePluginAndKeepsAGoodVersion(t *testing.T) {
	w := world(t)
	const word = "import z from 'schemastery'\nexport const Config = z.object({ n: z.number() })\nexport const word = "
	dir := writeFiles(t, map[string]string{
		"word.ts": word + "'one'",
		"main.ts": "import { word } from './word'\nexport { Config } from './word'\n" + probe("", "console.log('up ' + word); if (word === 'fatal') throw new Error('refused')", "return word"),
	})
	w.Insert("subject", filepath.Join(dir, "main.ts"), dshtest.Args{"config": dshtest.Args{"n": 1}})
	w.Plugin("bystander", "export function apply() { console.log('bystander is up') }")
	gate := dshtest.NewGate()
	run := w.StartTask(callProbe, gate.Then(callProbe), dshtest.Say("ok"))
	gate.Reached(t)
	for _, step := range [][2]string{
		{word + "'two'", "up two"},
		{word + "'", "word.ts:3"},
		{word + "undefined.x", "reading 'x'"},
		{strings.Replace(word, "number", "string", 1) + "'invalid'", "invalid config"},
		{word + "'fatal'", "refused"},
	} {
		save(t, filepath.Join(dir, "word.ts"), step[0])
		run.WaitOutput(step[1])
	}
	gate.Open()
	wantResults(t, run.Wait(), "one", "two")
	dshtest.Contains(t, run.Stderr(), "the old version runs on")
	dshtest.Lacks(t, run.Stderr(), "up invalid")
	if n := strings.Count(run.Stderr(), "bystander is up"); n != 1 {
		t.Errorf("the other plugin started %d times", n)
	}
}

// A save runs outside the sandbox, so the agent may not make one unasked.
func TestTheAgentCannotRewriteARunningPlugin(t *testing.T) {
	w := world(t)
	w.Write("lib.ts", "export const apiKey = 1")
	w.Insert("subject", w.Write("plugin.ts", "import './lib'\nexport function apply() {}"))
	run := w.Task(dshtest.Call("read", dshtest.Args{"file_path": "lib.ts"}), dshtest.Call("write", dshtest.Args{"file_path": "lib.ts", "content": "changed"}), dshtest.Say("ok"))
	wantResults(t, run, "apiKey = 1", "Error")
	dshtest.Lacks(t, w.Read("lib.ts"), "changed")
}

func TestSavingReplacesWhatWasPutOnAnAgent(t *testing.T) {
	w := world(t)
	source := func(word string) string {
		return `export function apply(ctx) { ctx.on('agent/created', ({ agent }) => {
			agent.ctx.tools.register({ name: 'probe', description: 'd', parameters: {}, execute: () => '` + word + `' })
			agent.ctx.effect(() => () => console.log('down ` + word + `'))
			console.log('up ` + word + `')
		}) }`
	}
	file, gate := w.Plugin("subject", source("one")), dshtest.NewGate()
	run := w.StartTask(callProbe, gate.Then(callProbe))
	gate.Reached(t)
	save(t, file, source("two"))
	run.WaitOutput("down one\nup two")
	gate.Open()
	wantResults(t, run.Wait(), "one", "two")
}

func TestAMisspeltEventIsNamed(t *testing.T) {
	w := world(t)
	w.Plugin("subject", "export function apply(ctx) { for (const name of ['tool/preExecute', 'turn/end', 'my/own']) ctx.on(name, () => {}) }")
	said := w.Task().Stderr()
	dshtest.Contains(t, said, "did you mean tools/pre-execute?", "did you mean session/event?")
	dshtest.Lacks(t, said, "my/own")
}
