package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func write(file string) dshtest.Reply {
	return dshtest.Call("write", dshtest.Args{"file_path": file, "content": "x"})
}

func exit(plan string) dshtest.Reply {
	return dshtest.Call("exit_plan_mode", dshtest.Args{"plan": plan})
}

func TestNothingIsWrittenWithNobodyToReview(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	before := w.With("--permission", "danger-full-access").Task().Last()
	w.Flags, w.Prompt = []string{"--continue"}, "/plan add a file"
	run := w.Task(write("a"), dshtest.Bash("touch b; echo RAN"), exit("# Plan"), dshtest.Say("THE PLAN"))
	dshtest.Contains(t, strings.Join(run.Results(), "\n"), "read-only", "RAN", "final answer")
	dshtest.Contains(t, run.Stdout(), "THE PLAN")
	if after := run.Last(); !strings.HasPrefix(after.Text(), before.Text()) || !slices.Equal(before.ToolNames(), after.ToolNames()) {
		t.Error("plan mode changed the start of the request")
	}

	w.Prompt = "Go on."
	w.Task(dshtest.Call("bash", dshtest.Args{
		"command": "touch c", "description": "d", "sandbox_permissions": "danger-full-access", "justification": "please",
	}))
	if w.Exists("a") || w.Exists("b") || w.Exists("c") {
		t.Error("a file was written in plan mode")
	}

	w.Prompt = "/plan off"
	w.Task()
	w.Prompt = "Go on."
	dshtest.Contains(t, w.Task(write("d")).Last().Text(), "Plan mode is off")
	if !w.Exists("d") {
		t.Error("/plan off did not let the agent write")
	}
}

func TestASubmittedPlanIsPrintedOnce(t *testing.T) {
	t.Parallel()
	const plan = "# Cache\n1. Add it."
	for answer, want := range map[string]string{"Submitted.": plan + "\n\nSubmitted.\n", plan: plan + "\n"} {
		w := dshtest.New(t)
		w.Prompt = "/plan add a cache"
		if got := w.Task(exit(plan), dshtest.Say(answer)).Stdout(); got != want {
			t.Errorf("printed %q, want %q", got, want)
		}
	}
}

func TestApprovalEndsPlanMode(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Binary, w.Prompt = dshtest.Build(t, "./testdata/reviewer"), "/plan ship it"
	deploy := dshtest.Call("deploy", dshtest.Args{})
	results := w.Task(deploy, exit("# Poor"), write("early"), exit("# A good one"), write("late"), deploy, exit("# Again")).Results()
	for i, want := range []string{"plan mode is on", "do better", "read-only", "approved", "late", "DEPLOYED", "nothing to approve"} {
		dshtest.Contains(t, results[i], want)
	}
	if w.Exists("early") || !w.Exists("late") {
		t.Error("writing did not begin with the approval")
	}
}

func TestSubagentsAreBound(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Prompt = "/plan look around"
	delegate := dshtest.Call("subagent", dshtest.Args{"description": "d", "prompt": "CHILD", "run_in_background": false})
	run := w.Task(delegate, write("a"), dshtest.Bash("touch b"), dshtest.Say("tried"), dshtest.Say("plan"))
	dshtest.Contains(t, run.Requests()[3].Text(), "CHILD", "Plan mode is on", "denied under read-only")
	if w.Exists("a") || w.Exists("b") {
		t.Error("a subagent wrote in plan mode")
	}
}
