package retry_test

import (
	"os"
	"runtime"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func world(t *testing.T, policy string) *dshtest.World {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "llm-deepseek: {retryPolicy: {backoff: {initialDelayMs: 1, maxDelayMs: 4, jitterRatio: 0}, "+policy+"}}")
	return w.With("--json")
}

func TestRetriesAreLoggedAndCountedForEachStep(t *testing.T) {
	w := world(t, "maxRetries: 3")
	busy := dshtest.Status(503, "busy")
	unfinished := dshtest.Calling(dshtest.ToolCall{Name: "write", Args: dshtest.Args{"file_path": "ran", "content": ""}})
	run := w.Task(busy, unfinished, dshtest.Status(429, "slow", "Retry-After", "0.05"), dshtest.Call("glob", dshtest.Args{"pattern": "*"}), busy)

	retries := run.Events("llm/retry")
	if len(retries) != 4 || len(run.Events("llm/retry-started")) != 4 || w.Exists("ran") {
		t.Fatal(run)
	}
	for i, want := range [][2]float64{{1, 1}, {2, 2}, {3, 50}, {1, 1}} {
		data := retries[i].Data
		if sameChain := data["retryId"] == retries[0].Data["retryId"]; data["retry"] != want[0] || data["delayMs"] != want[1] || sameChain != (i < 3) {
			t.Errorf("retry %d: %s", i, retries[i].Line)
		}
	}
}

func TestGivesUp(t *testing.T) {
	busy := dshtest.Status(503, "busy")
	for name, test := range map[string]struct {
		policy, says string
		replies      []dshtest.Reply
	}{
		"after the last retry":    {"maxRetries: 2", "busy", []dshtest.Reply{busy, busy, busy}},
		"on a bad request":        {"", "no such field", []dshtest.Reply{dshtest.Status(400, "no such field")}},
		"on billing, even always": {"mode: always", "Insufficient Balance", []dshtest.Reply{dshtest.Status(400, "odd"), dshtest.Status(402, "Insufficient Balance")}},
		"on too long a wait":      {"", "a wait of 1h0m0s", []dshtest.Reply{dshtest.Status(429, "slow", "Retry-After", "3600")}},
	} {
		t.Run(name, func(t *testing.T) {
			run := world(t, test.policy).Attempt(test.replies...)
			if run.ExitCode() != 1 || len(run.Requests()) != len(test.replies) {
				t.Fatal(run)
			}
			dshtest.Contains(t, run.Stderr(), test.says)
		})
	}
}

func TestInterruptEndsTheWait(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	run := world(t, "").StartTask(dshtest.Status(429, "slow", "Retry-After", "250"))
	run.WaitFor("the retry", func() bool { return len(run.Events("llm/retry")) == 1 })
	run.Signal(os.Interrupt)
	if run.ExitCode() != 130 || len(run.Events("llm/retry-started")) > 0 || len(run.Events("turn/end")) != 1 {
		t.Fatal(run)
	}
}
