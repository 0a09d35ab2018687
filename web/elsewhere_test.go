package web_test

import (
	"os"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestASessionOfAnotherProcessIsFollowed(t *testing.T) {
	w, gate := dshtest.New(t), dshtest.NewGate()
	w.Model.Script(dshtest.Bash("echo first"), gate.Then(dshtest.Bash("echo second")), dshtest.Hang())
	other := w.Start("run", "count")
	gate.Reached(t)
	b := open(t, serve(t, w))
	b.do(`await page.locator('.session-row[data-current] > .plain').click(); await see('echo first'); await see('Another dsh is working')
		assert.equal(await page.locator('.turn-tail').count(), 0); await inspect('elsewhere')`)
	gate.Open()
	b.do(`await see('echo second')`)
	other.Signal(os.Kill)
	b.do(`await see('dsh stopped before this turn had finished'); await page.locator('.composer textarea').waitFor()`)
}
