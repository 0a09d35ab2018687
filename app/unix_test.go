//go:build unix

package app_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestSignalsUnloadTheTree(t *testing.T) {
	w := world(t)
	rows := w.Write("rows.yml", "- {name: probe, config: {say: 1}}\n- {name: probe, config: {say: 2}}")
	for signal, want := range map[os.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 0} {
		run := w.Start("--config", rows)
		run.WaitOutput("ready")
		if run.Signal(signal); run.Wait().ExitCode() != want {
			t.Errorf("%v: %v", signal, run)
		}
		dshtest.Contains(t, run.Stdout(), "down 2\ndown 1\n")
	}
}

func TestATaskThatIsTerminatedHasNotSucceeded(t *testing.T) {
	run := world(t).StartTask(dshtest.Hang())
	run.WaitRequests(1)
	if run.Signal(syscall.SIGTERM); run.Wait().ExitCode() != 143 {
		t.Error(run)
	}
}

func TestAShutdownThatHangsIsCutShort(t *testing.T) {
	w := world(t)
	rows := w.Write("rows.yml", "- {id: stuck, name: probe, config: {does: linger}}")
	for _, impatient := range []bool{true, false} {
		run := w.Start("--config", rows)
		run.WaitOutput("ready")
		run.Signal(os.Interrupt)
		if run.WaitOutput("lingering"); impatient {
			run.Signal(os.Interrupt)
		}
		if run.Wait().ExitCode() != 130 || !impatient && !strings.Contains(run.Stderr(), "had not stopped: stuck") {
			t.Error(run)
		}
	}
}

func TestAPatchMayBeAPipe(t *testing.T) {
	w := world(t)
	cmd := w.Command("--profile", "bare", "--patch", "/dev/stdin", "word")
	cmd.Stdin = strings.NewReader(echoRow)
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), `bare ["word"]`) {
		t.Fatalf("%v: %s", err, out)
	}
}
