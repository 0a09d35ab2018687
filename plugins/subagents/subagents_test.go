package subagents_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

type args = dshtest.Args

var (
	call  = dshtest.Call
	say   = dshtest.Say
	asked = dshtest.Asked
)

func foreground(prompt string) dshtest.Reply {
	return call("subagent", args{"description": "work", "prompt": prompt, "run_in_background": false})
}

func background(prompt string) dshtest.Reply {
	return call("subagent", args{"description": "work", "prompt": prompt})
}

// opening plays reply and opens the gate.
func opening(gate *dshtest.Gate, reply dshtest.Reply) dshtest.Reply {
	return dshtest.From(func(*dshtest.Request) dshtest.Reply { gate.Open(); return reply })
}

// toChild calls a tool with the id of the first child that was started.
func toChild(name, key string, rest args) dshtest.Reply {
	return dshtest.From(func(r *dshtest.Request) dshtest.Reply {
		rest[key] = regexp.MustCompile(`Started subagent ([\w-]+)`).FindStringSubmatch(r.Text("tool"))[1]
		return call(name, rest)
	})
}

func lastAsked(w *dshtest.World, text string) *dshtest.Request {
	for _, r := range slices.Backward(w.Model.Requests()) {
		if asked(text)(r) {
			return r
		}
	}
	return &dshtest.Request{}
}

func TestFreshChildHasTheParentsModelAndNoHistory(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	run := w.With("--model", "deepseek-v4-pro").Task(foreground("CHILD"), say("ANSWER"))
	child := run.Requests()[1]
	dshtest.Lacks(t, child.Text(), dshtest.Prompt)
	if child.Model != "deepseek-v4-pro" || run.Results()[0] != "ANSWER" {
		t.Errorf("model %s, results %q", child.Model, run.Results())
	}
}

func TestFailedChildIsAnErrorResult(t *testing.T) {
	t.Parallel()
	run := dshtest.New(t).Task(foreground("CHILD"), dshtest.Status(401, "bad key"))
	dshtest.Contains(t, run.Results()[0], "Error: the subagent did not finish", "bad key")
}

func TestForkSharesItsParentsPrefix(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"one-shot", "continuable"} {
		w := dshtest.New(t)
		w.Configure("tool-subagent-fork", args{"provider": "fork", "toolName": "subagent_fork", "backgroundMode": mode})
		first := w.Task(say("REMEMBERED")).Last()
		w.Prompt = "SECOND"
		w.Model.When(asked("FORKED"), say("ANSWER"))
		run := w.With("--continue").Task(call("subagent_fork", args{"description": "d", "prompt": "FORKED", "run_in_background": true}))
		child := lastAsked(w, "FORKED")
		if fmt.Sprint(child.Tools) != fmt.Sprint(first.Tools) {
			t.Errorf("%s: the fork has %v, its parent %v", mode, child.ToolNames(), first.ToolNames())
		}
		for i, message := range first.Messages {
			if string(message.Raw) != string(child.Messages[i].Raw) {
				t.Errorf("%s: message %d is %s, not %s", mode, i, child.Messages[i].Raw, message.Raw)
			}
		}
		dshtest.Contains(t, child.Text(), "REMEMBERED")
		dshtest.Lacks(t, child.Text(), "SECOND")
		dshtest.Contains(t, run.Last().Text("user"), "ubagent")
	}
}

func TestBackgroundChildReportsAndContinuesAfterARestart(t *testing.T) {
	t.Parallel()
	w, gate := dshtest.New(t), dshtest.NewGate()
	w.Model.When(asked("CHILD"), gate.Then(call("report", args{"output": "HALFWAY"})), say("FIRST-ANSWER"), say("SECOND-ANSWER"))
	run := w.StartTask(background("CHILD"), opening(gate, say("waiting"))).Wait()
	dshtest.Contains(t, run.Last().Text("user"), "HALFWAY", "FIRST-ANSWER")

	run = w.With("--continue").Task(call("list_agents", args{}),
		call("send_message", args{"subagent_id": "session-unknown", "message": "x"}),
		toChild("send_message", "subagent_id", args{"message": "MORE"}))
	dshtest.Contains(t, run.Results()[1], "[ready] work")
	dshtest.Contains(t, run.Results()[2], "not one of your")
	dshtest.Contains(t, lastAsked(w, "CHILD").Text(), "FIRST-ANSWER", "MORE")
	dshtest.Contains(t, run.Last().Text("user"), "SECOND-ANSWER")
}

func TestInterruptStopsAChild(t *testing.T) {
	t.Parallel()
	w, working := dshtest.New(t), dshtest.NewGate()
	w.Model.When(asked("CHILD"), opening(working, dshtest.Hang()))
	run := w.Task(background("CHILD"), working.Then(call("list_agents", args{})), toChild("interrupt_agent", "agent_id", args{}))
	dshtest.Contains(t, run.Results()[1], "[running]")
	dshtest.Contains(t, run.Last().Text("user"), "has stopped (aborted)")
}

func TestCancellingAChildStopsItsChildren(t *testing.T) {
	t.Parallel()
	w, started, working, hungUp := dshtest.New(t), dshtest.NewGate(), dshtest.NewGate(), dshtest.NewGate()
	w.Model.When(asked("INNER"), func(x *dshtest.Exchange) { started.Open(); <-x.Gone; hungUp.Open() })
	w.Model.When(asked("OUTER"), background("INNER"), started.Then(opening(working, dshtest.Hang())))
	run := w.Task(background("OUTER"), working.Then(toChild("interrupt_agent", "agent_id", args{})),
		hungUp.Then(call("list_agents", args{"scope": "descendants"})))
	dshtest.Contains(t, run.Results()[2], "\n  session-")
}

