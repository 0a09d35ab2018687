package script_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// Each body uses one feature's service as DeepSeek Harness's plugins do, within a real turn.
func TestServices(t *testing.T) {
	t.Parallel()
	const prelude = `const { agent, signal } = exec, { session } = agent, cwd = session.header.cwd
		const text = (text) => [{ type: 'text', text }]
		const call = (name, args) => ctx.tools.execute({ callId: 'c' + Math.random(), name, arguments: args, agent, signal })
		const said = async (name, args) => (await call(name, args)).content[0].text
		`
	for name, c := range map[string]struct{ service, setup, body string }{
		"jobs": {body: `let resolve
			const ended = [], promise = new Promise((given) => { resolve = given })
			ctx.jobs.onJobDone((job, owner) => { ended.push([job.status, owner === agent]) })
			let unread = 'so far'
			const id = ctx.jobs.start({ kind: 'mine', label: 'l', owner: agent, run: () => ({
				cancel(reason) { resolve({ status: 'killed', detail: reason }) }, done: promise, readOutput() { const all = unread; unread = ''; return all } }) })
			assert.equal(id, 'mine-1')
			assert.deepEqual([ctx.jobs.list(agent).length, ctx.jobs.list().length], [1, 0])
			assert.equal(ctx.jobs.read(id, agent).text, 'so far')
			assert.equal((await ctx.jobs.wait(id, 1, agent, signal)).status, 'running')
			assert.equal(ctx.jobs.kill(id, agent), 'requested')
			assert.equal((await ctx.jobs.wait(id, 60000, agent)).status, 'killed')
			const failing = ctx.jobs.start({ kind: 'mine', label: 'l', owner: agent, run: () => ({ cancel() {}, done: Promise.reject(Error('broke')) }) })
			assert.match((await ctx.jobs.wait(failing, 60000, agent)).detail, /broke/)
			assert.deepEqual(ended[0], ['killed', true])`},
		"a tool in the background": {service: "jobs",
			setup: `ctx.tools.register(defineTool({ name: 'slow', description: 'd', background: true, parameters: { n: { type: 'number' } }, execute: async (args) => 'got ' + JSON.stringify(args) }))`,
			body: `assert.ok(ctx.tools.schemas(agent).find((tool) => tool.name === 'slow').parameters.properties.run_in_background)
			const { jobId } = (await call('slow', { n: 1, run_in_background: true })).value
			assert.match(await said('job_output', { job_id: jobId, wait: true }), /got {"n":1}/)`},
		"skills": {body: `ctx.skills.register({ name: 'fixed', description: 'd', content: 'Fixed body', source: 'runtime' })
			let names = ['one'], invalidate
			ctx.skills.registerProvider((control) => {
				invalidate = control.invalidate
				assert.equal(control.signal.aborted, false)
				const invocation = { modelInvocable: true, userInvocable: true }
				return { name: 'mine', list: async () => names.map((name) => ({ name, description: 'd', invocation, source: 'custom', provider: 'mine', rank: 1, locator: { name } })),
					get: async (candidate) => ({ ...candidate, content: 'Body of ' + candidate.locator.name }) }
			})
			const listed = async () => (await ctx.skills.list({ cwd, scope: agent, signal })).map((skill) => skill.name)
			assert.deepEqual(await listed(), ['fixed', 'one'])
			names = ['two']; invalidate()
			assert.deepEqual(await listed(), ['fixed', 'two'])
			assert.equal((await ctx.skills.get('fixed')).content, 'Fixed body')
			assert.equal(await ctx.skills.get('none', { cwd }), undefined)
			assert.match(await said('skill', { name: 'two' }), /Body of two/)`},
		"commands": {body: `ctx.commands.register({ name: 'echo', description: 'd', input: { hint: 'h' },
				handler: (given) => ({ kind: 'success', text: [given.agent === agent, given.rawInput, given.attachments.length, given.signal.aborted].join() }) })
			assert.equal(ctx.commands.find(agent, 'echo').input.hint, 'h')
			assert.ok(ctx.commands.list(agent).some((command) => command.name === 'help'))
			assert.equal((await ctx.commands.execute(agent, '/echo hi', [], signal)).result.text, 'true, hi,0,false')
			assert.equal(await ctx.commands.execute(agent, '/none', [], signal), undefined)`},
		"goals": {body: `const heard = []
			ctx.on('goal/changed', ({ agent: whose, change }) => { heard.push(whose === agent && change.operation) })
			assert.equal(ctx.goals.get(agent), undefined)
			const first = ctx.goals.create(agent, { objective: 'a', maxGoalRounds: 2 })
			let goal = ctx.goals.edit(agent, { id: first.id, revision: first.revision }, { objective: 'b' })
			assert.throws(() => ctx.goals.pause(agent, first), { code: 'GOAL_STALE_REVISION' })
			goal = ctx.goals.resume(agent, ctx.goals.block(agent, goal, { code: 'stuck', message: 'm' }))
			ctx.goals.clear(agent, ctx.goals.complete(agent, goal))
			assert.deepEqual(heard, ['create', 'edit', 'block', 'resume', 'complete', 'clear'])`},
		"planMode": {body: `assert.equal(ctx.planMode.set(agent, true), 'committed')
			assert.equal(ctx.planMode.get(agent).active, true)
			assert.equal((await call('write', { file_path: 'a', content: '' })).isError, true)
			ctx.planMode.set(agent, false)
			assert.equal((await call('write', { file_path: 'a', content: '' })).isError, false)`},
		"compaction": {service: "compaction', 'agents", body: `assert.equal(await ctx.compaction.compactIfNeeded(agent, 'pressure', signal), null)
			const other = await ctx.agents.create({ sessionId: 'other', meta: { cwd }, agentOptions: agent.options })
			for (const word of ['one ', 'two ']) {
				other.agent.followup(createUserMessage({ content: text(word.repeat(3000)), source: { kind: 'user' } }))
				await other.agent.whenIdle()
			}
			const result = await ctx.compaction.compactNow(other.agent, signal)
			assert.ok(result.shadowedSeqs.length && result.summary[0].text.includes('A summary'))
			await other.dispose()`},
		"subagents": {body: `const heard = []
			ctx.on('subagent/end', (end) => { heard.push(end.provider + ' ' + end.stopReason) })
			const run = await ctx.subagents.start('spawn', { prompt: text('Go.'), parent: agent, signal, label: 'l' })
			assert.equal(run.localAgent.id, run.id)
			assert.deepEqual(await run.result, { output: text('FINISHED'), stopReason: 'completed' })
			await run.dispose()
			let disposed = false
			ctx.subagents.registerProvider(new (class {
				name = 'mine'; capabilities = {}; inheritsParentContext = false
				async start(request) {
					assert.ok(request.parent === agent && !request.signal.aborted && this.name)
					return { id: 'r', result: Promise.resolve({ output: request.prompt, stopReason: 'completed' }), async dispose() { disposed = true } }
				}
			})())
			const own = await ctx.subagents.start('mine', { prompt: text('Echo.'), parent: agent, signal })
			assert.deepEqual((await own.result).output, text('Echo.'))
			await own.dispose()
			assert.ok(disposed)
			assert.deepEqual(heard, ['spawn completed', 'mine completed'])
			const { childId } = await ctx.subagents.startContinuable({ provider: 'spawn', label: 'c', request: { prompt: text('Go.'), parent: agent }, signal })
			await ctx.subagents.followup(agent, childId, text('More.'), { signal })
			assert.ok((await ctx.subagents.listChildren(agent.id, signal)).some((child) => child.id === childId))`},
		"workflowEngine": {body: `const lines = [], meta = { name: 'w', description: 'd' }
			ctx.on('workflow/log', (info, line) => { lines.push(info.meta.name + line) })
			const run = ctx.workflowEngine.start({ script: 'log("!"); return [args.n, await agent("Go.")]', meta, args: { n: 1 }, parent: agent, signal })
			assert.deepEqual(await run.result, { value: [1, 'FINISHED'], stopReason: 'completed', agentsStarted: 1 })
			await run.dispose()
			assert.deepEqual(lines, ['w!'])
			const stop = new AbortController(), endless = ctx.workflowEngine.start({ script: 'for (;;);', meta, parent: agent, signal: stop.signal })
			stop.abort()
			assert.equal((await endless.result).stopReason, 'cancelled')`},
		"web": {setup: `ctx.web.registerSearchProvider({ id: 'mine', available: () => true,
				search: async ({ query }, signal) => ({ sources: [{ url: 'https://a.test/' + query + signal.aborted }, { url: 'https://b.test/' }], truncated: false }) })
			ctx.web.registerFetchProvider({ id: 'mine', available: () => true,
				fetch: async ({ url }) => ({ url, statusCode: 200, body: { kind: 'html', content: '<h1>Mine</h1>' }, truncated: false }) })`,
			body: `assert.deepEqual(await ctx.web.search({ query: 'q', maxResults: 1 }, signal), { sources: [{ url: 'https://a.test/qfalse' }], truncated: true })
			assert.equal((await ctx.web.fetch({ url: 'https://a.test/' }, signal)).body.content, '<h1>Mine</h1>')
			assert.match(await said('web_search', { queries: ['x'] }), /a.test.xfalse/)`},
		"mcp": {body: `const script = 'require("readline").createInterface(process.stdin).on("line", (line) => { const { id, method, params } = JSON.parse(line); ' +
				'const result = { initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } }, ' +
				'"tools/list": { tools: [{ name: "hi", inputSchema: { type: "object" } }] }, "tools/call": { content: [{ type: "text", text: "hello" }] } }[method]; ' +
				'if (result) console.log(JSON.stringify({ jsonrpc: "2.0", id, result })) })'
			const server = ctx.mcp.connect({ serverName: 's', transport: 'stdio', command: process.execPath, args: ['-e', script], startupWaitMs: 60000 })
			await server.ready()
			assert.deepEqual([server.status.state, ctx.mcp.list(agent)[0].tools], ['connected', 1])
			assert.equal(await said('mcp__s__hi', {}), 'hello')
			server.close()`},
		"usage": {body: `ctx.usage.registerPrices((provider) => (provider === 'mine' ? { input: 1e6, output: 2e6 } : undefined))
			assert.equal(ctx.usage.price('mine', 'm', Date.now()).output, 2e6)
			ctx.usage.record(session, { provider: 'mine', model: 'm', purpose: 'p', usage: { inputTokens: 1, outputTokens: 1 } })
			assert.equal(ctx.usage.of(session).parts.find((part) => part.provider === 'mine').cost, 3)`},
		"sessionTitle": {body: `assert.equal(ctx.sessionTitle.rename(session, 'Mine').title, 'Mine')
			assert.equal(ctx.sessionTitle.get(session).source.kind, 'user')
			ctx.sessionTitle.register({ id: 'mine', automatic: 'first-prompt', generate: async ({ messages, signal }) => ({ title: messages[0].text + signal.aborted, messageSeqs: [messages[0].seq] }) })
			assert.equal((await ctx.sessionTitle.refresh(session, signal)).title, 'Do the task.false')`},
		"agentPresets": {body: `assert.deepEqual([ctx.agentPresets.defaultId, ctx.agentPresets.current(agent)], ['standard', 'standard'])
			assert.ok((await ctx.agentPresets.list()).some((preset) => preset.id === 'code'))
			assert.equal((await ctx.agentPresets.resolve()).id, 'standard')
			assert.match(await ctx.agentPresets.read('minimal'), /name:/)
			await assert.rejects(ctx.agentPresets.select(agent, 'code'))`},
		"userQuestions": {setup: `ctx.userQuestions.registerProvider({ ask: async ({ questions, signal }) => ({ answers: questions.map(({ id, options }) => ({ id, selected: [options[+signal.aborted].label] })) }) })`,
			body: `const questions = [{ id: 'q', question: 'Which?', options: [{ label: 'first' }, { label: 'second' }] }]
			assert.deepEqual(await ctx.userQuestions.ask({ questions, agent, signal }), { answers: [{ id: 'q', selected: ['first'] }] })
			assert.match(await said('ask_user_question', { questions }), /first/)`},
		"settings": {body: `const seen = [], section = ctx.settings.register('mine', z.object({ n: z.number().default(1), key: z.string().role('secret') }), { base: { n: 2 } })
			section.watch((next, prev) => { seen.push([prev.n, next.n]) })
			await section.update({ n: 3, key: 'hidden' })
			await assert.rejects(section.update({ n: 'x' }))
			await assert.rejects(ctx.settings.update('mine', { n: 4 }, 99), { code: 'SETTINGS_CONFLICT' })
			assert.doesNotMatch(JSON.stringify(ctx.settings.describe({ redactSecrets: true })), /hidden"/)
			await ctx.settings.mutate('mine', [{ op: 'unset', path: ['n'] }])
			assert.ok(ctx.settings.describe().some(({ ns }) => ns === 'mine'))
			assert.deepEqual([ctx.settings.get('mine').n, seen], [2, [[2, 3], [3, 2]]])`},
		"credentials": {body: `await ctx.credentials.set('MY_KEY', 'v')
			assert.deepEqual(await ctx.credentials.resolve('MY_KEY'), { value: 'v', source: 'file' })
			await ctx.credentials.unset('MY_KEY')
			assert.deepEqual([await ctx.credentials.resolve('MY_KEY'), (await ctx.credentials.describe('MY_KEY')).configured], [undefined, false])
			await ctx.credentials.modifyRecord('mine/a', async (current) => ({ kind: 'grant', payload: { fresh: !current } }))
			await ctx.credentials.modifyRecord('mine/a', async () => undefined)
			assert.deepEqual((await ctx.credentials.readRecord('mine/a')).payload, { fresh: true })
			await ctx.credentials.deleteRecord('mine/a')
			assert.deepEqual(await ctx.credentials.listRecords(), [])`},
		"shell": {body: `const result = await ctx.shell.run(ctx.shell.resolve({ command: 'cat; echo $A >&2; exit 3', stdin: 'in', env: { A: 'a' }, signal }))
			assert.deepEqual([result.exitCode, result.signal, result.stdout.text, result.stderr.text], [3, null, 'in', 'a\n'])
			const stop = new AbortController(), endless = ctx.shell.resolve({ command: 'sleep 600', signal: stop.signal })
			const running = ctx.shell.run(endless), started = ctx.shell.start(endless)
			assert.deepEqual([started.status, started.exitCode], ['running', null])
			stop.abort()
			assert.equal((await running).aborted, true)
			await started.done
			assert.equal(started.status, 'killed')`},
		"subprocess": {body: `const collect = { maxBytes: 100 }, argv = [await ctx.subprocess.resolveExecutable('cat')]
			const whole = ctx.subprocess.spawn({ argv, cwd, stdio: { stdin: { data: 'in' }, stdout: collect, stderr: 'inherit' }, graceMs: 100, signal })
			assert.deepEqual(await whole.done, { exitCode: 0, signal: null })
			assert.deepEqual([whole.collected.stdout.readFrom(0).text, whole.stdout], ['in', undefined])
			const piped = ctx.subprocess.spawn({ argv, cwd, stdio: { stdin: 'pipe', stdout: 'pipe', stderr: 'pipe' }, graceMs: 100 }), pieces = []
			const sent = Buffer.alloc(1 << 20, 'é\xff', 'latin1')
			piped.stdin.end(sent)
			for await (const piece of piped.stdout) pieces.push(piece)
			assert.ok(Buffer.concat(pieces).equals(sent) && await piped.waitForExit())
			const stop = new AbortController(), endless = ctx.subprocess.spawn({ argv: ['sleep', '600'], cwd, stdio: { stdin: 'ignore', stdout: collect, stderr: collect }, graceMs: 100, signal: stop.signal })
			stop.abort()
			assert.equal((await endless.done).signal, 'SIGTERM')`},
		"fs": {body: `const target = await ctx.fs.resolve('a.txt', { cwd, signal })
			assert.equal(await ctx.fs.stat(target), undefined)
			const { version } = await ctx.fs.writeText(target, 'one', { kind: 'createIfAbsent' }, signal)
			await ctx.fs.editText(target, { oldString: 'one', newString: 'two', replaceAll: false }, { version }, signal)
			await assert.rejects(ctx.fs.writeText(target, '', { kind: 'replaceIfVersion', version }), { code: 'FS_STALE_VERSION' })
			for await (const piece of await ctx.fs.streamText(target, signal)) assert.equal(piece, await ctx.fs.readText(target))
			assert.equal(Buffer.from(await ctx.fs.readBytes(target, signal, 9)).toString(), 'two')
			assert.deepEqual((await ctx.fs.listDir(await ctx.fs.resolve(cwd))).map((entry) => entry.name), ['a.txt'])`},
		"sessionPersistence": {service: "sessionPersistence', 'sessions", body: `await ctx.sessions.flush(session)
			const store = ctx.sessionPersistence, { meta, events } = await store.inspect(session.id, signal)
			assert.deepEqual([(await store.list()).map(({ id }) => id), meta.cwd], [[session.id], cwd])
			assert.ok(events.some((event) => event.type === 'tool/call' && event.data.name === 'probe'))
			assert.equal((await store.readFrom(session.id, 2)).events[0].seq, 2)
			assert.match(store.locate(meta).path, /jsonl/)
			await assert.rejects(store.load('none'))`},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Disable("session-title-llm")
			w.Plugin("subject", probe("'"+cmp.Or(c.service, name)+"'", c.setup, prelude+c.body+"\nreturn 'as expected'"))
			w.Model.When(func(r *dshtest.Request) bool { return !dshtest.Asked(dshtest.Prompt)(r) })
			wantResults(t, w.Task(callProbe), "as expected")
		})
	}
}

