package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dsh/dsh/dshtest"
)

func TestEachStageOfThePipelineDecides(t *testing.T) {
	cases := [][2]string{
		{"plain", "ran plain"},
		{"deny", "Error: denied by a policy"},
		{"shrug", "returned neither a decision"},
		{"ask yes", "ran ask yes"},
		{"ask no", "approval was refused"},
		{"ask yes guard", "Error: GUARDED"},
		{"block", "BLOCKED"},
		{"swap", "SWAPPED"},
		{"panic", "plugin probe-tools panicked: boom"},
	}
	var words []string
	for _, c := range cases {
		words = append(words, c[0])
	}
	run := probed(t, "tools", "gate", "user").With("--json").Task(acts("act", words...))
	for i, result := range run.Results() {
		dshtest.Contains(t, result, cases[i][1])
	}
	same(t, []int{len(run.Results()), len(run.Events("approval/decided"))}, []int{len(cases), 2})
}

func TestWithNobodyToAskACallIsDenied(t *testing.T) {
	dshtest.Contains(t, probed(t, "tools", "gate").Task(act("ask yes")).Results()[0], "nobody to ask")
}

func TestNoCallPassesAFailedPolicy(t *testing.T) {
	for _, result := range probed(t, "tools", "gate").Task(act("fail-gate"), act("plain")).Results() {
		dshtest.Contains(t, result, "denied", "probe-gate", "gate crashed")
	}
}

func TestSafeCallsOverlapAndCommitInOrder(t *testing.T) {
	// The first call returns only after the second has run.
	same(t, probed(t, "tools").Task(acts("overlap", "first", "second")).Results(), []string{"first done", "second done"})
}

func TestABodyThatIgnoresItsTimeoutIsLeftBehind(t *testing.T) {
	dshtest.Contains(t, probed(t, "tools").Task(dshtest.Call("stuck", "")).Results()[0], "timed out")
}

func TestBadCallsSayWhatToCorrect(t *testing.T) {
	results := probed(t, "tools").Task(
		dshtest.Call("acts", "{}"), dshtest.Call("act", "{}"), dshtest.Call("act", `{"do":1}`), dshtest.Call("act", `{"do":`),
	).Results()
	for i, want := range []string{`did you mean "act"`, "do is required", "do: expected a string", "valid JSON object"} {
		dshtest.Contains(t, results[i], want)
	}
}

func TestLongOutputIsSpilled(t *testing.T) {
	w := probed(t, "tools")
	w.Configure("spill-local", dshtest.Args{"root": t.TempDir()})
	result := w.Task(act("flood")).Results()[0]
	if len(result) > 50_000 || !strings.HasPrefix(result, "HEAD") || !strings.HasSuffix(result, "TAIL") || strings.ContainsRune(result, utf8.RuneError) {
		t.Fatalf("got %d bytes, from %q to %q", len(result), result[:20], result[len(result)-20:])
	}
	whole, err := os.ReadFile(regexp.MustCompile(`is in (.+)\]`).FindStringSubmatch(result)[1])
	if err != nil || len(whole) != 300_008 {
		t.Fatalf("the file has %d bytes: %v", len(whole), err)
	}
}

func TestACycleOfCallsIsWarnedAndThenStopped(t *testing.T) {
	run := probed(t, "tools").Attempt(slices.Repeat([]dshtest.Reply{act("a"), act("b")}, 30)...)
	dshtest.Contains(t, run.Stderr(), "REPEATED_CALL")
	dshtest.Contains(t, run.Last().Text("user"), "3 times")
	same(t, len(run.Requests()), 24)
}

func TestRepeatsBetweenNewWorkAreNoCycle(t *testing.T) {
	var script []dshtest.Reply
	for i := range 15 {
		script = append(script, act("test"), act(strings.Repeat("x", i+1)))
	}
	dshtest.Lacks(t, probed(t, "tools").Task(script...).Last().Text("user"), "same result")
}

func TestQuestionsAreOfferedOnlyWithSomeoneToAnswer(t *testing.T) {
	w := probed(t)
	if w.Task().Last().Tool("ask_user_question") != nil {
		t.Fatal("the tool was offered with nobody there")
	}
	w.Insert("user", "probe:user")
	run := w.Task(dshtest.Call("ask_user_question", `{"questions":[{"id":"db","question":"Which?","options":[{"label":"SQLite"}]}]}`))
	same(t, run.Last().Tool("ask_user_question") != nil, true)
	same(t, run.Results()[0], `{"answers":[{"id":"db","selected":["SQLite"]}]}`)
}
