package compact_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/dsh/dsh/dshtest" //nolint:revive,staticcheck // the scripts read better
)

const refusal = "This model's maximum context length is 20000 tokens."

func world(t *testing.T, window int) *World {
	t.Parallel()
	w := New(t)
	w.WriteHome("settings.yaml", fmt.Sprintf("llm-deepseek: {defaultContextWindow: %d}\n", window))
	return w.With("--json")
}

// reads makes files of so many lines, each about 9 tokens as the model sees it.
func reads(w *World, files, lines int) (replies []Reply) {
	for i := range files {
		path := w.Write(fmt.Sprint(i, ".txt"), strings.Repeat(fmt.Sprintf("file %d 的内容\n", i), lines))
		replies = append(replies, Call("read", Args{"file_path": path}))
	}
	return replies
}

func TestPressurePrunesOldResultsBeforeAnySummary(t *testing.T) {
	w := world(t, 70_000)
	run := w.Task(reads(w, 6, 1900)...)
	Contains(t, run.Results()[0], "pruned to save room")
	Lacks(t, run.Last().LastResult(), "pruned to save room")
	if n := len(w.Model.SideRequests()); n != 0 {
		t.Errorf("%d summaries were asked for", n)
	}
}

func TestPressureSummarizesAndTheSessionResumes(t *testing.T) {
	w := world(t, 30_000)
	w.Write("AGENTS.md", "Always use tabs.")
	run := w.Task(reads(w, 18, 250)...)
	Contains(t, run.Last().Text("user"), "<compacted-summary>\n"+SideText, Prompt)
	for _, request := range run.Requests() {
		Contains(t, request.Text(), "Always use tabs.")
	}
	Contains(t, w.Model.SideRequests()[0].Text(), "file 0 的内容")
	Lacks(t, w.With("--continue").Task().Last().Text(), "file 0 的内容")
}

func TestReportedUsageCorrectsTheEstimate(t *testing.T) {
	w := world(t, 1_000_000)
	w.Task(Stream(Text(strings.Repeat("long ", 2000)), FinishWith("stop", Args{"prompt_tokens": 900_000, "completion_tokens": 5})))
	w.Configure("compaction-basic", Args{"retainTokens": 0})
	Contains(t, w.With("--continue").Task().Last().Text(), "<compacted-summary>")
}

func TestAFailedSummaryStopsNothing(t *testing.T) {
	w := world(t, 30_000)
	w.Model.ScriptSide(Status(401, "no"), Status(401, "no"), Status(401, "no"), Status(401, "no"))
	run := w.Task(reads(w, 16, 250)...)
	Contains(t, run.Stderr(), "could not be summarized")
	Contains(t, run.Events("compaction/end")[0].Line, `"error"`)
}

func TestOverflowLearnsTheRealWindow(t *testing.T) {
	w := world(t, 1_000_000)
	w.Prompt = "START " + strings.Repeat("长", 30_000) + " END"
	last := w.Task(Status(400, refusal), Say("done")).Last()
	Contains(t, last.Text("user"), "START", "END", SideText)
	if len(last.Text("user")) > 30_000 || last.Fields["max_tokens"] != 5000.0 || len(w.Model.SideRequests()) < 2 {
		t.Errorf("%d bytes with max_tokens %v after %d summaries", len(last.Text("user")), last.Fields["max_tokens"], len(w.Model.SideRequests()))
	}
}

func TestTheRetryAfterAnOverflowHasInstructionsAndSkills(t *testing.T) {
	w := world(t, 1_000_000)
	w.Write("AGENTS.md", "Always use tabs.")
	w.Write(".claude/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Ships it.\n---\nBody")
	run := w.Task(append(reads(w, 10, 250), Status(400, refusal), Bash("true"))...)
	for _, request := range run.Requests()[11:] {
		if text := request.Text(); strings.Count(text, "Always use tabs.") != 1 || strings.Count(text, "Ships it.") != 1 {
			t.Errorf("want the instructions and the catalogue once each in:\n%s", text)
		}
		Contains(t, request.Text(), "<compacted-summary>")
	}
	w.Prompt = strings.Repeat("长", 30_000)
	Lacks(t, w.With("--preset", "minimal").Task(Status(400, refusal), Say("done")).Last().Text(), "Always use tabs.")
}

func TestOverflowWithoutASummaryGoesOnWithAnExcerpt(t *testing.T) {
	w := world(t, 1_000_000)
	w.Model.ScriptSide(Status(401, "no"))
	last := w.Task(append(reads(w, 10, 250), Status(400, refusal), Say("done"))...).Last()
	Contains(t, last.Text("user"), "This is an excerpt", Prompt)
}

func TestEndlessOverflowEndsTheTurn(t *testing.T) {
	w := world(t, 1_000_000)
	script := reads(w, 4, 1500)
	for range 20 {
		script = append(script, Status(400, refusal))
	}
	Contains(t, w.Attempt(script...).Stderr(), "CONTEXT_WINDOW_EXCEEDED")
}

func TestTheCommand(t *testing.T) {
	w := world(t, 1_000_000)
	Contains(t, w.Run("run", "/compact").Stdout(), "nothing to compact")
	w.Task(Bash("echo mar''ker"))
	w.Model.ScriptSide(Status(401, "no"))
	Contains(t, w.Run("run", "-c", "/compact").Stderr(), "nothing was compacted")
	Contains(t, w.Run("run", "-c", "/compact the parser").Stdout(), "Compacted")
	Contains(t, w.Model.SideRequests()[1].Text(), "the parser", "marker")
	Contains(t, w.Run("run", "-c", "/usage").Stdout(), "compaction: 1 request")
	text := w.With("--continue").Task().Last().Text()
	Contains(t, text, SideText, Prompt)
	Lacks(t, text, "marker")
}

func TestRowsWorkWithoutEachOther(t *testing.T) {
	t.Parallel()
	for _, row := range []string{"token-meter", "tool-result-pruner", "compaction-basic", "session-title", "session-usage", "turn-budget"} {
		w := New(t)
		w.Disable(row)
		w.Task(Bash("true"))
	}
}
