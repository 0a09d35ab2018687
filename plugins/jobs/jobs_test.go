//go:build linux

package jobs_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func world(t *testing.T) *dshtest.World {
	t.Parallel()
	return dshtest.New(t)
}

func awaitJob(id string) dshtest.Reply {
	return dshtest.Call("job_output", dshtest.Args{"job_id": id, "wait": true})
}

func TestWakesAreBounded(t *testing.T) {
	w := world(t)
	w.Binary = dshtest.Build(t, "./testdata/custom")
	w.Insert("probe", "probe")
	start := dshtest.Call("after_idle", nil)
	run := w.Task(start, dshtest.Say("1"), start, dshtest.Say("2"), start, dshtest.Say("3"), start, dshtest.Say("4"))
	if n := len(run.Requests()); n != 8 {
		t.Errorf("%d requests, want those of one turn and three wakes", n)
	}
	dshtest.Contains(t, run.Last().Text("user"), "idle-1 has ended", "idle-3 has ended")
}

func TestAnyToolCanRunInTheBackground(t *testing.T) {
	w := world(t)
	w.Binary = dshtest.Build(t, "./testdata/custom")
	w.Insert("probe", "probe")
	echo := func(text string) dshtest.Reply {
		return dshtest.Call("echo", dshtest.Args{"text": text, "run_in_background": true})
	}
	run := w.Task(echo("hello"), dshtest.Call("peek", dshtest.Args{"id": "echo-1"}), awaitJob("echo-1"), echo("secret"), awaitJob("echo-2"), echo("forbidden"))
	results := run.Results()
	dshtest.Contains(t, results[1], "live hello")
	dshtest.Contains(t, run.Requests()[2].Text("user"), "Background job echo-1 has ended")
	dshtest.Contains(t, results[2], "final hello", "[status: completed]")
	dshtest.Contains(t, results[4], "withheld", "[status: failed]")
	dshtest.Lacks(t, results[4], "secret")
	dshtest.Contains(t, results[5], "Error: not that")
}

func TestJobsCommand(t *testing.T) {
	w := world(t)
	w.Prompt = "/jobs"
	dshtest.Contains(t, w.Task().Stdout(), "no background jobs")
}
