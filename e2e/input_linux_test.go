package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestASlowCommandInAPipelineIsWaitedFor(t *testing.T) {
	w := plain(t)
	dsh := w.Command("run", "fix these")
	shell := exec.Command("sh", append([]string{"-c", `(sleep 1.5; echo "FAIL TestX") | "$@"`, "sh", dsh.Path}, dsh.Args[1:]...)...)
	shell.Env, shell.Dir = dsh.Env, dsh.Dir
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	dshtest.Contains(t, w.Model.Last().Text("user"), "fix these\n\nFAIL TestX")
}

func TestAnInterruptEndsTheWaitForInput(t *testing.T) {
	run := plain(t).Start("run")
	run.Send(string(make([]byte, 1<<20))) // more than a pipe holds, so dsh is reading
	run.Signal(os.Interrupt)
	same(t, run.ExitCode(), 130)
	same(t, run.Stderr(), "")
}
