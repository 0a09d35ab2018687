package doctor_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestAHealthyMachinePassesAndShowsNoKey(t *testing.T) {
	t.Parallel()
	run := dshtest.New(t).Run("doctor")
	dshtest.Contains(t, run.Stdout(), "DEEPSEEK_API_KEY is set", "secrets are unreadable", "runs commands")
	dshtest.Lacks(t, run.Stdout(), dshtest.APIKey, "FAIL")
	if run.ExitCode() != 0 {
		t.Error(run)
	}
}

func TestABrokenRowIsNamed(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "sandbox: {writable: [build]}")
	run := w.Run("doctor")
	dshtest.Contains(t, run.Stdout(), "FAIL", "sandbox-policy", `"build" must be absolute`)
	if run.ExitCode() != 1 {
		t.Error(run)
	}
}

func TestARowsErrorCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Plugin("loud", `export function apply() { throw new Error('\x1b[2Jcleared') }`)
	report := w.Run("doctor", "--patch", w.Patches[0]).Stdout()
	dshtest.Contains(t, report, "row loud", "cleared")
	dshtest.Lacks(t, report, "\x1b")
}
