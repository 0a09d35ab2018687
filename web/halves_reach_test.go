package web_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestOnlyASandboxedFrameRunsInlineScripts(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	addHalves(t, w, "framer", noHost, `const { useState } = require('react')
		const html = (word) => '<p>idle</p><script>onmessage = async (e) => { const net = await fetch("/", {mode: "no-cors"}).then(() => "online", () => "offline");' +
			'document.querySelector("p").textContent = [e.data, "' + word + '", origin, net].join(" ") }</script>'
		function Frames() {
			const [word, setWord] = useState('100% #一')
			window.setWord = setWord
			const onLoad = (e) => { (window.loads ??= []).push(e.target.id); e.target.contentWindow.postMessage('got', '*') }
			const sandboxes = {apart: 'allow-scripts', joined: 'allow-scripts allow-same-origin', bare: undefined}
			return Object.entries(sandboxes).map(([id, sandbox]) => h('iframe', {id, key: id, sandbox, onLoad, srcDoc: html(word)}))
		}
		return {inject: ['slots'], apply(ctx) { ctx.slots.register({name: 'shell.overlay', id: 'frames'}, Frames) }}`)
	open(t, serve(t, w)).do(`const inside = (id, text) => page.frameLocator('#' + id).getByText(text, {exact: true}).waitFor()
		await inside('apart', 'got 100% #一 null offline')
		await page.evaluate(() => setWord('again')); await inside('apart', 'got again null offline')
		assert.equal(await page.evaluate(() => loads.filter((id) => id === 'apart').length), 2)
		await inside('joined', 'idle'); await inside('bare', 'idle')
		assert.deepEqual(errors.splice(0).filter((text) => !/Content Security Policy/.test(text)), [])`)
}

func TestAHalfEditsTheDraftByEmittingOnASessionsScope(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Model.Script(dshtest.Say("Seen."))
	addHalves(t, w, "clip", noHost, `return {inject: ['slots', 'sessions', 'inputTriggers'], apply(ctx) {
		ctx.inputTriggers.registerSource({trigger: '@', name: 'clips', candidates: async () => [], codec: {serialize: async (ref) => '<clip ' + ref + '>'}})
		ctx.slots.register({name: 'conversation.input.left', id: 'clip'}, ({sessionId, input: {draft, draftRev}}) => h('button', {type: 'button', onClick() {
			const reference = {source: 'clips', ref: '7', label: '', clipboardText: '@seven'}
			ctx.sessions.scope(sessionId).emit('slash/input-insert-reference', {reference, span: {start: draft.length, end: draft.length, draftRev}})
		}}, 'Clip'))
	}}`)
	open(t, serve(t, w)).do(`const draft = page.locator('.composer textarea')
		await draft.fill('Read '); await button('Clip').click(); await draft.press('Enter'); await see('Read <clip 7>'); await see('Seen.')`)
}

