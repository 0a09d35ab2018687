package replay_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// recorded returns the start of the id of the one session that is no subagent's.
func recorded(t *testing.T, w *dshtest.World) string {
	t.Helper()
	list := w.Run("sessions", "list")
	for line := range strings.Lines(list.Stdout()) {
		if id, ok := strings.CutPrefix(line, "session-"); ok && !strings.Contains(line, "(subagent)") {
			return id[:8]
		}
	}
	t.Fatal(list)
	return ""
}

func replay(t *testing.T, w *dshtest.World, wantCode int, args ...string) string {
	t.Helper()
	if len(args) == 0 {
		args = []string{recorded(t, w)}
	}
	delete(w.Env, "DEEPSEEK_API_KEY")
	run := w.Run(append([]string{"replay"}, args...)...)
	if run.ExitCode() != wantCode || len(run.Requests()) > 0 {
		t.Fatal(run)
	}
	return run.Stdout()
}

func TestStartsFromTheFilesAsTheyWere(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	notes := w.Write("notes.txt", "old\n")
	w.Write("other.txt", "one\n")
	w.Model.When(dshtest.Asked("child's task"), dshtest.Bash("echo from the child"), dshtest.Say("done"))
	w.Task(
		dshtest.Call("read", dshtest.Args{"file_path": notes}),
		dshtest.Call("edit", dshtest.Args{"file_path": notes, "old_string": "old", "new_string": "new"}),
		dshtest.Bash("pwd; cat other.txt; echo x >> "+w.Path("log.txt")),
		dshtest.Call("subagent", dshtest.Args{"description": "child", "prompt": "child's task", "run_in_background": false}),
	)
	dshtest.Contains(t, replay(t, w, 0), "5 same, 0 different")
	w.Write("other.txt", "two\n")
	dshtest.Contains(t, replay(t, w, 1), "differs bash", "-one", "+two", "4 same, 1 different")
	if got := w.Read("notes.txt") + w.Read("log.txt"); got != "new\nx\n" {
		t.Errorf("the workspace holds %q", got)
	}
}

func TestIsSandboxedWhateverTheLogSays(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Workspace = t.TempDir() // where the sandbox would otherwise allow writing
	outside := filepath.Join(w.Root, "outside.txt")
	w.Env["DSH_PERMISSION_MODE"] = "danger-full-access"
	unmapped := filepath.Dir(w.Workspace) + "/./" + filepath.Base(w.Workspace) + "/inside.txt"
	w.Task(dshtest.Bash("echo x >> "+outside), dshtest.Bash("echo x >> "+unmapped))
	dshtest.Contains(t, replay(t, w, 1), "0 same, 2 different")
	if got := w.Read(outside) + w.Read("inside.txt"); got != "x\nx\n" {
		t.Errorf("the replay wrote outside its copy: %q", got)
	}
}

func TestTheSample(t *testing.T) {
	t.Parallel()
	sample, _ := filepath.Abs("../../examples/replay")
	dshtest.Contains(t, replay(t, dshtest.New(t), 0, sample+"/session.jsonl", sample+"/workspace"), "4 same, 0 different")
}

func TestNamesBadInput(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	dshtest.Contains(t, w.Run("replay", w.Write("notes.txt", "hello")).Stderr(), "notes.txt: line 1 is not the header")
	dshtest.Contains(t, w.Run("replay", "nothing").Stderr(), `"nothing", and no such file`)
}

func TestPlaysACompressedLogThatACrashCut(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Task(dshtest.Bash("echo hello"), dshtest.Bash("touch last"))
	logs, _ := filepath.Glob(filepath.Join(w.Home, "sessions", "*", "*", "*.zstd"))
	if len(logs) != 1 {
		t.Fatalf("the logs are %q", logs)
	}
	whole := w.Read(logs[0])
	dshtest.Contains(t, replay(t, w, 0, w.Write("../cut.zstd", whole[:len(whole)-9])), "same    bash")
}

func TestMapsPathsThatStandSideBySide(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Task(dshtest.Bash("touch " + w.Workspace + " " + w.Path("new.txt")))
	dshtest.Contains(t, replay(t, w, 0), "1 same, 0 different")
}

func TestStartsNoOutsideAgent(t *testing.T) {
	t.Parallel()
	type args = dshtest.Args
	w, other := dshtest.New(t), dshtest.New(t)
	patch := w.Patch(fmt.Sprintf(`
- insert:
    - {id: other, name: '@deepseek-ai/dsh-subagent-acp', config: {command: %q, args: [acp], env: {DSH_HOME: %q, DEEPSEEK_API_KEY: key, DEEPSEEK_BASE_URL: %q}}}
    - {id: ask-other, name: '@deepseek-ai/dsh-tool-subagent', config: {provider: acp, toolName: outside, maxDepth: provider-managed}}
`, dshtest.Binary(t), other.Home, other.Model.URL))
	w.Model.Script(dshtest.Call("outside", args{"description": "d", "prompt": "task"}))
	w.Run("run", "--patch", patch, "Go").Wait()
	id := recorded(t, w)
	dshtest.Contains(t, replay(t, w, 0, id, "--patch", patch), "0 different, 1 skipped")
	if asked := len(other.Model.Requests()); asked != 1 {
		t.Errorf("the other agent's model was asked %d times", asked)
	}
}
