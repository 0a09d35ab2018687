package acp_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestAnIdleSessionLeavesAndComesBackAsItWas(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("cordis.patch.yml", "- {id: acp, config: {idleMs: 20}}")
	w.Model.Script(dshtest.Say("First answer"))
	c := connect(w)
	c.Send(c.prompt("a", "One"))
	c.WaitOutput(stopped("a", "end_turn"))
	c.Send(c.frame("model", "session/set_config_option", args{"configId": "model", "value": "deepseek-official/deepseek-v4-pro"}))
	c.Send(c.frame("mode", "session/set_mode", args{"modeId": "read-only"}))
	c.WaitOutput(`"id":"mode","result"`)
	// Another process can open it only when it has left.
	free := w.With("--resume", c.session)
	free.Prompt = "/jobs"
	dshtest.Eventually(t, "the session to leave", func() bool { return free.Attempt().ExitCode() == 0 })
	w.Model.Script(dshtest.Say("Second answer"))
	c.Send(c.frame("stop", "session/cancel", args{}) + c.prompt("b", "Two"))
	c.WaitOutput(stopped("b", "end_turn"))
	dshtest.Contains(t, w.Model.Last().Model+w.Model.Last().Text(), "deepseek-v4-pro", "First answer", "read-only")
	c.Send(c.frame("close", "session/close", args{}))
	c.WaitOutput(`"id":"close","result"`)
	c.Send(c.prompt("c", "Three"))
	c.WaitOutput("no such session is open")
	dshtest.Contains(t, c.Stdout(), "Second answer", `"id":"stop","result"`)
}
