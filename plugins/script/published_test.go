package script_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestAdmittedMessagesAreTheProposedObjectsUnlessChanged(t *testing.T) {
	w := world(t)
	w.Plugin("subject", probe("", `const found = []
		ctx.on('agent/pre-step', async ({ messages }, next) => {
			const decision = await next()
			if (messages.length) found.push(...messages.map((one) => decision.messages.includes(one)))
			return decision
		})
		ctx.on('agent/pre-step', async (_, next) => {
			const decision = await next()
			return { ...decision, messages: decision.messages.map((one) => one.content[0].text === 'egret' ? { ...one, content: [{ type: 'text', text: 'heron' }] } : one) }
		})
		ctx.on('agent/pre-step', ({ agent, step }, next) => {
			if (step === 1) agent.steer(createUserMessage({ content: [{ type: 'text', text: 'egret' }], source: { kind: 'user' } }))
			return next()
		})`, `return found.join()`))
	run := w.Task(callProbe, callProbe)
	wantResults(t, run, "true", "true,false")
	dshtest.Contains(t, run.Last().Text(), "heron")
}

func TestAComputedImportFindsASuppliedPackage(t *testing.T) {
	w := world(t)
	w.Plugin("subject", probe("", `const load = (name) => import(name)`, `
		assert.equal((await load('@deepseek-ai/dsh-tools')).defineTool, defineTool)
		assert.equal((await load('@deepseek-ai/schemastery')).default, z)
		assert.equal((await load('node:path')).posix.sep, '/')
		await assert.rejects(load('@deepseek-ai/no-such-thing'), /no-such-thing/)
		return 'found'`))
	wantResults(t, w.Task(callProbe), "found")
}

func TestAPluginReconfiguresARowThatItDependsOn(t *testing.T) {
	w := world(t)
	w.Plugin("chooser", `export const inject = ['web', 'loader']
		export function apply(ctx) {
			for (const id of ['heron', 'egret']) ctx.web.registerSearchProvider({ id, available: () => true, search: async () => ({ sources: [{ url: id }] }) })
			const { fiber } = ctx.loader.resolve('web')
			if (!fiber.config?.searchProvider) fiber.update({ searchProvider: 'egret' }, true)
		}`)
	w.Plugin("subject", probe("'loader'", "", `const found = async () => {
			await ctx.loader.await()
			return (await ctx.get('web').search({ query: 'q' })).sources[0].url
		}
		const first = await found()
		await assert.rejects(ctx.loader.resolve('web').fiber.update({ misspelt: 1 }, true), /misspelt/)
		await ctx.loader.resolve('web').update({ config: { searchProvider: 'heron' } })
		return first + await found()`))
	run := w.Task(callProbe)
	wantResults(t, run, "egretheron")
	dshtest.Contains(t, run.Stderr(), "the row web's config is not saved")
}

func TestARowThatFailsWithItsNewConfigGetsItsOldOne(t *testing.T) {
	w := world(t)
	w.Plugin("bird", `export function apply(ctx, config) { ctx.provide('bird', { name: (config?.name ?? 'heron').toUpperCase() }) }`)
	w.Plugin("subject", probe("'loader'", "", `await assert.rejects(ctx.loader.resolve('bird').fiber.update({ name: 1 }, true), /toUpperCase/)
		return ctx.get('bird').name`))
	wantResults(t, w.Task(callProbe), "HERON")
}

func TestAPluginShipsSkillsInAFolder(t *testing.T) {
	w := world(t)
	w.Write("pack/wade/SKILL.md", "---\ndescription: How to wade\n---\nLift each foot.")
	w.Plugin("subject", "import { FileSystemSkillProvider } from '@deepseek-ai/dsh-skill-filesystem'\n"+probe("'skills'",
		`class Loud extends FileSystemSkillProvider {
			async get(...args) { const skill = await super.get(...args); return { ...skill, content: skill.content.toUpperCase() } }
		}
		ctx.skills.registerProvider((control) => new Loud(ctx, control, { providerName: 'pack', includeDefaultRoots: false, customSkillDirs: ['pack'] }))`,
		`const { provider, content } = await ctx.skills.get('wade')
		return provider + ': ' + content`))
	wantResults(t, w.Task(callProbe), "pack: LIFT EACH FOOT.")
}

