package loopcmd_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestRepeatsUntilStopped(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"/loop check CI", "/loop 1s check CI", "/loop /ci"} {
		w := dshtest.New(t)
		w.Write(".dsh/commands/ci.md", "check CI")
		w.Prompt = command
		text := w.Task(dshtest.Say("red"), dshtest.Call("stop_loop", dshtest.Args{}), dshtest.Say("green")).Last().Text("user")
		if n := strings.Count(text, "check CI"); n != 2 {
			t.Errorf("%s sent its prompt %d times", command, n)
		}
	}
}

func TestEndsAtTheLimitOrAFailure(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Configure("command-loop", dshtest.Args{"maxRounds": 3})
	w.Prompt = "/loop 2 more tests"
	if run := w.Task(); len(run.Requests()) != 3 {
		t.Errorf("want 3 rounds: %s", run)
	}
	if run := w.Attempt(dshtest.Status(401, "no")); run.ExitCode() != 1 || len(run.Requests()) != 1 {
		t.Errorf("a failure did not end the loop: %s", run)
	}
	w.Prompt = "/loop 5m"
	dshtest.Contains(t, w.Attempt().Stderr(), "usage")
	dshtest.Contains(t, w.Run("run", "/loop").Stdout(), "No loop is running")
}
