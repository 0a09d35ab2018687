//go:build unix

package rewind_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// meanwhile runs the user's script clear of the agent's work, as a file's time may lag the clock.
func meanwhile(t *testing.T, w *dshtest.World, script string) {
	t.Helper()
	shell(t, w, "sleep 0.1; "+script+"; sleep 0.1")
}

func escalated(line string) dshtest.Reply {
	return dshtest.Call("bash", dshtest.Args{"command": line, "description": "d", "sandbox_permissions": "danger-full-access", "justification": "needed"})
}

func TestTheUsersMovesAreNotRevertedUnasked(t *testing.T) {
	for _, then := range []string{"end", "kill", "command", "command and kill"} {
		t.Run(then, func(t *testing.T) {
			w := newWorld(t)
			for _, path := range []string{"../notes/thesis", "deleted", "tree/leaf", "old/renamed"} {
				w.Write(path, filepath.Base(path))
			}
			first, second := dshtest.NewGate(), dshtest.NewGate()
			synced := dshtest.Bash("true") // a kill may lose the events since the last command began
			replies := []dshtest.Reply{dshtest.Bash("echo a > a"), synced, first.Then(dshtest.Say("done"))}
			if then == "command" || then == "command and kill" {
				replies = append(replies[:2], first.Then(dshtest.Bash("echo b > b; touch notes/thesis notes")), synced, second.Then(dshtest.Say("done")))
			}
			run := w.StartTask(replies...)
			first.Reached(t)
			if then == "kill" {
				run.Signal(os.Kill)
				run.Wait()
			}
			meanwhile(t, w, "mv ../notes .; rm -r deleted tree; mv old new; mkdir empty")
			first.Open()
			if then == "command and kill" {
				second.Reached(t)
				run.Signal(os.Kill)
				run.Wait()
			}
			second.Open()
			run.Wait()

			dshtest.Contains(t, attempt(w, "/rewind 1").Stderr(), ": empty, new/renamed, notes/thesis, old/renamed. ")
			told := command(t, w, "/rewind 1 --keep")
			dshtest.Contains(t, told, "before turn 1.\nRestored: deleted, tree/leaf.\nRemoved: a")
			dshtest.Lacks(t, told, "Left")
			expect(t, w, map[string]string{"a": "", "b": "", "notes/thesis": "thesis", "new/renamed": "renamed", "old": "", "deleted": "deleted", "tree/leaf": "leaf"})
		})
	}
}

func TestOnlyAFolderFromElsewhereIsAskedAboutIfTheAgentMovedIt(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{"../notes/thesis", "deleted", "old/renamed"} {
		w.Write(path, filepath.Base(path))
	}
	shell(t, w, "sleep 0.1")
	w.With("--permission", "danger-full-access").Task(dshtest.Bash("mv ../notes .; mv old new; rm deleted"), dshtest.Say("done"))
	dshtest.Contains(t, command(t, w, "/rewind 1 --keep"), "Restored: deleted, old/renamed.\nRemoved: new/renamed.\nKept as they are: notes/thesis.\n")
}

func TestKeepingLosesNothingThatBothHaveHandled(t *testing.T) {
	for _, c := range [][3]string{
		{"mv notes todo", "mv todo docs/todo; echo more >> docs/todo", "notes"},
		{"mv notes todo", "rm todo", "notes"},
		{"cp notes mine", "mv mine docs", "docs/mine"},
	} {
		t.Run(c[1], func(t *testing.T) {
			w := newWorld(t)
			w.Write("notes", "the only copy")
			w.Write("docs/other", "other")
			gate := dshtest.NewGate()
			run := w.StartTask(dshtest.Bash("true"), gate.Then(dshtest.Bash(c[1])), dshtest.Say("done"))
			gate.Reached(t)
			meanwhile(t, w, c[0])
			gate.Open()
			run.Wait()
			command(t, w, "/rewind 1 --keep")
			expect(t, w, map[string]string{c[2]: "the only copy"})
		})
	}
}

func TestAFolderThatTheAgentSetAsideAndRefilledIsNotAskedAbout(t *testing.T) {
	w := newWorld(t)
	w.Write("src/a", "a")
	shell(t, w, "sleep 0.1")
	w.Task(dshtest.Bash("mv src aside; cp -a aside src"), dshtest.Say("done"))
	command(t, w, "/rewind 1")
	expect(t, w, map[string]string{"src/a": "a", "aside": ""})
}

