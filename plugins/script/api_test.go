package script_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

var callProbe = dshtest.Call("probe", dshtest.Args{})

func world(t *testing.T) *dshtest.World {
	t.Helper()
	t.Parallel()
	dshtest.Require(t, "node")
	return dshtest.New(t)
}

// probe is a plugin whose one tool runs body.
func probe(inject, setup, body string) string {
	return fmt.Sprintf(`import assert from 'node:assert/strict'
import { Service } from '@deepseek-ai/cordis'
import { defineTool } from '@deepseek-ai/dsh-tools'
import { BlockAssembler, createUserMessage, LlmError } from '@deepseek-ai/dsh-llm'
import z from '@deepseek-ai/schemastery'
export const inject = ['tools', %s]
export function apply(ctx) {
  %s
  ctx.tools.register(defineTool({ name: 'probe', description: 'd', async execute(args, exec) { %s } }))
}`, inject, setup, body)
}

func wantResults(t *testing.T, run *dshtest.Process, want ...string) {
	t.Helper()
	got := run.Results()
	if len(got) != len(want) {
		t.Fatalf("results = %q, want %d\n%s", got, len(want), run)
	}
	for i := range want {
		if !strings.Contains(got[i], want[i]) {
			t.Errorf("result %d = %q, want it to contain %q\n%s", i+1, got[i], want[i], run.Stderr())
		}
	}
}

