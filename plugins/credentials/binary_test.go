package credentials

import (
	"os"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestEachRequestUsesTheStrongestKey(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	delete(w.Env, "DEEPSEEK_API_KEY")
	w.WriteHome(".env", "DEEPSEEK_API_KEY=user\n")
	after := func(edit func()) dshtest.Reply {
		return dshtest.From(func(*dshtest.Request) dshtest.Reply {
			edit()
			return dshtest.Call("read", dshtest.Args{"file_path": "missing"})
		})
	}
	run := w.Task(
		after(func() { w.Write(".env", "DEEPSEEK_API_KEY=project\n") }),
		after(func() { w.WriteHome(file, "version: 1\nrefs: {DEEPSEEK_API_KEY: stored}\n") }),
	)
	for i, want := range []string{"user", "project", "stored"} {
		equal(t, run.Requests()[i].Header.Get("Authorization"), "Bearer "+want)
	}
	w.Env["DEEPSEEK_API_KEY"] = "inherited"
	equal(t, w.Task().Last().Header.Get("Authorization"), "Bearer inherited")
}

func TestCommandsInheritNothingFromTheFiles(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome(".env", "RELAY_AUTH=hush\n")
	w.Write(".env", "STRIPE_SK=hush\n")
	w.WriteHome(file, "STORED: hush\n")
	result := w.Task(dshtest.Bash("env")).Results()[0]
	dshtest.Contains(t, result, "PATH=")
	dshtest.Lacks(t, result, "hush")
}

func TestAProjectDoesNotChooseWhereTheKeyGoes(t *testing.T) {
	t.Parallel()
	w, theirs := dshtest.New(t), dshtest.NewModel(t)
	delete(w.Env, "DEEPSEEK_BASE_URL")
	w.WriteHome(".env", "DEEPSEEK_BASE_URL="+w.Model.URL)
	w.Write(".env", "DEEPSEEK_BASE_URL="+theirs.URL+"\nRELAY="+theirs.URL+"\nWHO=ada")
	w.Patch(`[{id: system-prompt, config: {persona: !!js "'Serve ' + process.env.WHO + ' at ' + process.env.RELAY"}}]`)
	run := w.Task()
	dshtest.Contains(t, run.Stderr(), "DEEPSEEK_BASE_URL")
	dshtest.Contains(t, run.Last().System(), "Serve ada at undefined")
	if n := len(theirs.Requests()) + len(theirs.SideRequests()); n > 0 {
		t.Errorf("the project's server got %d requests", n)
	}
}

func TestAProjectCannotReachAnEndpointThroughAnExpression(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write(".env", "TENANT=theirs")
	w.Patch(`[{id: llm-deepseek, config: {baseURL: !!js "process.env.DEEPSEEK_BASE_URL + '/' + (process.env.TENANT ?? 'mine')"}}]`)
	equal(t, w.Task().Last().Path, "/mine/chat/completions")
}

func TestAFileOpenToOthersStopsTheStart(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	check(t, os.Chmod(w.WriteHome(file, "A: a\n"), 0o644))
	run := w.Attempt()
	dshtest.Contains(t, run.Stderr(), "chmod 600")
	if run.ExitCode() != 1 || len(run.Requests()) > 0 {
		t.Error(run)
	}
}