func TestCancellingAnIdleParentStopsItsChildren(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w, started := dshtest.New(t), dshtest.NewGate()
	w.Plugin("user", `export function apply(ctx) {
  ctx.on('agent/status', ({ agent, status }) => {
    if (status === 'idle' && !agent.session.header.parentSession) setImmediate(() => agent.cancel({ kind: 'user' }, { keepInbox: true }))
  })
}`)
	w.Model.When(asked("CHILD"), opening(started, dshtest.Hang()))
	// The run waits for the child, which never answers.
	if run := w.Task(background("CHILD"), started.Then(say("waiting"))); len(run.Requests()) != 3 {
		t.Errorf("the parent was woken: %s", run)
	}
}

func TestSignalEndsARunThatWaitsForChildren(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Model.When(asked("CHILD"), dshtest.Hang())
	run := w.StartTask(background("CHILD"), say("waiting"))
	run.WaitRequests(3)
	run.Signal(os.Interrupt)
	if code := run.ExitCode(); code != 130 || strings.Contains(run.Stderr(), "still running") {
		t.Error(code, run)
	}
}

func TestDepthLimit(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Task(foreground("ONE"), foreground("TWO"), foreground("THREE"), foreground("FOUR"))
	dshtest.Contains(t, lastAsked(w, "THREE").LastResult(), "depth limit of 3")
}

func TestPersonaAndToolFilter(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Configure("tool-subagent", args{"provider": "spawn", "persona": "PIRATE", "toolFilter": args{"allow": []string{"read"}}})
	child := w.Task(foreground("CHILD")).Requests()[1]
	dshtest.Contains(t, child.System(), "PIRATE")
	if names := child.ToolNames(); !slices.Equal(names, []string{"read"}) {
		t.Error(names)
	}
}

func TestParentsLimitsBindItsDescendants(t *testing.T) {
	t.Parallel()
	binary := dshtest.Build(t, "./testdata/strict")
	write := call("write", args{"file_path": "forbidden.txt", "content": "x"})
	refusals := map[string]string{"guard": "the guard", "listener": "the listener", "restriction": "Error", "mode": "read-only", "sandbox": "read-only", "nothing": ""}
	for how, refusal := range refusals {
		for _, when := range []string{"before", "after"} {
			t.Run(how+" "+when, func(t *testing.T) {
				t.Parallel()
				w, started, tightened := dshtest.New(t), dshtest.NewGate(), dshtest.NewGate()
				w.Binary = binary
				w.Insert("strict", "strict")
				w.Model.When(asked("OUTER"), foreground("INNER"))
				w.Model.When(asked("INNER"), opening(started, tightened.Then(write)))
				tighten, done := call("tighten", args{"how": how}), opening(tightened, say("waiting"))
				if when == "before" {
					w.Task(tighten, background("OUTER"), done)
				} else {
					w.Task(background("OUTER"), started.Then(tighten), done)
				}
				result := lastAsked(w, "INNER").LastResult()
				dshtest.Contains(t, result, refusal)
				if w.Exists("forbidden.txt") != (how == "nothing") {
					t.Error(result)
				}
			})
		}
	}
}

func TestTwoHundredChildrenAtOnce(t *testing.T) {
	t.Parallel()
	w, all := dshtest.New(t), dshtest.NewGate()
	calls, answers := make([]dshtest.ToolCall, 200), make([]dshtest.Reply, 200)
	for i := range calls {
		calls[i] = dshtest.ToolCall{Name: "subagent", Args: args{"description": "d", "prompt": fmt.Sprint("CHILD ", i)}}
		answers[i] = all.Then(say("ANSWER"))
	}
	w.Model.When(asked("CHILD"), answers...)
	run := w.StartTask(dshtest.Calls(calls...))
	run.WaitRequests(202)
	all.Open()
	if code := run.ExitCode(); code != 0 {
		t.Fatal(run)
	}
	if n := strings.Count(run.Last().Text("user"), "ANSWER"); n != 200 {
		t.Errorf("the parent heard %d answers", n)
	}
}

func TestPlanModeBindsAChild(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Prompt = "/plan Do the task."
	w.Model.When(asked("CHILD"), call("write", args{"file_path": "a.txt", "content": "x"}), dshtest.Bash("touch b.txt"))
	w.Task(foreground("CHILD"))
	if results := lastAsked(w, "CHILD").Results(); len(results) != 2 || w.Exists("a.txt") || w.Exists("b.txt") {
		t.Error(results)
	}
}

func TestChildStaysWithinAParentResumedWithLess(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Model.When(asked("MORE"), call("write", args{"file_path": "a.txt", "content": "x"}))
	w.Model.When(asked("CHILD"), say("ANSWER"))
	w.With("--permission", "danger-full-access").StartTask(background("CHILD")).Wait()
	w.With("--continue", "--permission", "read-only").Task(toChild("send_message", "subagent_id", args{"message": "MORE"}))
	dshtest.Contains(t, lastAsked(w, "MORE").LastResult(), "read-only")
}
