package workflow_test

import (
	"os"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

type args = dshtest.Args

func script(text string) dshtest.Reply {
	return dshtest.Call("workflow", args{"script": text, "meta": args{"name": "n", "description": "d"}, "args": args{"items": []string{"GOOD", "BAD"}}})
}

func deliver(value args) dshtest.Reply { return dshtest.Call("structured_output", value) }

func TestPipelineWithStructuredOutput(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Model.When(dshtest.Asked("GOOD"), deliver(args{"n": "not a number"}), deliver(args{"n": 20}))
	w.Model.When(dshtest.Asked("BAD"), dshtest.Say("only words"))
	run := w.With("--json").Task(script(`phase("count")
		const schema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] }
		return pipeline(args.items, (item) => agent(item, { schema }), (counted, item, i) => item + (counted.n + i))`))
	dshtest.Contains(t, run.Results()[0], `["GOOD20",null]`, "without calling structured_output")
	started := run.Events("tool-workflow/agent-start")
	if len(started) != 2 || started[0].Data["phase"] != "count" || len(run.Events("tool-workflow/run-start", "tool-workflow/agent-end", "tool-workflow/run-end")) != 4 {
		t.Error(run)
	}
}

func TestBadScriptsCostOneResult(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"for (;;) {}":                                     "without waiting",
		"let a = ;":                                       "at: let a = ;",
		"throw new Error('mine')":                         "mine",
		"await parallel([1])":                             "takes functions",
		"await pipeline(Array(5000), (x) => x)":           "limit is 4096",
		"await parallel([() => agent('a', { x: 1 })])":    "agent() takes",
		"await agent('a', { schema: { type: 'array' } })": "must be \"object\"",
		"for (;;) await parallel([() => agent('a')])":     "more than 2 agents",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := dshtest.New(t)
			limits := args{"maxTotalAgents": 2}
			if want == "without waiting" {
				limits["syncTimeoutMs"] = 100
			}
			w.Configure("workflow-worker-thread", limits)
			dshtest.Contains(t, w.Task(script(text)).Results()[0], "Error: the workflow failed", want)
		})
	}
}

func TestSignalCancelsARun(t *testing.T) {
	t.Parallel()
	run := dshtest.New(t).With("--json").StartTask(script("await agent('a')"), dshtest.Hang())
	run.WaitRequests(2)
	run.Signal(os.Interrupt)
	if code := run.ExitCode(); code != 130 {
		t.Error(code, run)
	}
}

func TestRalphHandsOnOnlyTheReport(t *testing.T) {
	t.Parallel()
	run := dshtest.New(t).Task(dshtest.Call("ralph", args{"objective": "GOAL"}),
		deliver(args{"status": "continue", "summary": "FIRST"}), deliver(args{"status": "continue", "summary": "SECOND"}),
		deliver(args{"status": "complete", "summary": "THIRD"}),
		dshtest.Call("ralph", args{"objective": "GOAL", "maxRounds": 1}), deliver(args{"status": "continue", "summary": "s"}))
	dshtest.Contains(t, run.Requests()[3].Text(), "GOAL", "SECOND")
	dshtest.Lacks(t, run.Requests()[3].Text(), "FIRST", dshtest.Prompt)
	dshtest.Contains(t, run.Results()[0], `"status":"complete","roundsStarted":3`)
	dshtest.Contains(t, run.Results()[1], "budget-limited")
}
