package budget_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestLimitsStopCleanly(t *testing.T) {
	t.Parallel()
	const prices = "usage: {prices: {deepseek-official/*: {input: 10000, output: 0}}}\n" // ten cents a step
	for name, c := range map[string]struct {
		settings string
		flags    []string
		requests int
		want     string
	}{
		"steps":          {"budget: {maxSteps: 2}", nil, 2, "MAX_STEPS: stopped after 2 steps"},
		"tokens":         {"", []string{"--max-tokens", "20"}, 2, "MAX_TOTAL_TOKENS: stopped after 30 tokens"},
		"cost":           {prices, []string{"--max-cost", "0.25"}, 3, "MAX_COST: stopped after spending $0.3000"},
		"the lowest one": {"budget: {maxSteps: 1}", []string{"--max-steps", "3"}, 1, "settings.yaml"},
		"no price":       {"", []string{"--max-cost", "5", "--model", "own"}, 0, "no price is known for deepseek-official/own"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := dshtest.New(t)
			w.WriteHome("settings.yaml", c.settings)
			run := w.With(c.flags...).Attempt(dshtest.Bash("echo 1"), dshtest.Bash("echo 2"), dshtest.Bash("echo 3"), dshtest.Bash("echo 4"))
			dshtest.Contains(t, run.Stderr(), c.want)
			if run.ExitCode() != 1 || len(run.Requests()) != c.requests {
				t.Fatalf("%d requests: %s", len(run.Requests()), run)
			}
			w.Prompt = "Go on."
			next := w.With("--continue").Task(dshtest.Say("done"))
			dshtest.Contains(t, next.Last().Text("user"), dshtest.Prompt)
			if len(next.Results()) != c.requests {
				t.Errorf("got %d results", len(next.Results()))
			}
		})
	}
}

func TestUnreportedUsageIsNoFreePass(t *testing.T) {
	t.Parallel()
	silent := dshtest.Stream(dshtest.Calling(dshtest.ToolCall{Name: "bash", Args: dshtest.Args{"command": "true"}}), dshtest.FinishWith("tool_calls", nil))
	dshtest.Contains(t, dshtest.New(t).With("--max-tokens", "1000").Attempt(silent).Stderr(), "reports no usage")
}

func TestBadLimitsAreRefused(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	for _, amount := range []string{"0", "-1", "NaN", "Inf"} {
		dshtest.Contains(t, w.With("--max-cost", amount).Attempt().Stderr(), "above 0")
	}
	w.Disable("session-usage")
	dshtest.Contains(t, w.With("--max-cost", "1").Attempt().Stderr(), "needs the row session-usage")
}

func TestASubagentSpendsItsParentsBudget(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Model.When(dshtest.Asked("count up"), dshtest.Bash("echo 1"), dshtest.Bash("echo 2"), dshtest.Bash("echo 3"), dshtest.Bash("echo 4"))
	run := w.With("--max-steps", "3").Attempt(dshtest.Call("subagent", dshtest.Args{"description": "count", "prompt": "count up", "run_in_background": false}))
	dshtest.Contains(t, run.Stderr(), "MAX_STEPS: stopped after 3 steps")
	dshtest.Contains(t, w.Run("run", "-c", "/usage").Stdout(), "Session: 3 requests", "subagent: 2 requests")
}

func TestEachTurnStartsAfresh(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "budget: {maxSteps: 2}")
	w.Task(dshtest.Bash("echo 1"), dshtest.Say("done"))
	w.With("-c").Task(dshtest.Bash("echo 2"), dshtest.Say("done"))
}
