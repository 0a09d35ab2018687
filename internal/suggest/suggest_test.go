package suggest_test

import (
	"testing"

	"github.com/dsh/dsh/internal/suggest"
)

func TestNearest(t *testing.T) {
	ids := []string{"llm", "tools", "tool-fs", "tool-bash", "session-persistence-jsonl"}
	for name, want := range map[string]string{
		"tool-bsah": "tool-bash", "TOOLS": "tools", "persistence": "session-persistence-jsonl", "zebra": "", "": "",
	} {
		if got := suggest.Nearest(name, ids); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
