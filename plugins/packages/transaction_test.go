package packages_test

import (
	"fmt"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestFirstAddsAtOnceAllReachTheNewProfile(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	var adds []*dshtest.Process
	for i := range 4 {
		name := fmt.Sprint("bird", i)
		adds = append(adds, w.Start("plugin", "add", "--copy", write(w, name, speaker(name, "1.0.0", ""))))
	}
	for _, add := range adds {
		if add.ExitCode() != 0 {
			t.Fatal(add)
		}
	}
	dshtest.Contains(t, systemPrompt(w), "I am bird0", "I am bird1", "I am bird2", "I am bird3")
}
