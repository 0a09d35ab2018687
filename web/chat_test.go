package web_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

type args = dshtest.Args

const answer = "## Fixed\n\nThe loop in `sum.go` stopped **one short**. Now $\\sum_{i=1}^{n} i$ holds:\n\n$$\\frac{n(n+1)}{2}$$\n\n" +
	"```go\nfor i := 1; i <= n; i++ { // inclusive\n\ttotal += i\n}\n```\n\n| n | before | after |\n|---|--:|--:|\n| 3 | 3 | 6 |\n\n- it costs $5 or $6\n- [docs](https://example.com)"

func TestACodingTaskWithAnApproval(t *testing.T) {
	w := dshtest.New(t)
	w.Write("sum.go", "package sum\n\nfunc To(n int) (total int) {\n\tfor i := 1; i < n; i++ {\n\t\ttotal += i\n\t}\n\treturn total\n}\n")
	w.Model.ScriptSide(dshtest.Say("Mend the sum"))
	todos := []args{{"content": "Find the fault", "status": "completed"}, {"content": "Mend the loop", "status": "in_progress"}}
	w.Model.Script(
		dshtest.Stream(dshtest.Think("The sum looks short. I should read it."), dshtest.Call("read", args{"file_path": "sum.go"})),
		dshtest.Call("grep", args{"pattern": "total"}),
		dshtest.Call("todo_write", args{"todos": todos}),
		dshtest.Call("edit", args{
			"file_path": "sum.go", "old_string": "i < n", "new_string": "i <= n",
			"sandbox_permissions": "workspace-write", "justification": "The loop must include n.",
		}),
		dshtest.Call("bash", args{"command": "echo check$((1+1)); until [ -e go ]; do sleep 0.05; done", "description": "Run the checks"}),
		dshtest.Say(answer))
	b := open(t, serve(t, w))
	b.do(`await see('What shall we work on?'); await inspect('new')
		await button(/^Permission/).click(); await page.getByRole('menuitemradio', {name: /Read only/}).click()
		await button('Permission: Read only').waitFor()
		await page.locator('.composer textarea').pressSequentially('Mend @su'); await see('@sum.go'); await inspect('files')
		await page.keyboard.press('Tab'); await page.keyboard.press('Enter')
		await see('Allow edit?'); await page.reload()
		await page.locator('.request .diff', {hasText: 'i <= n'}).waitFor(); await inspect('approval')
		assert.match(await page.title(), /Needs you/)`)
	dshtest.Contains(t, w.Read("sum.go"), "i < n")
	b.do(`await page.waitForTimeout(450); await page.keyboard.press('y'); await see('check2'); await inspect('running')`)
	dshtest.Contains(t, w.Read("sum.go"), "i <= n")
	w.Write("go", "")
	b.do(`await button('Retry this turn').waitFor()
		const drawn = async () => {
			await page.locator('.hljs-keyword').first().waitFor(); await page.locator('math mfrac').waitFor()
			return page.innerText('.transcript-rows')
		}
		const live = await drawn(); assert.match(live, /costs \$5 or \$6/); await inspect('answer')
		await page.reload(); assert.equal(await drawn(), live)
		for (const tool of ['read', 'grep', 'bash']) await page.locator('[data-tool=' + tool + '] .fold-head').click()
		await page.locator('[data-tool=read]').scrollIntoViewIfNeeded(); await inspect('cards')`)
}

func TestTextStaysText(t *testing.T) {
	w := dshtest.New(t)
	w.Model.Script(dshtest.Say("<img src=/x onerror=alert(1)> <script>alert(1)</script>\n\n![logo](/logo.png) [run](javascript:alert(1)) a &amp; b\n\n" +
		"$\\href{javascript:alert(1)}{x}$\n\n```html\n<img src=/y>\n```\n\nEND"))
	open(t, serve(t, w)).do(`await send('<b>hi</b>'); await see('END'); await page.locator('.hljs-name').waitFor()
		await see('<b>hi</b>'); await see('<script>alert(1)</script>'); await see('a & b')
		assert.equal(await page.locator('.transcript :is(img, script, b, a, [href])').count(), 0)`)
}

func TestAnApprovalHidesNothingAndCanBeDenied(t *testing.T) {
	w := dshtest.New(t)
	wider := args{"command": "touch made # \u202eok", "description": "d", "sandbox_permissions": "danger-full-access", "justification": "j"}
	w.Model.Script(dshtest.Call("bash", wider), dshtest.Say("understood"))
	open(t, serve(t, w)).do(`await send('go'); await page.locator('.request', {hasText: 'u{202e}ok'}).waitFor()
		await button('Deny').click(); await see('understood'); await see('failed')`)
	if w.Exists("made") {
		t.Error("the command ran")
	}
}

