//go:build linux

package sandbox

import (
	"os"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestWhatWasPlantedIsSetAsideAfterAKill(t *testing.T) {
	const plant = "git init -q new; git -C new config core.fsmonitor ./run; touch new/.git/hooks/pre-commit; "
	const hook, ready = "new/.git/hooks/pre-commit", "touch ready; sleep 600"
	newRig(t, "ws", ":") // skips where there is no sandbox
	job := dshtest.Call("bash", dshtest.Args{"command": plant + "touch planted; sleep 600", "description": "d", "run_in_background": true})
	planted := dshtest.NewGate()
	for name, replies := range map[string][]dshtest.Reply{
		"by a running command":    {dshtest.Bash(plant + ready)},
		"by a process left there": {dshtest.Bash("(until test -e go; do sleep .01; done; " + plant + ready + ") >/dev/null 2>&1 &"), dshtest.Hang()},
		"under a later guard":     {job, planted.Then(dshtest.Bash(ready))},
	} {
		t.Run(name, func(t *testing.T) {
			w := dshtest.New(t)
			run := w.StartTask(replies...)
			run.WaitRequests(len(replies))
			if w.Write("go", ""); name == "under a later guard" {
				run.WaitFor("the job", func() bool { return w.Exists("planted") })
				planted.Open()
			}
			run.WaitFor("the hook", func() bool { return w.Exists("ready") })
			run.Signal(os.Kill)
			dshtest.Eventually(t, "the review", func() bool { return w.Exists(hook+".blocked") && w.Exists("new/.git/config") })
			dshtest.Lacks(t, w.Read("new/.git/config"), "fsmonitor")
		})
	}
}

func TestAReviewedCommandLeavesNoWill(t *testing.T) {
	r := newRig(t, "ws", ":")
	r.works("git init -q new")
	r.user("touch ws/new/.git/hooks/pre-commit")
	// With a process running, closing waits for the helper, which has then executed any will.
	r.works("sleep 600 &")
	if err := r.c.Kernel().Close(t.Context()); err != nil || !exists(r.resolve("new/.git/hooks/pre-commit")) {
		t.Errorf("the user's own hook was set aside: %v", err)
	}
}
