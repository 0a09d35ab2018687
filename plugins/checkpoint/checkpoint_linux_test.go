package checkpoint_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestOnlyAToolThatCanChangeSomethingCostsASync(t *testing.T) {
	w := dshtest.New(t)
	w.Write("a.txt", "text\n")
	read, write := dshtest.Call("read", dshtest.Args{"file_path": "a.txt"}), dshtest.Call("write", dshtest.Args{"file_path": "b.txt", "content": "x"})
	w.Model.Script(read, read, read, write, read, dshtest.Say("ok"))
	dsh, trace := w.Command(w.Profile("headless", "task")...), w.Root+"/trace"
	traced := exec.Command(dshtest.Require(t, "strace"), append([]string{"-f", "-y", "-o", trace, "-e", "trace=fsync,fdatasync,%file"}, dsh.Args...)...)
	traced.Dir, traced.Env = dsh.Dir, dsh.Env
	if output, err := traced.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var order []string
	for line := range strings.Lines(w.Read(trace)) {
		switch {
		case strings.Contains(line, "sync(") && strings.Contains(line, "session.jsonl"):
			order = append(order, "sync")
		case strings.Contains(line, `b.txt"`) && (strings.Contains(line, "rename") || strings.Contains(line, "linkat(")) && !strings.Contains(line, "readlink"):
			order = append(order, "write")
		}
	}
	if got := strings.Join(order, " "); got != "sync write sync" {
		t.Errorf("got %q, want a sync before the write and one at the end of the turn", got)
	}
}
