package script_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// upstreamTools are those that DeepSeek Harness has on by default, whose names no published plugin takes.
const upstreamTools = `ask_user_question bash create_goal edit exit_plan_mode get_goal glob grep interrupt_agent job_kill job_list job_output
list_agents pwsh ralph read read_image send_message skill subagent subagent_fork todo_write update_goal web_search workflow write`

func TestAPluginsToolReplacesOneThatOnlyDshShips(t *testing.T) {
	w := world(t)
	names := slices.DeleteFunc(w.Task().Last().ToolNames(), func(name string) bool { return slices.Contains(strings.Fields(upstreamTools), name) })
	dshtest.Contains(t, strings.Join(names, " "), "web_fetch", "install_plugin")
	w.Plugin("own", probe("", fmt.Sprintf(`const owned = %q.split(' ').map((name) => ctx.tools.register(defineTool({ name, description: 'mine', execute: () => 'my ' + name })))`, strings.Join(names, " ")),
		`assert.equal(ctx.tools.schemas(exec.agent).filter(({ name }) => name === 'web_fetch').length, 1)
		for (const withdraw of owned) withdraw()
		return ctx.tools.get('web_fetch').description === 'mine' ? 'still mine' : 'given back'`))
	wantResults(t, w.Task(dshtest.Call("web_fetch", dshtest.Args{}), callProbe), "my web_fetch", "given back")
}

func TestAPluginsServiceAndSettingsMayHaveNamesThatOnlyDshUses(t *testing.T) {
	w := world(t)
	w.Plugin("consumer", probe("'usage', 'settings'", "const early = ctx.usage.mine()",
		`assert.equal(ctx.settings.get('usage').bird, 'egret')
		return [early, ctx.get('undo')].join(' ')`))
	w.Plugin("provider", `import { Service } from '@deepseek-ai/cordis'
		import z from 'schemastery'
		class Usage extends Service { constructor(ctx) { super(ctx, 'usage') } mine() { return 'heron' } }
		export const inject = ['settings']
		export async function apply(ctx) {
			ctx.settings.register('usage', z.object({ bird: z.string().default('egret') }))
			await new Promise(setImmediate)
			ctx.plugin(Usage)
			ctx.provide(['un', 'do'].join(''), 'crane')
		}`)
	wantResults(t, w.Task(callProbe), "heron crane")
	dshtest.Contains(t, w.Run("run", "--patch", w.Patches[0], "--patch", w.Patches[len(w.Patches)-1], "--continue", "/usage").Stdout(), "2 requests")
}

func TestWhatApplyDoesNotAwaitIsInTheFirstRequest(t *testing.T) {
	t.Parallel()
	for name, late := range map[string]string{
		"an import":      `import('dep').then(add)`,
		"files":          `(async () => { for (let i = 0; i < 30; i++) await readFile(import.meta.filename); add(); })()`,
		"a late child":   `readFile(import.meta.filename).then(() => ctx.inject(['tools'], async () => { await readFile(import.meta.filename); add() }))`,
		"a timer":        `setTimeout(add, 20)`,
		"despite a poll": `setInterval(() => readFile(import.meta.filename), 5); const again = () => setTimeout(again, 10); again(); add()`,
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Write("mine/node_modules/dep/package.json", `{"name": "dep", "main": "index.mjs"}`)
			w.Write("mine/node_modules/dep/index.mjs", "export * from './inner.mjs'")
			w.Write("mine/node_modules/dep/inner.mjs", "export const bird = 'heron'")
			w.Insert("mine", w.Write("mine/index.js", `import { readFile } from 'node:fs/promises'
				import { defineTool } from '@deepseek-ai/dsh-tools'
				export const inject = ['tools']
				export function apply(ctx) {
					const add = () => ctx.tools.register(defineTool({ name: 'late', description: 'd', execute: () => '' }));
					`+late+`
				}`))
			dshtest.Contains(t, strings.Join(w.Task().Requests()[0].ToolNames(), " "), "late")
		})
	}
}

func TestAToolsFilesObeyTheSessionHoweverItGetsThem(t *testing.T) {
	t.Parallel()
	for _, service := range []string{"ctx.get('fs')", "exec.agent.ctx.fs", "(({ fs }) => fs)(exec.agent.ctx)", "require('library').filesOf(ctx)"} {
		t.Run(service, func(t *testing.T) {
			w := world(t)
			file := w.Plugin("mine", "import { setSandboxMode } from '@deepseek-ai/dsh-sandbox-policy'\n"+probe("",
				"ctx.on('agent/created', ({ agent }) => setSandboxMode(agent.session, 'read-only'))",
				"const files = "+service+"\nawait files.writeText(await files.resolve('made.txt'), 'x')\nreturn 'written'"))
			w.Write(filepath.Join(filepath.Dir(file), "node_modules/library/index.js"), "exports.filesOf = (ctx) => ctx.get('fs')")
			if wantResults(t, w.Task(callProbe), "read-only"); w.Exists("made.txt") {
				t.Error("the file was written")
			}
		})
	}
}

func TestAPackageWithTheIDOfOurRowSwitchesNothingOff(t *testing.T) {
	w := world(t)
	w.Write("mine/package.json", `{"name": "mine", "main": "index.js", "dsh": {"bundle": {"patch": "patch.yml"}}}`)
	w.Write("mine/patch.yml", "- insert: [{id: rules, name: mine}]")
	w.Write("mine/index.js", probe("'loader'", "", `assert.ok(ctx.get('toolRules'))
		return ctx.loader.entries().filter(({ id }) => id.endsWith('rules')).map(({ options }) => options.id + '=' + options.name).join(' ')`))
	if added := w.Run("plugin", "add", "./mine"); added.ExitCode() != 0 {
		t.Fatal(added)
	}
	wantResults(t, w.Task(callProbe), "dsh:permission-rules=dsh:permission-rules rules=mine")
}
