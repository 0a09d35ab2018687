package e2e

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dsh/dsh/dshtest"
)

// probed is a world whose binary has the named test plugins as rows.
func probed(t *testing.T, probes ...string) *dshtest.World {
	t.Parallel()
	w := dshtest.New(t)
	w.Binary = dshtest.Build(t, "./testdata/probes")
	for _, probe := range probes {
		w.Insert("probe-"+probe, "probe:"+probe)
	}
	return w
}

func act(what string) dshtest.Reply { return dshtest.Call("act", dshtest.Args{"do": what}) }

func acts(tool string, whats ...string) dshtest.Reply {
	var calls []dshtest.ToolCall
	for _, what := range whats {
		calls = append(calls, dshtest.ToolCall{Name: tool, Args: dshtest.Args{"do": what}})
	}
	return dshtest.Calls(calls...)
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

func ending(run *dshtest.Process) map[string]any {
	ends := run.Events("turn/end")
	return ends[len(ends)-1].Data["reason"].(map[string]any)
}

func TestTheLoopCanBeSwapped(t *testing.T) {
	w := probed(t, "parrot-loop")
	w.Disable("agent-loop")
	run := w.Attempt()
	same(t, run.Stdout(), "You said: "+dshtest.Prompt+"\n")
	same(t, []int{run.ExitCode(), len(run.Requests())}, []int{0, 0})
}

func TestWithoutALoopTheRunSaysSo(t *testing.T) {
	w := probed(t)
	w.Disable("agent-loop")
	dshtest.Contains(t, w.Attempt().Stderr(), "agentLoop")
}

func TestEveryAgentEventFiresInOrder(t *testing.T) {
	w := probed(t, "events")
	heard := func(run *dshtest.Process) (names []string) {
		for line := range strings.Lines(run.Stderr()) {
			if name, ok := strings.CutPrefix(strings.TrimSpace(line), "heard agent/"); ok {
				names = append(names, name)
			}
		}
		return names
	}
	start := "created session-start inbox/inserted status inbox/claimed pre-step request "
	same(t, heard(w.Task()), strings.Fields(start+"turn-stopping status disposed"))
	same(t, heard(w.Attempt(dshtest.Status(401, "bad key"))), strings.Fields(start+"request-error error status disposed"))
}

func TestSteeringJoinsTheNextStepAndFollowupsGetTurns(t *testing.T) {
	run := probed(t, "tools").With("--json").Task(acts("act", "followup", "steer", "defer"), dshtest.Say("1"), dshtest.Say("2"), dshtest.Say("3"))
	requests := run.Requests()
	dshtest.Contains(t, requests[1].Text("user"), "STEERED", "DEFERRED")
	dshtest.Lacks(t, requests[1].Text("user"), "SECOND")
	dshtest.Contains(t, requests[2].Text("user"), "SECOND")
	dshtest.Lacks(t, requests[2].Text("user"), "THIRD")
	same(t, []int{len(requests), len(run.Events("turn/end"))}, []int{4, 3})
}

func TestAToolMayConcludeTheTurn(t *testing.T) {
	same(t, len(probed(t, "tools").Task(act("conclude")).Requests()), 1)
}

func TestCancelAnswersEveryCallAndEmptiesTheInbox(t *testing.T) {
	w := probed(t, "tools")
	run := w.With("--json").Attempt(acts("act", "followup", "cancel", "never"))
	same(t, ending(run), map[string]any{"kind": "aborted", "reason": map[string]any{"kind": "hook", "reason": "enough"}})
	same(t, run.ExitCode(), 1)
	resumed := w.With("--continue").Task()
	dshtest.Contains(t, resumed.Results()[2], "cancelled before it started")
	dshtest.Lacks(t, resumed.Last().Text(), "SECOND")
}

func TestSteeringThatWasJustClaimedSharesTheInboxsFate(t *testing.T) {
	w := probed(t, "tools", "interrupt")
	for _, keep := range []bool{true, false} {
		w.Env["PROBE_KEEP"] = strconv.FormatBool(keep)
		same(t, w.Attempt(act("steer")).ExitCode(), 1)
		same(t, strings.Contains(w.With("--continue").Task().Last().Text("user"), "STEERED"), keep)
	}
}

func TestAnInterruptKeepsThePartialAnswer(t *testing.T) {
	w := probed(t)
	run := w.With("--json").StartTask(dshtest.Stream(dshtest.Text("half an"), dshtest.Hang()))
	run.WaitOutput("half an")
	run.Signal(os.Interrupt)
	same(t, run.ExitCode(), 130)
	same(t, ending(run)["kind"], any("aborted"))
	dshtest.Contains(t, w.With("--continue").Task().Last().Text("assistant"), "half an")
}

func TestARequestThatDiffersFromTheLogIsRefused(t *testing.T) {
	run := probed(t, "tamper").Attempt()
	same(t, []int{run.ExitCode(), len(run.Requests())}, []int{1, 0})
}

func TestUnchangedFactsAreSentOnceAcrossRuns(t *testing.T) {
	w := probed(t, "tools")
	w.Task(act("one"), act("two"))
	text := w.With("--continue").Task().Last().Text("user")
	dshtest.Contains(t, text, w.Workspace)
	if n := strings.Count(text, "<runtime-context>"); n != strings.Count(text, "Date: ") || n > 2 || n == 2 && sameDates(text) {
		t.Fatalf("the facts were sent %d times", n)
	}
}

// sameDates tells a repeat from a run that crossed midnight.
func sameDates(text string) bool {
	parts := strings.Split(text, "Date: ")
	return parts[1][:10] == parts[2][:10]
}

func TestThePersonaTakesVariablesAndLeavesOtherBraces(t *testing.T) {
	w := probed(t)
	w.Configure("system-prompt", dshtest.Args{"persona": "I am {{model}}; style={{ color: 1 }}", "toolOrder": []string{"write", "<unlisted-tools>"}})
	request := w.Task().Last()
	dshtest.Contains(t, request.System(), "I am deepseek-flash; style={{ color: 1 }}")
	same(t, request.ToolNames()[0], "write")
	w.Configure("system-prompt", dshtest.Args{"persona": "{{nobody}}"})
	dshtest.Contains(t, w.Attempt().Stderr(), "deployment:persona", "{{nobody}}")
}
