package switches_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestChoicesSurviveARestartBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	dshtest.Contains(t, w.Run("run", "/model deepseek-v4-pro").Stdout(), "deepseek-official/deepseek-v4-pro")
	for _, c := range [][2]string{
		{"/effort max", "Effort: max"}, {"/effort huge", "it has off, low"}, {"/effort", "Effort: max"},
		{"/model a b", "one name"}, {"/model", "Model: deepseek-official/deepseek-v4-pro"},
		{"/permission read-only", "read-only"}, {"/permission root", "workspace-write"}, {"/permission", "Permission: read-only"},
	} {
		run := w.Run("run", "-c", c[0])
		dshtest.Contains(t, run.Stdout()+run.Stderr(), c[1])
	}
	dshtest.Contains(t, string(w.With("-c").Task().Last().Body), `"model":"deepseek-v4-pro"`, `"reasoning_effort":"max"`)

	w.Run("run", "-c", "/model deepseek-flash")
	w.With("-c", "--model", "later").Task()
	dshtest.Contains(t, w.With("-c").Task().Last().Model, "later")
}
