package sdkserver_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestOnlyASessionThatHoldsNothingLeavesMemory(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("cordis.patch.yml", `
- {id: sdk-jsonrpc-server, config: {idleMs: 20}}
- insert:
  - {id: schedule, name: '@deepseek-ai/dsh-schedule'}
  - {id: terminals, name: '@deepseek-ai/dsh-terminal'}
  - {id: terminal-tools, name: '@deepseek-ai/dsh-tool-terminal'}
  - {id: terminal-shell, name: '@deepseek-ai/dsh-terminal-bash'}`)
	w.Model.When(dshtest.Asked("Open a shell"), dshtest.Call("terminal_open", dshtest.Args{"type": "shell"}))
	w.Model.When(dshtest.Asked("Serve"), dshtest.Call("bash", dshtest.Args{"command": "sleep 300", "description": "d", "run_in_background": true}))
	w.Model.When(dshtest.Asked("Remind"), dshtest.Call("schedule_create", dshtest.Args{"prompt": "p", "after_seconds": 3600}))
	w.Model.Script(dshtest.Say("First answer"))
	run := w.Start("sdk")
	awaitIdle := func(n int) {
		run.WaitFor(fmt.Sprint("turn ", n), func() bool { return strings.Count(run.Stdout(), `"idle"`) >= n })
	}
	// Another process can open a session only when it has left.
	left := func(id string) bool {
		other := w.With("--resume", id)
		other.Prompt = "/jobs"
		return other.Attempt().ExitCode() == 0
	}
	run.Send(initialize + prompt("job", "Serve") + prompt("reminder", "Remind") + prompt("shell", "Open a shell"))
	awaitIdle(3)
	run.Send(prompt("plain", "Hello"))
	awaitIdle(4)
	dshtest.Eventually(t, "the plain session to leave", func() bool { return left("plain") })
	if left("job") || left("reminder") || left("shell") {
		t.Errorf("a session with work ahead has left: %s", run)
	}
	w.Model.Script(dshtest.Say("Second answer"))
	run.Send(prompt("plain", "Again"))
	awaitIdle(5)
	dshtest.Contains(t, w.Model.Last().Text(), "First answer", "Again")
	dshtest.Contains(t, run.Stdout(), "Second answer")
	dshtest.Lacks(t, run.Stdout(), `"error":{"code"`)
}