func TestAGoPluginExposesItsOwnPoints(t *testing.T) {
	w := world(t)
	w.Binary = dshtest.Build(t, "./testdata/exposing")
	w.Plugin("subject", probe("'doubler'", "", `const heard = []
		ctx.on('doubler/doubled', (n) => { heard.push(n) })
		assert.deepEqual([await ctx.doubler.double(4), heard], [8, [4]])
		assert.throws(() => ctx.get('hiddenDoubler'), /Exposes/)
		return 'as expected'`))
	wantResults(t, w.Task(callProbe), "as expected")
}

func TestAToolsFilesAndCommandsObeyItsSession(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"go"}, {"--permission", "read-only", "go"}, {"/plan go"}} {
		t.Run(strings.Join(args, " "), func(t *testing.T) {
			w := world(t)
			w.Plugin("subject", strings.Replace(probe("'fs', 'shell'", "", `await ctx.shell.run(ctx.shell.resolve({ command: 'touch command' }))
				await ctx.fs.writeText(await ctx.fs.resolve('file'), 'x')`), "name: 'probe',", "name: 'probe', effects: 'sandboxed',", 1))
			w.Flags, w.Prompt = args, ""
			run, want := w.Task(callProbe), len(args) == 1 && args[0] == "go"
			if w.Exists("command") != want || w.Exists("file") != want {
				t.Errorf("want the files written: %v; %q", want, run.Results())
			}
		})
	}
}
