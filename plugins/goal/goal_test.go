package goal_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// update acts on the goal as the newest round names it.
func update(action string) dshtest.Reply {
	return dshtest.From(func(r *dshtest.Request) dshtest.Reply {
		rounds := regexp.MustCompile(`goal_id="(.+?)" revision="(\d+)"`).FindAllStringSubmatch(r.Text("user"), -1)
		if len(rounds) == 0 {
			return dshtest.Status(400, "no round")
		}
		last := rounds[len(rounds)-1]
		return dshtest.Call("update_goal", fmt.Sprintf(`{"goal_id":%q,"revision":%s,"action":%q,"blocked_reason":"stuck"}`, last[1], last[2], action))
	})
}

func TestRoundsGoOnUntilTheGoalEnds(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Prompt = "/goal make it green"
	run := w.Task(update("blocked"), update("pause"), dshtest.Say("some"), update("complete"), dshtest.Say("ALL DONE"))
	for i, want := range []string{"from round 3", "the user spoke", `"phase":"complete"`} {
		dshtest.Contains(t, run.Results()[i], want)
	}
	dshtest.Contains(t, run.Last().Text(), "make it green", `round="2 of 256"`)
	dshtest.Contains(t, run.Stdout(), "ALL DONE")
}

func TestTheLimitOfRoundsBlocks(t *testing.T) {
	t.Parallel()
	run := dshtest.New(t).With("--json").Task(dshtest.Call("create_goal", dshtest.Args{"objective": "o", "max_goal_rounds": 2}))
	changes := run.Events("goal/change")
	dshtest.Contains(t, changes[len(changes)-1].Line, "round-limit", `"roundsStarted":2`)
	if n := len(run.Events("turn/start")); n != 3 {
		t.Errorf("there were %d turns, want the user's and two rounds", n)
	}
}

func TestAGoalOutlastsAFailureAndARestart(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Prompt = "/goal o"
	if run := w.Attempt(dshtest.Say("one"), dshtest.Status(401, "no")); run.ExitCode() != 1 || len(run.Requests()) != 2 {
		t.Fatalf("a failed round did not stop the run: %s", run)
	}
	w.Flags, w.Prompt = []string{"--continue"}, "/goal"
	dshtest.Contains(t, w.Task().Stdout(), "2 of 256", "/goal resume")
	w.Prompt = "/goal resume"
	dshtest.Contains(t, w.Task(update("blocked")).Last().Text(), `round="3 of 256"`, `"phase":"blocked"`)
	w.Prompt = "/goal clear"
	dshtest.Contains(t, w.Task().Stdout(), "no goal")
}