// Each body asserts in TypeScript, within a real turn.
func TestAPI(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ inject, setup, body string }{
		"plugin forms": {body: `const log = []
			await ctx.plugin((c, n) => { log.push('function' + n) }, 1)
			await ctx.plugin({ apply: async (c, n) => { await null; log.push('object' + n) } }, 2)
			await ctx.plugin(class { constructor(c, n) { log.push('class' + n) } }, 3)
			await ctx.plugin({ Config: z.object({ n: z.number().default(4) }), apply(c, { n }) { log.push('default' + n) } })
			assert.deepEqual(log, ['function1', 'object2', 'class3', 'default4'])
			await assert.rejects(async () => ctx.plugin({ Config: z.object({ n: z.number() }), apply() {} }, { n: 'x' }), /invalid config.*n/)`},
		"effects unwind newest first": {body: `const log = []
			const child = await ctx.plugin((c) => {
				c.effect(() => () => log.push('a'))
				c.effect(function* () { yield () => log.push('b'); yield async () => { await new Promise(setImmediate); log.push('c') } })
				c.effect(async () => () => log.push('d'))
				const early = c.effect(() => () => log.push('early'))
				early(); early()
				assert.throws(() => c.effect(() => 5), TypeError)
				return () => log.push('returned')
			})
			await child.dispose()
			assert.deepEqual(log, ['early', 'returned', 'd', 'c', 'b', 'a'])
			assert.equal(child.state, 4)
			assert.throws(() => child.ctx.effect(() => {}), { code: 'INACTIVE_EFFECT' })`},
		"a fiber waits, updates and restarts": {body: `const log = []
			const user = ctx.plugin({ inject: ['clock'], apply(c, n) { log.push(c.clock.n + n) } }, 10)
			assert.equal((await user).state, 0)
			const provider = await ctx.plugin((c) => { c.provide('clock', { n: 1 }) })
			await user
			await user.update(20)
			provider.ctx.set('clock', { n: 2 })
			await user.restart()
			assert.deepEqual(log, [11, 21, 22])
			assert.throws(() => ctx.set('clock', {}), /only the plugin that provides/)
			assert.throws(() => ctx.clock, /add 'clock' to the plugin's inject/)
			assert.equal(ctx.get('absent'), undefined)
			assert.equal(ctx.isolate('clock').get('clock'), undefined)`},
		"a service registers for its caller": {body: `class Kit extends Service {
				static inject = ['tools']
				constructor(c) { super(c, 'kit') }
				async [Service.init]() { await new Promise(setImmediate); this.ready = true }
				[Service.invoke](n) { return n + 1 }
				add(name) { return this.ctx.tools.register({ name, description: 'd', parameters: { type: 'object' }, execute: () => name }) }
			}
			await ctx.plugin(Kit)
			const user = await ctx.inject(['kit'], (c) => { assert(c.kit.ready); assert.equal(c.kit(1), 2); c.kit.add('lent') })
			assert(ctx.tools.get('lent'))
			await user.dispose()
			assert.equal(ctx.tools.get('lent'), undefined)`},
		"own events in every mode": {body: `const log = [], token = {}
			ctx.on('my/event', (x) => { log.push(x === token ? 'second' : 'copy') })
			ctx.once('my/event', () => { log.push('first') }, true)
			ctx.emit('my/event', token); ctx.emit('my/event', token)
			assert.deepEqual(log, ['first', 'second', 'second'])
			ctx.on('my/ask', () => false); ctx.on('my/ask', (n) => n * 2); ctx.on('my/ask', () => { throw new Error('too far') })
			assert.equal(ctx.bail('my/ask', 2), 4)
			assert.equal(await ctx.serial('my/ask', 3), 6)
			await assert.rejects(ctx.parallel('my/ask', 1), AggregateError)
			ctx.on('my/wrap', (s, next) => '<' + next() + '>'); ctx.on('my/wrap', (s, next) => s + next())
			assert.equal(ctx.waterfall('my/wrap', 'a', () => 'b'), '<ab>')`},
		"dispatching Go's events": {body: `let heard
			ctx.on('tools/change', () => { heard = true })
			ctx.emit('tools/change')
			assert(heard)
			ctx.on('approval/request', (request, next) => request.toolName === 'x' ? 'rejected' : next())
			assert.equal(await ctx.waterfall('approval/request', { agent: exec.agent, toolName: 'x' }, () => 'unavailable'), 'rejected')
			assert.equal(await ctx.waterfall('approval/request', { agent: exec.agent, toolName: 'y' }, () => 'cancelled'), 'cancelled')`},
		"timers end with their plugin": {inject: `'timer'`, body: `await ctx.timeout(1)
			await new Promise((fired) => ctx.timeout(fired, 1))
			for await (const _ of ctx.interval(1)) break
			assert.equal(await new Promise((fired) => { const f = ctx.debounce(fired, 1); f(1); f(2) }), 2)
			const seen = [], throttled = ctx.throttle((n) => seen.push(n), 60000, true)
			throttled(1); throttled(2)
			assert.deepEqual(seen, [1])
			let slept
			const child = await ctx.plugin((c) => { slept = assert.rejects(c.timeout(60000), /unloaded/) })
			await child.dispose(); await slept`},
		"handles keep their identity": {inject: `'agents'`,
			setup: `const seen = new WeakSet(); ctx.on('agent/created', ({ agent }) => { seen.add(agent); seen.add(agent.session) })
			ctx.on('tools/pre-execute', (exec, next) => { seen.add(exec); return next() })`,
			body: `require('node:v8').setFlagsFromString('--expose-gc'); require('node:vm').runInNewContext('gc')()
			assert(seen.has(exec) && seen.has(exec.agent) && seen.has(exec.agent.session))
			assert.equal(ctx.agents.get(exec.agent.id), exec.agent)
			assert(Object.isFrozen(exec.arguments))
			assert(exec.agent.session.events.some((e) => e.type === 'tool/call'))`},
		"events come before the calls after them": {
			setup: `const types = []; ctx.on('session/event', (session, e) => { session.seq; types.push(e.type) })`,
			body:  `assert(types.includes('tool/call'))`},
		"an agent's own context": {
			setup: `ctx.on('agent/created', ({ agent }) => {
				agent.ctx.tools.register(defineTool({ name: 'mine', description: 'd', execute: () => 'x' }))
				agent.ctx.tools.restrict({ deny: ['bash'] })
			})`,
			body: `const names = ctx.tools.schemas(exec.agent).map((s) => s.name)
			assert(names.includes('mine') && !names.includes('bash'))
			assert(ctx.tools.get('bash') && !ctx.tools.get('mine'))`},
		"arguments and values are checked": {body: `const run = async (definition, args) => {
				const dispose = ctx.tools.register(defineTool({ name: 't', description: 'd', ...definition }))
				try { return await ctx.tools.execute({ callId: 'c', name: 't', arguments: args }) } finally { dispose() }
			}
			const parameters = { n: { type: 'integer', required: true }, list: { type: 'array', items: { oneOf: [{ type: 'string', enum: ['a'] }, { type: 'null' }] } } }
			for (const args of [{}, { n: 1.5 }, { n: 1, list: ['b'] }, 'text']) assert.equal((await run({ parameters, execute() {} }, args)).error.info.code, 'INVALID_ARGS')
			const good = await run({ parameters, execute: (a) => ({ z: 1, a }), output: { schema: { type: 'json' }, presentationMeta: () => 7 } }, { n: 1, list: ['a', null] })
			assert.deepEqual([good.content[0].text, good.meta], ['{"z":1,"a":{"n":1,"list":["a",null]}}', 7])
			assert.equal((await run({ output: { schema: { type: 'string' } }, execute: () => 1 }, {})).error.info.code, 'INVALID_TOOL_OUTPUT')
			assert.equal((await run({ execute: () => 1, finalizeContent: () => [{ type: 'text', text: 'final' }] }, {})).content[0].text, 'final')
			const looksLikeAReference = { go: 1, script: 1, value: {} }
			assert.deepEqual((await run({ execute: (a) => a }, looksLikeAReference)).value, looksLikeAReference)
			assert.throws(() => defineTool({ name: 't', parameters: { n: { type: 'number', minimum: 1 } }, execute() {} }), /parameters.n has the key minimum/)
			assert.throws(() => ctx.tools.register(defineTool({ name: 'probe', description: 'd', execute() {} })), /already registered/)`},
		"presenters and guards": {body: `ctx.tools.register(defineTool({ name: 't', description: 'd', parameters: { s: { type: 'string', required: true } },
				execute: () => 'ran', presentCall: ({ s }) => ({ card: 'terminal', title: s }), isConcurrencySafe: () => true }))
			assert.deepEqual(ctx.tools.presentCall('t', { s: 'ls' }), { card: 'terminal', title: 'ls' })
			assert.equal(ctx.tools.presentCall('t', {}).card, 'generic')
			assert.equal(ctx.tools.executionMode({ name: 't', arguments: { s: '' } }).kind, 'parallel')
			ctx.tools.guard((call) => call.arguments.s === 'no' && 'guarded')
			const text = async (s) => (await ctx.tools.execute({ name: 't', arguments: { s } })).content[0].text
			assert.equal(await text('yes'), 'ran')
			assert.match(await text('no'), /guarded/)
			ctx.tools.guard(async () => undefined)
			assert.match(await text('yes'), /must not be async/)`},
		"signals": {body: `let started
			ctx.tools.register(defineTool({ name: 'wait', description: 'd', execute: (_, { signal }) =>
				new Promise((done) => { signal.addEventListener('abort', () => done('aborted')); started() }) }))
			const outer = new AbortController()
			started = () => outer.abort()
			assert.equal((await ctx.tools.execute({ name: 'wait', signal: outer.signal })).value, 'aborted')
			const inner = new AbortController()
			started = () => inner.abort()
			ctx.on('tools/execute', (call, next) => { call.signal = inner.signal; return next() })
			assert.equal((await ctx.tools.execute({ name: 'wait' })).value, 'aborted')`},
		"files, bytes and streams": {inject: `'fs'`, body: `const target = await ctx.fs.resolve('a.txt', { cwd: exec.agent.session.header.cwd, signal: exec.signal })
			await assert.rejects(ctx.fs.readText(target), { name: 'FsError', code: 'FS_NOT_FOUND' })
			const text = 'héron\n'.repeat(100000)
			await ctx.fs.writeText(target, text, undefined, undefined, { mode: 'workspace-write', workspaceRoot: exec.agent.session.header.cwd })
			assert.equal(Buffer.from(await ctx.fs.readBytes(target, undefined, 1e6)).toString(), text)
			let streamed = ''
			for await (const piece of await ctx.fs.streamText(target)) streamed += piece
			assert.equal(streamed, text)`},
		"an adapter streams and fails": {inject: `'llm'`, body: `ctx.llm.registerAdapter(['mine'], { async *stream({ model }) {
				for (let i = 0; i < 2000; i++) yield { type: 'text-delta', index: 0, text: 'x' }
				if (model === 'bad') throw new LlmError('slow down', 'RATE_LIMIT', { status: 429 })
				yield { type: 'finish', reason: { kind: 'stop' } }
			} })
			ctx.on('llm/stream', async function* (options, next) { for await (const chunk of next()) yield chunk.text ? { ...chunk, text: 'y' } : chunk })
			const ask = async (model) => {
				const reply = new BlockAssembler()
				for await (const chunk of ctx.llm.stream({ provider: 'mine', model, messages: [createUserMessage({ content: [], source: { kind: 'user' } })] })) reply.push(chunk)
				return reply
			}
			assert.equal((await ask('good')).blocks()[0].text, 'y'.repeat(2000))
			assert.deepEqual((await ask('bad')).finish.failure, { message: 'slow down', code: 'RATE_LIMIT', status: 429 })`},
		"settings": {inject: `'settings'`, body: `const section = ctx.settings.register('mine', z.object({ n: z.number().default(1), s: z.string() }), { base: { s: 'base' } })
			assert.deepEqual(section.get(), { n: 1, s: 'base' })
			const changed = new Promise((heard) => section.watch(heard))
			await section.update({ n: 2 })
			assert.deepEqual(await changed, { n: 2, s: 'base' })
			await assert.rejects(section.update({ n: 'x' }), /number/)`},
		"promises as properties": {inject: `'jobs', 'shell'`, body: `const id = ctx.jobs.start({ kind: 'mine', label: 'l', owner: exec.agent, run: () => ({ cancel() {}, done: Promise.resolve({ status: 'completed' }) }) })
			assert.equal((await ctx.jobs.wait(id, 60000, exec.agent)).status, 'completed')
			assert.equal((await ctx.shell.start({ command: 'exit 3', sandboxPolicy: { mode: 'danger-full-access' } }).done).exitCode, 3)`},
		"commands and subagents": {inject: `'commands', 'subagents'`, body: `ctx.commands.register({ name: 'echo', description: 'd', handler: ({ rawInput, agent, signal }) => ({ kind: 'success', text: rawInput.trim() + (agent === exec.agent) + signal.aborted }) })
			assert.match(JSON.stringify(await ctx.commands.execute(exec.agent, '/echo hi', [], exec.signal)), /hitruefalse/)
			ctx.subagents.registerProvider({ name: 'mine', capabilities: {}, start: async ({ signal }) => ({
				id: 'child', dispose() {},
				result: new Promise((done) => signal.addEventListener('abort', () => done({ output: [], stopReason: 'aborted' }))),
			}) })
			const stop = new AbortController()
			const run = await ctx.subagents.start('mine', { prompt: [{ type: 'text', text: 'x' }], parent: exec.agent, signal: stop.signal })
			stop.abort()
			assert.equal((await run.result).stopReason, 'aborted')`},
		"a signal as a field": {inject: `'skills'`, body: `let given
			const dispose = ctx.skills.registerProvider(({ signal }) => { given = signal; return { name: 'mine', list: async () => [], get: async () => undefined } })
			assert(!given.aborted)
			const aborted = new Promise((heard) => given.addEventListener('abort', heard))
			dispose()
			await aborted`},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Plugin("subject", probe(c.inject, c.setup, c.body+"\nreturn 'all held'"))
			wantResults(t, w.Task(callProbe, dshtest.Say("ok")), "all held")
		})
	}
}

