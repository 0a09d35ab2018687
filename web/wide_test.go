package web_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/e2e/wide"
)

// visiting starts dsh web, opens its page and runs a script there, then times another. Without one, it times all that.
// Both have the input's size as n.
func visiting(before, timed string) func(*wide.World) {
	return func(w *wide.World) {
		s := serve(w.B, w.World)
		defer func() { s.Signal(os.Kill); s.Wait() }()
		page := open(w.B, s)
		defer page.do("await close()")
		size := fmt.Sprintf("const n = %d\n", w.N)
		if page.do(size + before); timed != "" {
			w.Begin()
			page.do(size + timed)
		}
		w.End()
	}
}

// appears looks at each frame, where Playwright's own waits look ever less often.
func appears(selector, text string) string {
	return fmt.Sprintf(`await page.waitForFunction((text) => [...document.querySelectorAll(%q)].some((e) => e.textContent.includes(text)), %s)
		`, selector, "`"+text+"`")
}

func BenchmarkWideWeb(b *testing.B) {
	const choose = `await page.evaluate(() => { location.hash = '#/s0' });`
	listed, resumed, finished := appears(".session-row", wide.Prompt), appears(".reply", wide.Answer), appears(".reply", dshtest.FinalText)
	wide.Files(b).Time("complete a path", visiting("", "await page.locator('.composer textarea').fill(`@f${n - 1}`);"+appears("[role=option]", "f${n - 1}.go")))
	sessions := wide.Sessions(b)
	sessions.Time("start and list", visiting(listed, ""))
	sessions.Time("search", visiting(listed, `await page.keyboard.press('Control+k'); await page.keyboard.insertText('mended');`+appears("mark", "mended")))
	sessions.Time("new session", visiting(listed, `await send('Begin.');`+finished))
	steps := wide.Steps(b)
	steps.Time("open", visiting(listed, choose+resumed))
	steps.Time("show earlier messages", visiting(choose+resumed, `const shown = await page.locator('.bubble').count()
		await button('Show earlier messages').dispatchEvent('click')
		await page.waitForFunction((shown) => document.querySelectorAll('.bubble').length > shown, shown)`))
	steps.Time("next turn", visiting(choose+resumed, `await send('Go on.');`+finished))
	steps.Time("trajectory", visiting(openTab+choose+resumed, `await state.tab('Trajectory');`+appears(".events tr[id]", "")))
	wide.Uses(b, visiting(`await send('Begin.');`+finished, ""))
}
