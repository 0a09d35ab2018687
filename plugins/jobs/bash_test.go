//go:build linux

package jobs_test

import (
	"os"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func background(command string) dshtest.Reply {
	return dshtest.Call("bash", dshtest.Args{"command": command, "run_in_background": true})
}

func until(file string) string { return "until [ -e " + file + " ]; do sleep 0.01; done; " }

func TestResultIsThatOfTheForeground(t *testing.T) {
	run := world(t).Task(background("echo out; echo err >&2; exit 3"), awaitJob("bash-1"), dshtest.Call("job_list", nil), awaitJob("bash-9"))
	results := run.Results()
	dshtest.Contains(t, results[0], "bash-1")
	if want := "out\n[stderr]\nerr\n[exit code: 3]\n[status: completed, exit code: 3]"; results[1] != want {
		t.Errorf("got %q, want %q", results[1], want)
	}
	dshtest.Contains(t, results[2], "bash-1 [status: completed, exit code: 3] echo out")
	dshtest.Contains(t, results[3], "Error", "bash-9", "the jobs are: bash-1")
}

func TestOutputIsReadLiveAndOnce(t *testing.T) {
	var poll dshtest.Reply
	w := world(t)
	poll = dshtest.From(func(r *dshtest.Request) dshtest.Reply {
		switch last := r.LastResult(); {
		case strings.Contains(last, "completed"):
			return dshtest.Say("done")
		case strings.Contains(last, "first"):
			_ = os.WriteFile(w.Path("go"), nil, 0o600)
			w.Model.Script(poll)
			return awaitJob("bash-1")
		}
		w.Model.Script(poll)
		return dshtest.Call("job_output", dshtest.Args{"job_id": "bash-1", "wait": true, "timeout_ms": 100 + len(r.Messages)})
	})
	results := w.Task(background("echo first; "+until("go")+"echo second; exit 2"), poll).Results()
	dshtest.Contains(t, results[len(results)-2], "first\n[status: running]")
	if got, want := results[len(results)-1], "second\n[exit code: 2]\n[status: completed, exit code: 2]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestServerIsNeitherTimedOutNorAwaited(t *testing.T) {
	w := world(t)
	w.Configure("bash-sandbox", dshtest.Args{"timeoutMs": 1})
	results := w.Task(
		background("sleep 600"), background("sleep 600"),
		dshtest.Call("job_output", dshtest.Args{"job_id": "bash-1", "wait": true, "timeout_ms": 200}),
		dshtest.Call("job_kill", dshtest.Args{"job_id": "bash-1"}), awaitJob("bash-1"),
	).Results()
	dshtest.Contains(t, results[2], "[status: running]")
	dshtest.Contains(t, results[4], "[status: killed")
}

func TestBackgroundCallIsConfinedAndAsksFirst(t *testing.T) {
	w := world(t)
	results := w.Task(
		dshtest.Call("bash", dshtest.Args{
			"command": "touch " + w.Root + "/out", "run_in_background": true, "sandbox_permissions": "danger-full-access", "justification": "why",
		}),
		dshtest.Call("bash", dshtest.Args{"run_in_background": true}),
		dshtest.Call("bash", dshtest.Args{"command": "true", "run_in_background": "yes"}),
		background("touch "+w.Root+"/out"), awaitJob("bash-1"),
	).Results()
	dshtest.Contains(t, results[0], "Error", "denied")
	dshtest.Contains(t, results[1], "Error", "command")
	dshtest.Contains(t, results[2], "Error", "true or false")
	dshtest.Contains(t, results[4], "file access denied under workspace-write")
	if w.Exists(w.Root + "/out") {
		t.Error("a background command wrote outside the workspace")
	}
}

func TestLimitRefusesBeforeRunning(t *testing.T) {
	w := world(t)
	w.Configure("jobs", dshtest.Args{"maxConcurrentJobsPerOwner": 1})
	dshtest.Contains(t, w.Task(background("sleep 600"), background("touch ran")).Results()[1], "Error", "limit")
	if w.Exists("ran") {
		t.Error("the refused command ran")
	}
}

func TestParameterIsOfferedOnlyWithTheJobTools(t *testing.T) {
	w := world(t)
	dshtest.Contains(t, string(w.Task().Last().Body), "run_in_background")
	w.Disable("tool-jobs")
	run := w.Task(background("touch ran"))
	if _, ok := run.Last().Tool("bash").Parameters["properties"].(map[string]any)["run_in_background"]; ok || w.Exists("ran") {
		t.Error("a job could start that nobody can read")
	}
	dshtest.Contains(t, run.Results()[0], "not available")
}
