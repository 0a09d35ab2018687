package switches_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestARewindKeepsThePresentModel(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Task()
	w.With("--continue", "--model", "deepseek-v4-pro").Task()
	dshtest.Contains(t, w.Run("run", "--continue", "/rewind 2").Stdout(), "goes on in")
	dshtest.Contains(t, w.With("--continue").Task().Last().Model, "deepseek-v4-pro")
}
