package web_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestAHalfFindsSlotsAndTheChatByTheirAttributes(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Model.Script(dshtest.Say("Hello."))
	addHalves(t, w, "finder", noHost, `return {inject: ['slots'], apply: (ctx) =>
		ctx.slots.register({name: 'conversation.input.dock', id: 'finder'}, () => h('p', null, 'docked'))}`)
	open(t, serve(t, w)).do(`await page.locator('[data-phase=hero] [data-composer-seat] [data-slot="conversation.input.dock"] > p').waitFor()
		await send('Hi'); await page.locator('[data-phase=active] [data-chat-flow] > [data-chat-flow-key]', {hasText: 'Hello.'}).waitFor()`)
}

func TestAHalfTakesAMessageBackIntoTheDraft(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Model.Script(dshtest.Say("Hello."))
	addHalves(t, w, "taker", noHost, `return {inject: ['slots', 'conversation'], apply: (ctx) =>
		ctx.slots.register({name: 'conversation.chat.node', key: 'user', priority: -1}, ({node, sessionId}) =>
			h('button', {onClick: () => ctx.conversation.input.shell(sessionId).actions.setDraft('same id: ' + (node.id === node.data.id))}, 'Take'))}`)
	open(t, serve(t, w)).do(`await send('Hi'); await see('Hello.'); await button('Take').click()
		await page.waitForFunction(() => document.querySelector('.composer textarea').value === 'same id: true')`)
}

func TestAHalfReadsProjectionsByTheirPublishedNames(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Model.Script(dshtest.Call("todo_write", args{"todos": []args{{"content": "Sweep", "status": "pending"}}}), dshtest.Say("Noted."))
	addHalves(t, w, "reader", noHost, `return {inject: ['slots'], apply: (ctx) =>
		ctx.slots.register({name: 'conversation.input.dock', id: 'reader'}, ({useProjection: read}) =>
			h('p', null, [read('todos')?.[0]?.content, read('plan')?.active, read('permissions')?.currentValue, typeof read('tokenUsage')?.outputTokens].join()))}`)
	open(t, serve(t, w)).do(`await send('Plan'); await see('Sweep,false,workspace-write,number')`)
}
