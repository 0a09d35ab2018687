//go:build unix

package tui_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestFirstRun(t *testing.T) {
	w := world(t)
	delete(w.Env, "DEEPSEEK_API_KEY")
	w.Model.ScriptSide(dshtest.Status(401, "that key is no good"), dshtest.Say("ok"))
	w.Model.Script(dshtest.Say("Hello there."))
	term := start(t, w, "say hello")
	term.see("Choose a provider", "DeepSeek")
	term.press(enter)
	term.see("The key for")
	term.press("sk-wrong-key", enter)
	term.see("no good")
	term.paste(dshtest.APIKey + "\n")
	term.press(enter)
	term.see("is now the default", "Hello there.", idle)
	term.leave()
	dshtest.Lacks(t, term.output(), "sk-wrong-key", dshtest.APIKey)
	w.Task(dshtest.Say("The key was stored."))
}