func TestShorthands(t *testing.T) {
	w := world(t)
	w.Plugin("subject", probe(`'systemPrompt', 'workspace'`, `
		ctx.waterfall('tools/pre-execute', (toolName, args, next) => args.command === 'no' ? { kind: 'deny' } : next())
		ctx.on('tools/post-execute', (toolName, result) => { if (toolName === 'echo') console.log('length', result.length) })
		ctx.on('tools/post-execute', (exec, result) => { if (exec.name === 'echo') console.log('called ' + exec) })
		ctx.tools.register(defineTool({ name: 'echo', description: 'd', schema: z.object({ s: z.string().required().describe('the text') }), invoke: ({ s }) => s }))
		ctx.on('workspace:change', async (path) => {
			await new Promise(setImmediate)
			ctx.systemPrompt.section('where', 'stale')
			ctx.systemPrompt.section('where', '{{literally}} in ' + path)
		})
		ctx.on('system-prompt/assemble', (assembly, _, next) => { assembly.sections.push({ name: 'added', text: 'added in place' }); return next() })`, ""))
	run := w.Task(dshtest.Bash("no"), dshtest.Call("echo", dshtest.Args{"s": "heron"}), dshtest.Call("echo", dshtest.Args{}), dshtest.Say("ok"))
	wantResults(t, run, "Error", "heron", "invalid arguments")
	dshtest.Contains(t, run.Stderr(), "length 5", "called echo")
	dshtest.Contains(t, run.Requests()[0].System(), "{{literally}} in "+w.Path(""), "added in place")
	dshtest.Lacks(t, run.Requests()[0].System(), "stale")
}

