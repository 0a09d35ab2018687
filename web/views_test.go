package web_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

const openTab = `state.tab = (name) => page.getByRole('tab', {name, exact: true}).click()
	state.speak = async (id) => { await page.evaluate((id) => localStorage.setItem('dsh.locale', JSON.stringify(id)), id); await page.reload() }
`

func TestTheTrajectoryShowsAndFindsEveryEvent(t *testing.T) {
	w := dshtest.New(t)
	w.Write("notes.txt", "a \"Needle\" in here\n")
	w.Model.Script(append([]dshtest.Reply{
		dshtest.Call("read", args{"file_path": "notes.txt"}), dshtest.Call("read", args{"file_path": "absent.txt"}), dshtest.Bash("echo hi"),
	}, steps(w, 60)...)...)
	open(t, serve(t, w)).do(openTab + `await state.tab('Trajectory'); await see('Nothing has happened yet'); await state.tab('Chat')
		await send('Read the notes'); await see('all read'); await state.tab('Trajectory')
		const rows = page.locator('.events tr[id]'), details = page.locator('.event-details')
		await rows.filter({hasText: 'absent.txt'}).locator('.badge.error').waitFor(); assert(await rows.count() < 60); await inspect('trajectory')
		await page.getByRole('grid').focus(); await page.keyboard.press('End'); await state.tab('Result'); await see('all read', details)
		await state.tab('Timing'); await see('First token after')
		await page.getByLabel('Search all events').fill('"needle"'); await see(/^1 of/); await rows.click()
		await state.tab('Payload'); await see('notes.txt', details); await state.tab('Schema'); await see('parameters', details)
		await state.tab('Result'); await see('Needle', details)
		await state.speak('zh'); await state.tab('轨迹'); await page.locator('.timeline svg[role=img]').click({position: {x: 5, y: 55}})
		await see('file_path', details); await inspect('trajectory-zh')`)
}

func TestFilesAreLiveAndHideWhatTheSandboxHides(t *testing.T) {
	w := dshtest.New(t)
	w.Workspace = w.UserHome // the folder that holds the secrets
	w.Write(".ssh/id_rsa", "private")
	w.Write("src/main.go", "package main\n\nfunc main() {\n\tprintln(\"one\")\n}\n")
	w.Write("README.md", "# Title\n\n<script>alert(1)</script>\n")
	w.Write("blob", "\x00\x01")
	for name, target := range map[string]string{"key": w.Path(".ssh/id_rsa"), "away": w.Root} {
		if err := os.Symlink(target, w.Path(name)); err != nil {
			t.Fatal(err)
		}
	}
	b := open(t, serve(t, w))
	b.do(openTab + `await state.tab('Files'); await button('src').focus(); await page.keyboard.press('ArrowRight'); await button('main.go').waitFor()
		await page.keyboard.press('ArrowDown'); await page.keyboard.press('Enter'); await page.locator('.hljs-string').waitFor(); await inspect('file')
		assert.equal(await button('.ssh').count(), 0)`)
	w.Write("src/main.go", "package changed\n")
	w.Write("src/new.go", "")
	b.do(`await see('changed'); await button('new.go').waitFor()
		for (const [name, text] of Object.entries({key: 'The sandbox hides this', away: 'lies outside', blob: 'binary file', 'README.md': '<script>alert(1)</script>'})) {
			await button(name).click(); await see(text)
		}`)
}

func TestChangesOfATurnASessionAndGit(t *testing.T) {
	w := dshtest.New(t)
	w.Write("a.txt", "one\ntwo\nthree\n")
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start")
	dshtest.Require(t, "git")
	commit.Dir = w.Workspace
	if out, err := commit.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	w.Write("mine.txt", "by the user\n")
	w.Model.Script(dshtest.Bash(`printf 'one\n2\nthree\n' > a.txt`), dshtest.Say("first done"),
		dshtest.Call("write", args{"file_path": "b.txt", "content": "fresh\n"}), dshtest.Say("second done"))
	open(t, serve(t, w)).do(openTab + `await send('edit'); await see('first done'); await send('write'); await see('second done'); await state.tab('Changes')
		const changed = async (...paths) => {
			await page.waitForFunction((want) => [...document.querySelectorAll('.change .clip')].map((e) => e.textContent).join() === want, paths.join())
		}
		await changed('a.txt', 'b.txt'); assert.deepEqual(await page.locator('.diff [data-sign="-"]').allTextContents(), ['2-two'])
		await state.tab('Turn'); await changed('b.txt'); await page.getByLabel('Which turn').selectOption('1'); await changed('a.txt')
		await state.tab('Uncommitted'); await changed('a.txt', 'b.txt', 'mine.txt'); await inspect('changes')
		await button('Open b.txt').click(); await see('fresh', page.locator('.file-preview'))
		await state.speak('zh'); await state.tab('改动'); await changed('a.txt', 'b.txt'); await inspect('changes-zh')`)
}

// BenchmarkTrajectory2000Steps times the tab up to its first rows, and then a search up to its answer.
func BenchmarkTrajectory2000Steps(b *testing.B) {
	w := dshtest.New(b)
	store(b, w, 1, 2000)
	report(b, open(b, serve(b, w)), openTab+`await page.goto(new URL('/#/s0', page.url()).href); await page.reload(); await see('all read')
		const timed = async (act, done) => { const began = performance.now(); await act(); await page.waitForSelector(done); return performance.now() - began }
		return {
			'ms-open': await timed(() => state.tab('Trajectory'), '.events tr[id]'),
			'ms-search': await timed(() => page.fill('.trajectory-filters input', 'file 1999'), '.trajectory-filters > :text-matches("^1 of")'),
		}`)
}
