package sessioncli_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/jsonx"
)

func sessions(t *testing.T, w *dshtest.World, args ...string) string {
	t.Helper()
	run := w.Run(append([]string{"sessions"}, args...)...)
	if run.ExitCode() != 0 {
		t.Fatal(run)
	}
	return run.Stdout()
}

func list(t *testing.T, w *dshtest.World) (listings []session.Listing) {
	t.Helper()
	if err := jsonx.Unmarshal([]byte(sessions(t, w, "list", "--json")), &listings); err != nil || listings == nil {
		t.Fatal("the list is not an array: ", err)
	}
	return listings
}

func TestListShowForkAndRemove(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	if got := list(t, w); len(got) > 0 {
		t.Fatalf("a new home has %v", got)
	}
	w.Prompt = "Mend the heron."
	w.Task(dshtest.Say("first answer"))
	w.With("--continue").Task(dshtest.Say("second answer"))
	id := list(t, w)[0].ID
	short := strings.TrimPrefix(id, "session-")[:8]
	dshtest.Contains(t, sessions(t, w, "list", "--here"), id, w.Workspace, "Mend the heron.")
	dshtest.Contains(t, sessions(t, w, "show", short), "> Mend the heron.", "first answer", "== Turn 2 ==")
	dshtest.Contains(t, sessions(t, w, "show", short, "--json"), `{"type":"turn/end"`)

	fork := strings.TrimSpace(sessions(t, w, "fork", short, "--turn", "1"))
	if run := w.Run("sessions", "rm", short, "missing"); run.ExitCode() != 1 || len(list(t, w)) != 2 {
		t.Errorf("a mistaken id did not stop the removal: %s", run)
	}
	sessions(t, w, "rm", short)
	if got := list(t, w); len(got) != 1 || got[0].ParentSession != id {
		t.Errorf("listed %v", got)
	}
	seen := w.With("--resume", fork[:16]).Task(dshtest.Say("ok")).Last().Text()
	dshtest.Contains(t, seen, "first answer")
	dshtest.Lacks(t, seen, "second answer")
}

func TestStoredEscapeSequencesStayText(t *testing.T) {
	t.Parallel()
	const hostile = "before\x1b]0;title\x07\u009b2J\rafter"
	w := dshtest.New(t)
	w.Prompt = hostile
	w.Write("a.txt", hostile)
	w.Task(dshtest.Call("read", dshtest.Args{"file_path": "a.txt"}), dshtest.Say(hostile))
	id := list(t, w)[0].ID
	for _, args := range [][]string{{"list"}, {"list", "--json"}, {"show", id}, {"show", id, "--json"}} {
		out := sessions(t, w, args...)
		dshtest.Contains(t, out, "before", "after")
		dshtest.Lacks(t, out, "\x1b", "\x07", "\u009b", "\r")
	}
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Task(dshtest.Say("ok"))
	for args, want := range map[string]string{
		"lst": `did you mean "list"`, "show": "one session's id", "show nothing": `no such session: "nothing"`,
		"rm": "takes the ids", "list --jsn": "unknown flag", "fork --turn 5 " + list(t, w)[0].ID: "no turn 5; its last is 1",
	} {
		run := w.Run(strings.Fields("sessions " + args)...)
		if run.ExitCode() != 1 {
			t.Errorf("%s", run)
		}
		dshtest.Contains(t, run.Stderr(), want)
	}
}