func TestPrintingStaysOffStandardOutput(t *testing.T) {
	w := world(t)
	w.Plugin("subject", probe("", `ctx.effect(() => () => console.log('cleaned up'))`,
		`process.stdout.write('raw\n'); ctx.logger('mine').warn('%d herons', 2); require('node:child_process').execSync('echo child', { stdio: 'inherit' })`))
	run := w.With("--json").Task(callProbe, dshtest.Say("ok"))
	dshtest.Contains(t, run.Stderr(), "raw\n", "subject: mine: 2 herons", "child\n", "cleaned up")
	for line := range strings.Lines(run.Stdout()) {
		if !strings.HasPrefix(line, "{") {
			t.Errorf("standard output has the line %q", line)
		}
	}
}

func TestTypeScriptReplacesTheFileSystem(t *testing.T) {
	w := world(t)
	w.Disable("fs-sandbox")
	w.Plugin("memory", `import { FileSystem, FsError } from '@deepseek-ai/dsh-fs'
export default class Memory extends FileSystem {
  files = new Map()
  async resolve(path) { return { targetKey: path, displayPath: path } }
  processPath(target) { return target.targetKey }
  async stat({ targetKey }) { return this.files.has(targetKey) ? { type: 'file', version: '1', size: 9 } : undefined }
  async readText({ targetKey }) { if (!this.files.has(targetKey)) throw new FsError('nothing in memory', 'FS_NOT_FOUND'); return this.files.get(targetKey) }
  async *streamText(target) { yield await this.readText(target) }
  async writeText({ targetKey }, after, intent, signal) {
    signal.throwIfAborted()
    this.files.set(targetKey, after)
    return { operation: 'create', version: '1', before: null, after }
  }
}`)
	run := w.Task(dshtest.Call("write", dshtest.Args{"file_path": "a.txt", "content": "in memory"}), dshtest.Call("read", dshtest.Args{"file_path": "a.txt"}), dshtest.Say("ok"))
	wantResults(t, run, "a.txt", "in memory")
	if w.Exists("a.txt") {
		t.Error("the file reached the disk")
	}
}