func TestTheAgentsMoveIsToldFromTheUsersLaterChange(t *testing.T) {
	w := newWorld(t)
	w.Write("moved", "moved")
	w.Write("docs/other", "other")
	gate := dshtest.NewGate()
	run := w.StartTask(dshtest.Bash("mv moved docs"), gate.Then(dshtest.Say("done")))
	gate.Reached(t)
	logs, _ := filepath.Glob(filepath.Join(w.Home, ".undo", "*", "*.log"))
	run.WaitFor("the pause to be noted", func() bool { return shell(t, w, "grep -c rested '"+logs[0]+"' || true") != "0\n" })
	meanwhile(t, w, "echo mine > mine")
	gate.Open()
	run.Wait()
	dshtest.Contains(t, command(t, w, "/rewind 1 --keep"), "Restored: moved.\nRemoved: docs/moved.\nKept as they are: mine.\n")
}

func TestAQuestionIsNotWork(t *testing.T) {
	for answer, want := range map[string]string{"reject-once": `turn 1.\nNo file was changed.`, "allow-once": "Removed: a."} {
		w := dshtest.New(t)
		w.Write("mine", "old")
		e := newEditor(w)
		s := e.open()
		wait := e.begin(s, "go", escalated("echo a > a"))
		reply := e.question()
		meanwhile(t, w, "echo edited > mine")
		reply(answer)
		wait()
		dshtest.Contains(t, e.say(s, "/rewind 1 --keep"), want, "Kept as they are: mine.")
		expect(t, w, map[string]string{"mine": "edited\n", "a": ""})
	}
}

func TestWaitingForAWorkflowsAgentsIsNotWork(t *testing.T) {
	for name, args := range map[string]dshtest.Args{
		"workflow": {"meta": dshtest.Args{"name": "w", "description": "d"}, "script": `return agent("the child's task")`},
		"ralph":    {"objective": "the child's task", "maxRounds": 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Write("mine", "old")
			gate := dshtest.NewGate()
			w.Model.When(dshtest.Asked("the child's task"), gate.Then(dshtest.Bash("echo a > a")))
			run := w.StartTask(dshtest.Call(name, args))
			gate.Reached(t)
			meanwhile(t, w, "echo edited > mine")
			gate.Open()
			run.Wait()
			dshtest.Contains(t, command(t, w, "/rewind 1 --keep"), "Removed: a.\nKept as they are: mine.\n")
		})
	}
}

func server() dshtest.Reply {
	return dshtest.Call("bash", dshtest.Args{"command": "exec sleep 1000", "description": "d", "run_in_background": true})
}

func TestAJobIsNotWorkAfterItsTurn(t *testing.T) {
	w := newWorld(t)
	e := newEditor(w)
	s := e.open()
	e.say(s, "serve", server())
	e.say(s, "/diff")
	meanwhile(t, w, "echo mine > between")
	gate := dshtest.NewGate()
	wait := e.begin(s, "more", dshtest.Bash("echo a > a"), gate.Then(dshtest.Say("done")))
	gate.Reached(t)
	meanwhile(t, w, "echo mine > during")
	gate.Open()
	wait()
	e.say(s, "/rewind 1 --keep")
	expect(t, w, map[string]string{"a": "", "between": "mine\n", "during": "mine\n"})
}

func TestAnotherSessionsChangesAreNotRevertedUnasked(t *testing.T) {
	w := newWorld(t)
	w.Write("rewound", "old")
	e := newEditor(w)
	a, b := e.open(), e.open()
	e.say(b, "spoil", dshtest.Bash("echo bad > rewound"))
	wait := e.begin(a, "work", dshtest.Bash("touch begun; until [ -e enough ]; do sleep 0.01; done"))
	e.WaitFor("the command", func() bool { return w.Exists("begun") })
	e.say(b, "/rewind 1")
	e.say(b, "write", write("written", "b"))
	w.Write("enough", "")
	wait()
	dshtest.Contains(t, e.say(a, "/rewind 1 --keep"), "Kept as they are: rewound, written.")
	expect(t, w, map[string]string{"rewound": "old", "written": "b", "begun": ""})
}
