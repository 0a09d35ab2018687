package usage

import (
	"strings"
	"testing"
	"time"

	"github.com/dsh/dsh/dshtest"
)

func TestDeepSeekIsHalfPriceOffPeak(t *testing.T) {
	t.Parallel()
	for when, want := range map[string]float64{
		"2026-09-14T01:00:00Z": 0.3, "2026-09-14T04:00:00Z": 0.15, "2026-09-14T17:59:00+08:00": 0.3, "2026-09-13T02:00:00Z": 0.15,
	} {
		at, _ := time.Parse(time.RFC3339, when)
		if got := deepSeekPrice("deepseek-official", "deepseek-flash", at).Input; got != want {
			t.Errorf("%s: got %v", when, got)
		}
	}
}

func TestCostFollowsTheUsersTable(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.With("--model", "own").Task(dshtest.Stream(dshtest.Text("ok"),
		dshtest.FinishWith("stop", dshtest.Args{"prompt_tokens": 400_000, "prompt_cache_hit_tokens": 300_000, "completion_tokens": 10_000})))
	dshtest.Contains(t, w.Run("run", "-c", "/usage").Stdout(), "400.0k in (75% cached), 10.0k out, cost unknown", "deepseek-official/own;", "410.0k of 1.00M (41%)")

	w.WriteHome("settings.yaml", "usage:\n  prices:\n    own: {input: 10, output: 50, cacheRead: 1}\n")
	dshtest.Contains(t, w.Run("run", "-c", "/cost").Stdout(), "cost $1.80")
	id := strings.Fields(strings.Split(w.Run("sessions", "list").Stdout(), "\n")[1])[0]
	dshtest.Contains(t, w.Run("sessions", "show", id).Stdout(), "cost $1.80")
	fork := strings.TrimSpace(w.Run("sessions", "fork", id).Stdout())
	dshtest.Contains(t, w.Run("sessions", "show", fork).Stdout(), "0 requests")

	w.WriteHome("settings.yaml", "usage:\n  prices:\n    own: {input: 10}\n")
	dshtest.Contains(t, w.Run("run", "-c", "/cost").Stderr(), "settings.yaml:3", "needs input and output")
}