func TestTypeScriptReplacesTheLoop(t *testing.T) {
	w := world(t)
	w.Disable("agent-loop")
	w.Plugin("loop", `import { createAssistantMessage } from '@deepseek-ai/dsh-llm'
export function apply(ctx) {
  ctx.provide('agentLoop', { async runTurn({ agent, turn }) {
    const { session } = agent, at = { turn, step: 1 }, placed = { surfaceOp: 'append' }
    const [asked] = agent.inbox.claim('next-turn', turn)
    session.append('step/start', at)
    session.append('user/message', asked, placed)
    const content = [{ type: 'text', text: 'my loop saw ' + session.deriveMessages().length + ' message' }]
    session.append('assistant/message', { ...at, message: createAssistantMessage({ content, source: { provider: 'none', model: 'none' } }) }, placed)
    session.append('step/end', at)
  } })
}`)
	run := w.Attempt()
	dshtest.Contains(t, run.Stdout()+run.Stderr(), "my loop saw 1 message")
	if run.ExitCode() != 0 || len(w.Model.Requests()) > 0 {
		t.Errorf("the built-in loop ran, or ours failed:\n%s", run)
	}
}

func TestAProtocolDriverOwnsTheStandardStreams(t *testing.T) {
	w := world(t)
	w.Disable("headless-startup", "headless-runner")
	w.Plugin("driver", `import { createUserMessage } from '@deepseek-ai/dsh-llm'
export const inject = ['agents', 'stdio', 'appExit']
export function apply(ctx) {
  ctx.on('app/ready', async () => {
    const { agent, dispose } = await ctx.agents.create({ setup(own) {
      own.on('session/event', (_, { type, data }) => { if (type === 'assistant/message') ctx.stdio.write('< ' + data.message.content[0].text + '\n') })
    } })
    for await (const text of ctx.stdio.lines()) {
      agent.followup(createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'user' } }))
      await agent.whenIdle()
    }
    await dispose()
    ctx.appExit(0)
  })
}`)
	w.Model.Script(dshtest.Say("one"), dshtest.Say("two"))
	run := w.Start(w.Profile("headless")...)
	run.Send("first\nsecond\n")
	run.CloseInput()
	if run.Wait(); run.Stdout() != "< one\n< two\n" || run.ExitCode() != 0 {
		t.Errorf("wrong conversation:\n%s", run)
	}
}
