//go:build unix

package tui_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestTaskWithApprovalInterruptionRewindAndResume(t *testing.T) {
	w := world(t)
	w.WriteHome("settings.yaml", "rules:\n  ask: ['bash(touch)']\n")
	w.Model.Script(
		dshtest.Bash("touch approved.txt"), dshtest.Say("First **done**."),
		write("second.txt", "two\n"), dshtest.Stream(dshtest.Text("Half a thought"), dshtest.Hang()),
		dshtest.Say("Welcome back."))
	term := open(t, w)

	term.press("first task", enter)
	term.see("Allow bash?", "$ touch approved.txt")
	if w.Exists("approved.txt") {
		t.Fatal("the command ran before it was approved")
	}
	term.press("y")
	term.see("First done.", idle)

	term.press("second task", enter)
	term.see("+ two", "Half a thought")
	term.press(esc)
	term.see("Half a thought", "Interrupted", idle)

	term.press("/rewind", enter)
	term.see("Rewind to before", "2. second task")
	term.press(enter)
	term.see("1 file would change", "second.txt")
	term.press("b")
	term.see("The conversation now", "┃ second task")
	if w.Exists("second.txt") || !w.Exists("approved.txt") {
		t.Fatal("the files are not as they were before the second turn")
	}
	term.press(ctrlC)
	term.leave()
	term.see("dsh --resume ")

	term = open(t, w, "--continue")
	term.see("› first task", "$ touch approved.txt", "First done.")
	term.ask("third task", "Welcome back.")
	dshtest.Contains(t, w.Model.Last().Text(), "first task", "third task")
	dshtest.Lacks(t, w.Model.Last().Text(), "second task", "Half a thought")
}
