//go:build unix

package rewind_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// approved is a session whose first of two turns has a command approved for the session.
func approved(t *testing.T) (w *dshtest.World, e *editor, session string) {
	w = newWorld(t)
	e = newEditor(w)
	session = e.open()
	wait := e.begin(session, "first", escalated("touch a"))
	e.question()("allow-session")
	wait()
	e.say(session, "second")
	return w, e, session
}

func TestARewindBringsNoApprovalBack(t *testing.T) {
	_, e, s := approved(t)
	e.say(s, "/rules forget 1")
	e.say(s, "/rewind last")
	dshtest.Contains(t, e.say(s, "/rules"), "no permission rules")
}

func TestUndoingARewindBringsNoApprovalBack(t *testing.T) {
	_, e, s := approved(t)
	e.say(s, "/rewind last")
	dshtest.Contains(t, e.say(s, "/rules forget 1"), "Forgot bash(touch a)")
	e.say(s, "/rewind undo")
	dshtest.Contains(t, e.say(s, "/rules"), "no permission rules")
}

func TestAForkOfEarlierTurnsHasThePresentRights(t *testing.T) {
	w, e, s := approved(t)
	e.say(s, "/rules forget 1")
	e.say(s, "/permission read-only")
	e.CloseInput()
	e.Wait()
	fork := strings.TrimSpace(w.Run("sessions", "fork", s, "--turn", "1").Stdout())
	dshtest.Contains(t, w.Run("run", "--resume", fork, "/rules").Stdout(), "no permission rules")
	dshtest.Contains(t, w.With("--resume", fork).Task(write("b", "b")).Last().Text(), "denied under read-only")
}

func TestAForkedSubagentBringsNoApprovalBack(t *testing.T) {
	w, e, s := approved(t)
	e.say(s, "/rules forget 1")
	w.Model.When(dshtest.Asked("child's task"), escalated("touch a"), dshtest.Say("Refused"))
	wait := e.begin(s, "third", dshtest.Call("subagent_fork", dshtest.Args{"description": "d", "prompt": "child's task", "run_in_background": false}))
	e.question()("reject-once")
	dshtest.Contains(t, wait(), "Refused")
}

func TestBothAreToldOfTheJobsThatARewindStops(t *testing.T) {
	w := newWorld(t)
	e := newEditor(w)
	s := e.open()
	e.say(s, "kept", server())
	e.say(s, "taken back", server())
	dshtest.Contains(t, e.say(s, "/rewind last"), "Stopped: job bash-1 (exec sleep 1000), job bash-2 (exec sleep 1000).")
	for range 2 {
		e.say(s, "next")
		seen := w.Model.Last().Text("user")
		if dshtest.Lacks(t, seen, "bash-2"); strings.Count(seen, "still need: job bash-1") != 1 {
			t.Errorf("the model was not told once: %s", seen)
		}
		e.say(s, "/rewind last")
	}
}

func TestTheModelIsToldOfStoppedJobsAfterTheUndoing(t *testing.T) {
	w := newWorld(t)
	e := newEditor(w)
	s := e.open()
	e.say(s, "serve", server())
	e.say(s, "/rewind last")
	e.say(s, "/rewind undo")
	e.say(s, "next")
	dshtest.Contains(t, w.Model.Last().Text("user"), "still need: job bash-1")
}

func TestBothAreToldOfTheSubagentsThatARewindLeaves(t *testing.T) {
	w := newWorld(t)
	gate := dshtest.NewGate()
	w.Model.When(dshtest.Asked("the child's task"), gate.Then(dshtest.Say("made")))
	run := w.With("--json").StartTask(dshtest.Call("subagent", dshtest.Args{"description": "helper", "prompt": "the child's task", "run_in_background": true}))
	run.WaitFor("the turn's end", func() bool { return len(run.Events("turn/end")) > 0 })
	gate.Open()
	run.Wait()
	turn(w, "the third")
	dshtest.Contains(t, command(t, w, "/rewind"), "2  (Subagent")
	dshtest.Contains(t, command(t, w, "/rewind last"), "Left with the old session: subagent session-", "(helper).")
	dshtest.Contains(t, turn(w, "next").Last().Text(), "still need: subagent session-")
}
