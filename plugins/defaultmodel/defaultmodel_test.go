package defaultmodel

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestSettingsOutrankTheRowWhichOutranksTheDefault(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	expect := func(want string) {
		t.Helper()
		if got := w.Task().Last().Model; got != want {
			t.Errorf("asked %q, want %q", got, want)
		}
	}
	expect("deepseek-flash")
	w.Configure("agent-default-model", dshtest.Args{"provider": "deepseek-official", "model": "from-row"})
	expect("from-row")
	w.WriteHome("settings.yaml", "agent-default-model:\n  model: from-settings\n")
	expect("from-settings")
}

func TestABadSectionStopsTheRun(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "# mine\nagent-default-model:\n  Model: big\n")
	run := w.Attempt()
	dshtest.Contains(t, run.Stderr(), "settings.yaml:3", `did you mean "model"?`)
	if run.ExitCode() != 1 || len(run.Requests()) > 0 {
		t.Error(run)
	}
}

func TestASavedChoiceIsUsedByTheNextRun(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Binary = dshtest.Build(t, "./testdata/choose")
	path := w.WriteHome("settings.yaml", "# mine\nagent-default-model:\n  model: old # chosen\n  reasoningEffort: max\n")
	w.Insert("choose", "choose")
	w.Task()
	if got, want := w.Read(path), "# mine\nagent-default-model:\n  model: new # chosen\n  provider: deepseek-official\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	w.Patches = nil
	dshtest.Contains(t, w.Task().Last().Model, "new")
}
