package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestAPresetIsChosenByKeyboardAndAGoalPaused(t *testing.T) {
	w := dshtest.New(t)
	w.Model.Script(dshtest.Hang(), dshtest.Hang())
	open(t, serve(t, w)).do(`const preset = page.locator('.hero .choice', {hasText: /Standard|Code/})
		for (const [name, key] of [['Code', 'ArrowDown'], ['Standard', 'ArrowUp']]) {
			await preset.focus(); await page.keyboard.press('Enter'); await page.locator('[aria-checked=true]:focus').waitFor()
			if (name === 'Code') await inspect('preset-menu')
			await page.keyboard.press(key); await page.keyboard.press('Enter'); await preset.filter({hasText: name}).waitFor()
		}
		await page.keyboard.press('Enter'); await page.locator('[aria-checked=true]:focus').waitFor()
		await page.keyboard.press('Tab'); await page.getByRole('menu').waitFor({state: 'hidden'})
		await send('/goal make the tests pass'); await see('round 1 of'); await inspect('goal')
		await button('Pause the goal').click(); await button('Resume the goal').waitFor(); await page.reload(); await see('paused', page.locator('.goal'))
		await button('Clear the goal').click(); await page.locator('.goal').waitFor({state: 'detached'})`)
}

func TestASessionThatBeganWithAGoalIsListedByIt(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Model.Script(dshtest.Status(401, "no such key"))
	w.Run("run", "/goal make the tests pass")
	c := signIn(t, serve(t, w))
	for range 2 { // read, then remembered
		list := c.call("session.list", nil)
		dshtest.Contains(t, list, `"title":"make the tests pass"`)
		dshtest.Lacks(t, list, `"blank":true`)
	}
}

func TestAHiddenTabSaysThatTheAgentHasFinished(t *testing.T) {
	w, gate := dshtest.New(t), dshtest.NewGate()
	w.Model.Script(gate.Then(dshtest.Say("done")))
	b := open(t, serve(t, w))
	b.do(`await send('go'); await page.locator('.session-row .spinner').waitFor()
		await page.evaluate(() => {
			Object.defineProperty(document, 'hidden', {value: true, configurable: true})
			window.Notification = class { static permission = 'granted'; constructor(title) { window.notified = title } }
		})`)
	gate.Open()
	b.do(`await page.waitForFunction(() => document.title.startsWith('✓ Finished') && window.notified === 'dsh: Finished')
		await page.evaluate(() => { delete document.hidden; document.dispatchEvent(new Event('visibilitychange')) })
		assert.doesNotMatch(await page.title(), /Finished/)`)
}

func TestARetryCountsDownAndCanBeStopped(t *testing.T) {
	w := dshtest.New(t)
	w.Model.Script(slices.Repeat([]dshtest.Reply{dshtest.Status(429, "slow down", "Retry-After", "9")}, 6)...)
	open(t, serve(t, w)).do(`await send('go'); await see(/Trying again in \d s/); await inspect('retry')
		await page.keyboard.press('Escape'); await see('Stopped.'); await page.getByText(/Trying again in/).waitFor({state: 'detached'})`)
}

func TestCompactionAndTakingBackARewind(t *testing.T) {
	w := dshtest.New(t)
	w.Model.Script(dshtest.Say(strings.Repeat("many words ", 400)), dshtest.Call("write", args{"file_path": "new.txt", "content": "draft\n"}), dshtest.Say("written"))
	b := open(t, serve(t, w))
	b.do(`await send('hello'); await button('Retry this turn').waitFor(); await send('write it'); await see('written'); await button('Retry this turn').waitFor()
		await send('/rewind 2'); await page.locator('.bubble').nth(1).waitFor({state: 'detached'})
		await page.waitForFunction(() => document.querySelector('.composer textarea').value === 'write it')
		await send('/rewind undo'); await see('written'); await inspect('redone')
		await page.locator('.session-row[data-current=true]').waitFor()
		await send('/compact'); await see('Conversation summarised'); await inspect('compacted')`)
	dshtest.Contains(t, w.Read("new.txt"), "draft")
}

func TestTheHostsWordsInChinese(t *testing.T) {
	w := dshtest.New(t)
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, "<title>Notes</title><h1>Release notes</h1>")
	}))
	defer origin.Close()
	w.Configure("web-fetch-http", args{"allow": []string{origin.Listener.Addr().String()}})
	w.Model.Script(dshtest.Call("read", args{"file_path": w.Write("a.txt", "one\n")}), dshtest.Call("web_fetch", args{"url": origin.URL}),
		dshtest.Call("exit_plan_mode", args{"plan": "1. 动手"}), dshtest.Status(401, "no such key"))
	s := serve(t, w)
	open(t, s, args{"locale": "zh-CN"}).do(`await see('标准'); await send('/plan 看看'); await see('读取 a.txt'); await see('要执行这个计划吗？'); await inspect('plan-zh')
		await page.getByLabel('批准').check(); await button('回答').click(); await see('服务商拒绝了密钥')
		await page.locator('[data-tool=web_fetch] .fold-head', {hasText: '获取网页'}).click(); await inspect('web-zh')`)
	dshtest.Lacks(t, s.Results()[2], "did not approve")
}