func TestAHalfDerivesItsOwnViewsOfASession(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Model.Script(dshtest.Call("write", args{"file_path": "notes/plan.md", "content": "x"}), dshtest.Say("Wrote it."), dshtest.Say("Done."))
	addHalves(t, w, "viewer", `export const inject = ['sessionProjections']
		export function apply(ctx) {
			for (const key of ['usage', 'model', 'jobs'])
				ctx.sessionProjections.register({key, stateVersion: 1, init: () => 0, apply: (n, e) => n + (e.type === 'turn/end'), view: (n) => key + n})
		}`,
		`const { MarkdownText } = require('@deepseek-ai/dsh-client-ui-primitives')
		return {inject: ['slots', 'conversationEvents', 'conversationViews', 'chatFileMentions'], apply(ctx) {
			ctx.conversationEvents.register({kind: 'end', target: 'ends', match: (e) => e.type === 'turn/end' ? {id: String(e.data.turn), role: 'start'} : null,
				start: () => null, update: () => null, buildViewNode: ({key, id}) => ({key, id, kind: 'end', target: 'ends'})})
			ctx.conversationViews.register({target: 'ends', create() {
				let ids = []
				return {empty: '', replace: ({nodes}) => (ids = nodes.map((n) => n.id)).join(), apply: ({upserts}) => (ids = [...ids, ...upserts.map((n) => n.id)]).join()}
			}})
			ctx.slots.register({name: 'conversation.composer.dock', id: 'viewer'}, ({useProjection, useSession}) =>
				h('p', null, [useProjection('usage'), useProjection('model'), useProjection('jobs'), 'ends', useSession((s) => s.views.get('ends'))].join(' ')))
			const Tail = ({turn, seq}) => h(MarkdownText, {text: 'Turn ' + turn.turn + ': \x60plan.md\x60, \x60other.md\x60',
				fileMentions: ctx.chatFileMentions.forClosing({turn, seq, openFile(path) { window.opened = path }})})
			ctx.slots.register({name: 'conversation.chat.turnTail', id: 'viewer', select: () => true}, Tail)
		}}`)
	open(t, serve(t, w)).do(`await send('Write'); await see('usage1 model1 jobs1 ends 1')
		await send('More'); await see('usage2 model2 jobs2 ends 1,2'); await see('Turn 2')
		await page.locator('[data-chat-anchor-key="14:assistant-step2:1"]', {hasText: 'Done.'}).waitFor()
		assert.match(await page.locator('.composer').innerText(), /DeepSeek/)
		await page.locator('.turn-tail .markdown button').click()
		assert.match(await page.evaluate(() => opened), /notes.plan\.md$/)`)
}

func TestAHalfListsSkillsAndChecksADraftOfSettings(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Model.Script(dshtest.Say("Hello."))
	w.Write(".dsh/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets\ndisable-model-invocation: true\n---\nHi")
	w.Write(".dsh/skills/quiet/SKILL.md", "---\nname: quiet\ndescription: Hides\nuser-invocable: false\n---\nHush")
	addHalves(t, w, "former", `import z from 'schemastery'
		export const inject = ['settings']
		export function apply(ctx) { ctx.settings.register('former', z.object({pets: z.array(z.object({legs: z.number().max(4)}))})) }`,
		`return {inject: ['settingsSchema', 'connection'], apply(ctx) { window.former = ctx }}`)
	open(t, serve(t, w)).do(`await page.waitForFunction(() => window.former); await send('Hi'); await see('Hello.')
		const got = await page.evaluate(async () => {
			const {settingsSchema: s, connection: {api}} = former, path = ['pets', '0', 'legs'], empty = {}
			const schema = s.rehydrate((await api.settings.describe()).result.value.namespaces.find(({ns}) => ns === 'former').schema)
			const draft = s.setPath(empty, path, 5)
			return {
				skills: (await api.skills.list({sessionId: location.hash.slice(2)})).result.value.skills,
				faults: [s.validate(schema, draft), s.validate(schema, s.setPath(draft, path, 2))],
				paths: [empty, draft, s.deletePath(draft, ['pets', '0']), s.getPath(draft, path), s.hasPath(draft, ['toString']), s.nodeAtPath(schema, path).type],
			}
		})
		assert.deepEqual(got.skills.filter(({name}) => /greet|quiet/.test(name)), [{name: 'greet', description: 'Greets', modelInvocable: false}])
		assert.match(got.faults[0], /<= 4/); assert.ok(!got.faults[1])
		assert.deepEqual(got.paths, [{}, {pets: [{legs: 5}]}, {pets: []}, 5, false, 'number'])`)
}

func TestAPackageManagerMayTakeAPackageBeforeItsRow(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	addHalves(t, w, "leaving", noHost, `return {apply() {}}`)
	addHalves(t, w, "staying", noHost, `return {apply() {}}`)
	s := serve(t, w)
	if err := errors.Join(os.Remove(filepath.Join(w.Home, "profiles", "web", "node_modules", "leaving")), os.RemoveAll(w.Path("leaving"))); err != nil {
		t.Fatal(err)
	}
	for _, module := range []string{"./first.js", "./second.js"} { // by the second, both plugins have been looked at
		w.Write("staying/index.js", "import '"+module+"'")
		s.WaitOutput(module)
	}
	if strings.Contains(s.Stderr(), "leaving was not reloaded") {
		t.Error(s.Stderr())
	}
}