func TestAPlanIsReviewedAndATurnSteeredAndStopped(t *testing.T) {
	w, gate := dshtest.New(t), dshtest.NewGate()
	w.Model.Script(dshtest.Call("exit_plan_mode", args{"plan": "# Plan\n\n1. Read the code\n2. Mend it"}),
		gate.Then(dshtest.Bash("true")), dshtest.Stream(dshtest.Text("half a thought"), dshtest.Hang()))
	s := serve(t, w)
	b := open(t, s)
	b.do(`await page.locator('.composer textarea').pressSequentially('/pl'); await page.getByRole('option').first().waitFor(); await inspect('commands')
		await page.keyboard.press('Enter'); await page.keyboard.press('Enter'); await page.locator('[aria-label=Plan][aria-pressed=true]').waitFor()
		await send('plan it'); await see('Review the plan'); await inspect('plan')
		await page.getByRole('radio').first().check(); await button('Answer').click()`)
	gate.Reached(t)
	b.do(`await send('use tabs'); await button('Edit the queued message').click(); await page.locator('dialog textarea').fill('use spaces')
		await button('Save').click(); await see('use spaces'); await button('Steer this turn').click(); await see('Next step')`)
	gate.Open()
	b.do(`await see('half a thought'); await button('Stop').click(); await see('Stopped.')
		assert.deepEqual(await page.locator('.bubble, .reply').allInnerTexts(), ['plan it', 'use spaces', 'half a thought'])`)
}

func TestADroppedConnectionAndARestartLoseAndDoubleNothing(t *testing.T) {
	w, dropped, killed := dshtest.New(t), dshtest.NewGate(), dshtest.NewGate()
	w.Model.Script(
		dshtest.Stream(dshtest.Text("one "), dropped.Wait(), dshtest.Text("two "), killed.Wait()),
		dshtest.Say("three"), dshtest.Say("four"))
	first := serve(t, w)
	b := open(t, first)
	b.do(`await page.routeWebSocket(/events/, (socket) => state.cut ? socket.close() : (state.socket = socket).connectToServer())
		await page.reload(); await send('count'); await see('one')
		state.cut = true; await state.socket.close(); await see('Reconnecting')`)
	dropped.Open()
	killed.Reached(t)
	b.do(`state.cut = false; await see('one two')
		await send('and then'); await page.locator('.queue', {hasText: 'and then'}).waitFor()
		await page.waitForFunction(() => !document.querySelector('.composer textarea').value)
		await page.fill('.composer textarea', 'unsent')`)
	first.Signal(os.Kill)
	first.Wait()
	b.do(`await see('Reconnecting'); await inspect('offline')`)
	second := serve(t, w, "--port", first.port)
	b.do(`await see('dsh stopped before this turn had finished'); await inspect('interrupted')
		assert.equal(await page.inputValue('.composer textarea'), 'unsent')
		await button('Send now').click(); await see('three'); await send('last'); await see('four')
		assert.deepEqual(await page.locator('.bubble, .reply').allInnerTexts(), ['count', 'one two', 'and then', 'three', 'last', 'four'])`)
	if n := len(second.Requests()); n != 2 {
		t.Errorf("%d requests after the restart, want 2", n)
	}
}

func TestTwoTabsShareASession(t *testing.T) {
	w := dshtest.New(t)
	question := args{"id": "db", "question": "Which database?", "options": []args{{"label": "SQLite", "description": "One file"}, {"label": "Postgres"}}}
	w.Model.Script(dshtest.Call("ask_user_question", args{"questions": []args{question}}), dshtest.Say("noted"), dshtest.Say("again"))
	s := serve(t, w)
	open(t, s).do(`await send('set it up'); await see('Which database?'); await inspect('question')
		const other = await page.context().newPage(); await other.goto(page.url())
		await other.getByLabel('Postgres').check(); await button('Answer', other).click()
		await see('noted'); assert.equal(await page.locator('.request').count(), 0)
		await send('more', other)
		for (const tab of [page, other]) {
			await see('again', tab)
			assert.deepEqual(await tab.locator('.bubble, .reply').allInnerTexts(), ['set it up', 'noted', 'more', 'again'])
		}`)
	dshtest.Contains(t, s.Results()[0], "Postgres")
}

func TestRewindEditAndRetry(t *testing.T) {
	w := dshtest.New(t)
	w.Model.Script(dshtest.Say("first answer"), dshtest.Call("write", args{"file_path": "new.txt", "content": "draft\n"}), dshtest.Say("written"),
		dshtest.Say("a poor answer"), dshtest.Say("a better answer"))
	b := open(t, serve(t, w))
	b.do(`await send('hello'); await see('first answer'); await send('write it'); await see('written'); await button('Retry this turn').waitFor()
		await button('Edit and send again').last().click(); await page.locator('dialog .diff', {hasText: 'draft'}).waitFor(); await inspect('rewind')
		await page.locator('dialog .primary').click()
		await page.waitForFunction(() => document.querySelector('.composer textarea').value === 'write it'); await toasted('Files put back: 1')`)
	if w.Exists("new.txt") {
		t.Error("the file was not taken back")
	}
	b.do(`await send('think first'); await see('a poor answer'); await button('Retry this turn').click(); await see('a better answer')
		assert.deepEqual(await page.locator('.bubble, .reply').allInnerTexts(), ['hello', 'first answer', 'think first', 'a better answer'])
		await page.locator('.session-row[data-current]').nth(1).waitFor({state: 'detached'})`)
}

