package script_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestDynamicPlugins(t *testing.T) {
	w := world(t)
	w.Patch("- insert:\n    - {id: runner, name: '@deepseek-ai/dsh-cordis-host-runner'}")
	w.Plugin("subject", probe("'dynamicCordisRunner'", `const runner = ctx.dynamicCordisRunner
		const host = "harness.handle('twice', (n) => 2 * n); return (ctx) => harness.registerTool(ctx, harness.defineTool({ name: 'late', description: 'd', execute: () => 'heron' }))"`,
		`const { agent } = exec, [running] = runner.inventory()
		if (running) {
			assert.equal((await runner.invoke(running.pluginId, running.activeRun.pluginRunId, 'twice', 4)).value, 8)
			assert.equal((await runner.stop({ id: 'another' }, running.pluginId)).reason, 'plugin-missing')
			assert.deepEqual(await runner.undefine(agent, running.pluginId), { ok: true, wasRunning: true })
			return 'gone ' + ctx.tools.get('late')
		}
		const define = (plugin, host) => runner.define({ sessionId: agent.id, plugin, name: 'n', purpose: 'p', code: { host } })
		assert.throws(() => define({ kind: 'new', idPrefix: 'bad' }, 'return ('), SyntaxError)
		const { pluginId, packageId } = define({ kind: 'new', idPrefix: 'bird' }, 'throw new Error("no")')
		assert.deepEqual(await runner.run(agent, pluginId, packageId, 'run'), { ok: false, reason: 'host-half-failed', message: 'no' })
		return (await runner.run(agent, pluginId, define({ kind: 'existing', pluginId }, host).packageId, 'run')).status`))
	wantResults(t, w.Task(callProbe, dshtest.Call("late", dshtest.Args{}), callProbe), "running", "heron", "gone undefined")
}

func TestSuppliedHelpersAndMethods(t *testing.T) {
	w := world(t)
	w.Patch("- insert:\n    - {id: stats, name: '@deepseek-ai/dsh-session-stats'}\n    - {id: picker, name: '@deepseek-ai/dsh-client-ui-directory-picker-browse'}")
	w.Plugin("subject", `import { readFileSync } from 'node:fs'
import { initProfile, PROFILE_TEMPLATES, resolveProfileDir } from '@deepseek-ai/dsh-app-boot'
import { parseCmdline } from '@deepseek-ai/dsh-cmdline'
import { effectivePermissionPreset } from '@deepseek-ai/dsh-permission-presets'
import { redactSecrets } from '@deepseek-ai/dsh-settings'
import { parseExitStatus } from '@deepseek-ai/dsh-shell'
import { assertSubagentMaxDepth, settleRun } from '@deepseek-ai/dsh-subagent'
`+probe("'settings', 'sessions', 'sessionPersistence', 'permissionPresets', 'approval'", `
		const selected = new Promise((resolve) => ctx.on('agent-preset/selected', (...args) => resolve(args)))`, `
		const { session } = exec.agent

		session.append('agent-preset/selected', { agentPreset: 'wader' })
		assert.deepEqual(await selected, [session.id, 'wader'])
		await ctx.sessions.flush(session)
		const lines = (await ctx.sessionPersistence.readRaw(session.id)).content.trim().split('\n').map((line) => JSON.parse(line))
		assert.deepEqual([lines[0].type, lines[0].id, lines.at(-1).data], ['session', session.id, { agentPreset: 'wader' }])
		assert.equal(await ctx.sessionPersistence.readRaw('nobody'), undefined)

		readFileSync(await ctx.settings.prepareDocument())
		assert.equal(ctx.permissionPresets.optionOf('read-only').value, 'read-only')
		ctx.permissionPresets.set(session, 'read-only')
		assert.equal(effectivePermissionPreset(session.events), 'read-only')
		assert.ok(ctx.get('sessionProjections').snapshot(session).values.sessionStats)
		assert.throws(() => ctx.permissionPresets.optionOf('heron'))
		assert.equal(ctx.approval.effectivePolicy(session), ctx.approval.policy(exec.agent))

		const secret = z.string().role('secret')
		assert.deepEqual(redactSecrets(z.object({ key: secret, all: z.array(z.object({ key: secret })) }), { all: [{ key: 'k', n: 1 }] }), {
			value: { all: [{ n: 1 }] }, secrets: [{ path: ['all', '0', 'key'], set: true }, { path: ['key'], set: false }] })

		assert.deepEqual(['a', 'a\n[exit code: 3]', 'a\n[killed by signal: SIGINT]'].map(parseExitStatus),
			[{ body: 'a', exitCode: 0 }, { body: 'a', exitCode: 3 }, { body: 'a', signal: 'SIGINT' }])

		let disposed = 0
		const settled = (result) => settleRun({ result, dispose: async () => disposed++ })
		assert.deepEqual(await settled(Promise.resolve({ stopReason: 'completed', output: [{ type: 'text', text: 'a' }] })), { status: 'completed', output: 'a' })
		assert.deepEqual([await settled(Promise.reject('lost')), disposed], [{ status: 'failed', detail: 'lost' }, 2])
		assert.throws(() => assertSubagentMaxDepth(-1), TypeError)

		assert.throws(() => resolveProfileDir('..'))
		initProfile(resolveProfileDir('made'), PROFILE_TEMPLATES.headless)
		let parsed
		parseCmdline(ctx, { commands: [], exitOverride() {}, parse: (args) => (parsed = args) })
		assert.deepEqual(parsed, ctx.get('cmdlineArgs').get())
		return 'all there'`))
	wantResults(t, w.Task(callProbe), "all there")
}
