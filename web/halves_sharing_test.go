package web_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestASharedProjectionOutlastsItsFirstPlugin(t *testing.T) {
	w := dshtest.New(t)
	addHalves(t, w, "counter", `export async function apply(ctx) {
		const counts = () => ctx.inject(['sessionProjections'], ({ sessionProjections }) => void sessionProjections.register(
			{ key: 'birds', stateVersion: 0, init: () => 'heron', apply: (bird) => bird, view: (bird) => bird }))
		const first = await counts()
		await counts()
		await first.dispose() }`,
		`return { inject: ['slots'], apply: (ctx) => ctx.slots.register({name: 'conversation.input.dock', id: 'birds'},
			({useProjection}) => h('p', null, 'saw a ' + useProjection('birds'))) }`)
	open(t, serve(t, w)).do(`await see('saw a heron')`)
}

func TestAHostHalfSharesNoConfigOrServiceWithThePage(t *testing.T) {
	w := dshtest.New(t)
	w.Write("both/package.json", `{"name": "both", "dsh": {"bundles": {"host": "./host.js", "client": "./client.js"}}}`)
	w.Write("both/host.js", `export async function apply(ctx) {
		for (const event of ['internal/plugin', 'internal/service']) ctx.on(event, () => {})
		await ctx.plugin((child) => void child.provide('vault', { key: 'secret' }), { key: 'secret' })
		setImmediate(() => ctx.emit('both:done')) }`)
	w.Write("both/client.js", `export function apply(ctx) {
		const heard = []
		for (const event of ['internal/plugin', 'internal/service']) ctx.on(event, () => heard.push(event))
		ctx.on('both:done', () => { window.heard = heard }) }`)
	plugin(t, w, "add", w.Path("both"))
	open(t, serve(t, w)).do(`await page.waitForFunction(() => window.heard); assert.deepEqual(await page.evaluate(() => window.heard), [])`)
}
