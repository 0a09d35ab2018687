package tmux_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestTheModelIsToldItsOwnPaneOnce(t *testing.T) {
	t.Parallel()
	tmux := dshtest.Require(t, "tmux")
	dshtest.Require(t, "ps")
	w := dshtest.New(t)
	w.Insert("tmux-context", "@deepseek-ai/dsh-tmux-context")
	w.Model.Script(dshtest.Call("glob", dshtest.Args{"pattern": "*"}), dshtest.Say("one"), dshtest.Say("two"))
	dsh := w.Command(w.Profile("headless", "hello")...)
	socket := w.Path("socket")
	script := `"$@" </dev/null >out 2>&1; "$@" --continue </dev/null >>out 2>&1; echo "$TMUX $TMUX_PANE" >tmp; mv tmp done; read -r _`
	start := exec.Command(tmux, append([]string{"-S", socket, "-f", os.DevNull, "new", "-d", "-s", "work", "-n", "苍鹭", "sh", "-c", script, "sh"}, dsh.Args...)...)
	start.Dir, start.Env = dsh.Dir, dsh.Env
	if out, err := start.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	t.Cleanup(func() { _ = exec.Command(tmux, "-S", socket, "kill-server").Run() })
	dshtest.Eventually(t, "both runs", func() bool { return w.Exists("done") })
	dshtest.Contains(t, w.Read("out"), "one", "two")
	if told := w.Model.Last().Text("user"); strings.Count(told, `session "work", window 0 "苍鹭" (active), pane 0 with the id %0`) != 1 {
		t.Errorf("it was told:\n%s", told)
	}

	w.Env["TMUX"], w.Env["TMUX_PANE"], _ = strings.Cut(strings.TrimSpace(w.Read("done")), " ")
	dshtest.Lacks(t, w.Task().Last().Text("user"), "runs in tmux")
}
