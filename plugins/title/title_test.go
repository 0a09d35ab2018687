package title_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestAnUnattendedRunGetsTheFallbackForFree(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Prompt = "one\x1b two\nthree four five six"
	dshtest.Contains(t, w.With("--json").Task().Events("session/title")[0].Line, `"title":"one two three four five"`, "fallback")
	if len(w.Model.SideRequests()) > 0 {
		t.Error("a title was paid for")
	}
	dshtest.Contains(t, w.Run("run", "-c", "/rename").Stdout(), dshtest.SideText)
	w.Run("run", "-c", "/rename  我的\t标题")
	w.With("-c").Task()
	dshtest.Contains(t, w.Run("sessions", "list").Stdout(), "我的 标题")
}

func TestTheModelNamesASessionInTheBackground(t *testing.T) {
	t.Parallel()
	w, gate := dshtest.New(t), dshtest.NewGate()
	w.Configure("session-title-llm", dshtest.Args{"unattended": true})
	w.Model.ScriptSide(dshtest.Say("\"Parser repair.\"\nI hope that helps"))
	run := w.With("--json").StartTask(gate.Then(dshtest.Say("done")))
	run.WaitOutput(`"title":"Parser repair"`)
	gate.Open()
	run.Wait()
	dshtest.Contains(t, w.Run("sessions", "list").Stdout(), "Parser repair")
	dshtest.Contains(t, w.Run("run", "-c", "/usage").Stdout(), "session-title: 1 request")
}

func TestATitleThatNeverComesHoldsNothingUp(t *testing.T) {
	t.Parallel()
	w, asked, answer := dshtest.New(t), dshtest.NewGate(), dshtest.NewGate()
	w.Configure("session-title-llm", dshtest.Args{"unattended": true, "timeoutMs": 3_600_000})
	w.Model.ScriptSide(asked.Wait())
	run := w.StartTask(answer.Then(dshtest.Say("done")))
	asked.Reached(t)
	answer.Open()
	if run.ExitCode() != 0 || run.Stderr() != "" {
		t.Error(run)
	}
}
