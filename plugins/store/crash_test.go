package store

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/dshtest"
)

func TestAKillAtAnyMomentLosesNoReportedTurn(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	w := dshtest.New(t)
	w.Write("a.txt", "text\n")
	w.Task(dshtest.Say("answer 0."))
	w = w.With("--continue", "--json")
	// The moments of the kills are spread over the time that a run takes here.
	span := 20 * time.Millisecond
	reported := []string{"answer 0."}
	for round := 1; round <= 40; round++ {
		answer, read := fmt.Sprintf("answer %d.", round), dshtest.Call("read", dshtest.Args{"file_path": "a.txt"})
		w.Model.Script(read, dshtest.Call("write", dshtest.Args{"file_path": fmt.Sprint(round), "content": "x"}), read, dshtest.Say(answer))
		var output strings.Builder
		run := w.Command(w.Profile("headless", "task")...)
		run.Stdout, run.Stderr = &output, &output
		check(t, run.Start())
		killer := time.AfterFunc(time.Duration(random.Float64()*float64(span)), func() { _ = run.Process.Kill() })
		err := run.Wait()
		if killer.Stop() {
			if span = span * 3 / 4; err != nil {
				t.Fatalf("round %d could not resume: %v\n%s", round, err, &output)
			}
		} else {
			span = span * 9 / 8
		}
		if out := output.String(); strings.Contains(out, `"turn/end"`) && strings.Contains(out, answer) {
			reported = append(reported, answer)
		}
		if w.Exists(fmt.Sprint(round)) {
			reported = append(reported, fmt.Sprintf(`\"file_path\":\"%d\"`, round))
		}
	}
	w.Task(dshtest.Say("last"))
	f := newFiles(t, "zstd")
	f.Root = w.Home + "/sessions"
	id, err := f.Latest(t.Context(), w.Workspace)
	check(t, err)
	s := resume(t, f, id)
	defer s.Close()
	var seen strings.Builder
	open := 0
	for _, node := range s.Nodes() {
		seen.Write(node.Data)
		for _, block := range node.Message.Content {
			open += map[llm.BlockType]int{llm.ToolCallBlock: 1, llm.ToolResultBlock: -1}[block.Type]
		}
	}
	dshtest.Contains(t, seen.String(), reported...)
	if open != 0 {
		t.Errorf("%d calls have no result", open)
	}
}

func TestCommandsKnowWhereTheLogIs(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Configure("session-persistence-jsonl", dshtest.Args{"root": w.Root + "/logs", "compression": "none"})
	run := w.Task(dshtest.Bash(`grep -c '"type":"tool/call","seq"' "$DSH_SESSION_JSONL"`), dshtest.Say("ok"))
	if got := strings.TrimSpace(run.Results()[0]); got != "1" {
		t.Errorf("the running command found its call in the log %s times", got)
	}
}