func TestTheSidebarFindsRenamesArchivesAndDeletes(t *testing.T) {
	w := dshtest.New(t)
	w.Write("other/keep", "")
	w.Task(dshtest.Say("the needle is here"))
	open(t, serve(t, w)).do(`await page.keyboard.press('Control+k'); await page.keyboard.type('needle')
		await page.locator('mark').waitFor(); await inspect('search'); await page.keyboard.press('Enter'); await page.locator('.reply').waitFor()
		const choose = async (name) => { await button('More').click(); await page.getByRole('menuitem', {name}).click() }
		await choose('Rename'); await page.locator('dialog input').fill('Haystack'); await page.keyboard.press('Enter')
		const row = page.locator('.session-row', {hasText: 'Haystack'}); await row.waitFor()
		const saved = page.waitForEvent('download'); await choose('Export as Markdown'); assert.match((await saved).suggestedFilename(), /\.md$/)
		await choose('Archive'); await row.waitFor({state: 'detached'}); await choose('Unarchive'); await row.waitFor()
		const original = page.url(); await choose('Fork'); await page.waitForURL((url) => url.href !== original); await row.nth(1).waitFor()
		const asked = []; page.on('request', (request) => asked.push(request.url()))
		for (const action of ['Delete', 'Rename']) { await choose(action); await page.locator('dialog header').getByRole('button').click() }
		await choose('Archive'); await row.nth(1).waitFor({state: 'detached'}); await choose('Unarchive'); await row.nth(1).waitFor()
		assert.deepEqual(asked.filter((url) => /session\.(delete|rename)/.test(url)), []); assert.deepEqual(await page.evaluate(() => [...toasts].filter(Boolean)), [])
		await choose('Delete'); await button('Delete').click(); await see('What shall we work on?'); await row.nth(1).waitFor({state: 'detached'})
		await button('Add a folder').click(); await button('other').click(); await see('No folders in here'); await inspect('folders')
		await button('Work in this folder').click(); await page.locator('.hero .choice', {hasText: 'other'}).waitFor()`)
}

func TestJobsSubagentsImagesAndRetriesInChinese(t *testing.T) {
	w := dshtest.New(t)
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))); err != nil {
		t.Fatal(err)
	}
	w.Model.When(dshtest.Asked("look around"), dshtest.Say("子任务完成"))
	w.Model.Script(
		dshtest.Status(503, "overloaded"),
		dshtest.Call("bash", args{"command": "echo ready$((1+1)); sleep 600", "description": "启动服务", "run_in_background": true}),
		dshtest.Call("subagent", args{"description": "调查", "prompt": "look around", "run_in_background": false}),
		dshtest.Say("都办好了"), dshtest.Say("任务已停止"))
	open(t, serve(t, w), args{"locale": "zh-CN"}).do(`await inspect('new-zh')
		await page.setInputFiles('.composer input[type=file]', %q); await page.locator('.attachments img').waitFor()
		await send('看看这张图'); await see('都办好了'); await see('已重试')
		await page.waitForFunction(() => document.querySelector('.chat-images img').naturalWidth === 40); await inspect('chat-zh')
		await button(/^后台任务/).click(); await page.getByRole('menuitem').click(); await see('ready2'); await inspect('job-zh')
		await button('停止此任务').click(); await page.locator('dialog .badge', {hasText: '已停止'}).waitFor(); await page.keyboard.press('Escape')
		await button(/^子智能体 \d/).click(); await page.getByRole('menuitem', {name: '调查'}).click(); await see('这是子智能体的会话'); await see('子任务完成')`,
		w.Write("shot.png", picture.String()))
}

func TestEarlierStepsLoadOnRequest(t *testing.T) {
	w := dshtest.New(t)
	w.Task(steps(w, 70)...)
	open(t, serve(t, w)).do(`await page.locator('.session-row[data-current] > .plain').click(); await see('all read')
		const calls = page.locator('[data-tool=read]'); assert.equal(await calls.count(), 59)
		await button('Show earlier messages').click(); await page.locator('.bubble').waitFor(); assert.equal(await calls.count(), 70)`)
}

// steps is a script that reads n files, one in each step.
func steps(w *dshtest.World, n int) (script []dshtest.Reply) {
	for i := range n {
		name := w.Write(fmt.Sprint("file", i, ".txt"), strings.Repeat("a line of text\n", 20))
		script = append(script, dshtest.Call("read", args{"file_path": name}))
	}
	return append(script, dshtest.Say("all read"))
}