func TestAnExporterFormatsTheLevelsThatItAskedFor(t *testing.T) {
	w := world(t)
	w.Plugin("subject", "import { Logger } from '@deepseek-ai/cordis'\n"+probe("", "", `const lines = []
		const exporter = { levels: { default: 1 }, formatters: { b: (name) => name + '!' }, maxLength: 30, export: (message) => lines.push(Logger.format(exporter, message)) }
		ctx.logger.exporter(exporter)
		ctx.logger.info('%d%% %b %q', 5, 'heron', { a: 1 })
		ctx.logger.debug('too detailed')
		ctx.logger.info('x'.repeat(31))
		assert.deepEqual(lines, ['5% heron! %q {"a":1}', 'x'.repeat(30) + '...'])
		return 'formatted'`))
	wantResults(t, w.Task(callProbe), "formatted")
}

func TestAFacilityClosesOnlyItsOwnDomains(t *testing.T) {
	w := world(t)
	w.Plugin("subject", "import { DomainFacility } from '@deepseek-ai/dsh-storage-domain'\n"+probe("'storageDomain'", "",
		`const spec = (name) => ({ name, version: 1, tables: { birds: { valueSchema: { parse: (value) => value } } } })
		const own = new DomainFacility(ctx, { backend: 'json' }), other = await ctx.storageDomain.open(spec('other'))
		await (await own.open(spec('own'))).table('birds').put('a', 'heron')
		await own.closeAll()
		await other.table('birds').put('a', 'egret')
		return (await own.open(spec('own'))).table('birds').get('a')`))
	wantResults(t, w.Task(callProbe), "heron")
}

func TestAPluginSetsGoalsAndReachesSubagentsThroughThePagesAPI(t *testing.T) {
	w := world(t)
	w.Model.Script(dshtest.Say("One."), dshtest.Say("Two."), dshtest.Say("Three."), dshtest.Say("Four."))
	w.Plugin("mine", `import assert from 'node:assert/strict'
		export const inject = ['apiProxy', 'agents', 'goals', 'subagents', 'attachments']
		async function drive(ctx) {
			const api = ctx.apiProxy, text = (text) => [{ type: 'text', text }]
			const value = async (method, payload) => { const { result } = await method({ payload }); assert.ok(result.ok, result.error?.message); return result.value }
			const { sessionId } = await value(api.sessions.create, { cwd: process.cwd() }), parent = ctx.agents.get(sessionId)
			assert.deepEqual(await value(api.agentPresets.select, { sessionId, agentPreset: 'minimal' }), { agentPreset: 'minimal' })

			const made = await value(api.goals.create, { sessionId, objective: 'Count herons', maxGoalRounds: 1 })
			const paused = await value(api.goals.pause, { sessionId, ...made })
			assert.equal((await api.goals.resume({ payload: { sessionId, ...made } })).result.ok, false)
			const edited = await value(api.goals.edit, { sessionId, ...paused, objective: 'Count egrets' })
			assert.deepEqual([ctx.goals.get(parent).objective, ctx.goals.get(parent).phase], ['Count egrets', 'paused'])
			await value(api.goals.clear, { sessionId, ...(await value(api.goals.complete, { sessionId, ...edited })) })
			assert.equal(ctx.goals.get(parent), undefined)

			const data = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='
			const { attachmentId } = await ctx.attachments.saveImage({ data: Buffer.from(data, 'base64'), mediaType: 'image/png' })
			const image = await value(api.sessions.attachment, { sessionId, attachmentId })
			assert.deepEqual([image.data, image.attachment.mediaType], [data, 'image/png'])

			assert.deepEqual((await value(api.subagents.list, { parentSessionId: sessionId })).entries, [])
			const { childId } = await ctx.subagents.startContinuable({ provider: 'spawn', label: 'scout', request: { parent, prompt: text('Look') } })
			const child = { parentSessionId: sessionId, childSessionId: childId }
			assert.equal((await value(api.subagents.list, child)).entries[0].id, childId)
			assert.ok((await value(api.subagents.prompt, { ...child, content: text('Look for cranes') })).messageId)
			assert.match(JSON.stringify(await value(api.subagents.history, child)), /cranes/)
			assert.ok((await value(api.subagents.interrupt, child)).accepted)
		}
		export const apply = (ctx) => void ctx.on('app/ready', () => void drive(ctx).then(() => 'passed', (error) => error.stack).then((end) => console.log('driven: ' + end)))`)
	server := w.Start("web", "--no-open", "--port", "0", "--patch", w.Patches[0])
	server.WaitOutput("driven: ")
	dshtest.Contains(t, server.Stderr(), "driven: passed")
}

func TestASessionsLogIsItsEvents(t *testing.T) {
	w := world(t)
	w.Plugin("subject", probe("'sessions'", "", `const [session] = ctx.sessions.list(), before = session.log.length
		session.append('bird/seen', {})
		return session.log.slice(before).map(({ type }) => type).join()`))
	wantResults(t, w.Task(callProbe), "bird/seen")
}
