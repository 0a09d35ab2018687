package summary_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestBoundedAndSentOnce(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write(".git/HEAD", "")
	w.Write(".gitignore", "build/\n")
	w.Write("build/out.o", "")
	w.Write("two words.txt", "")
	w.Write("big/.gitignore", "*.log\n")
	for i := range 300 {
		w.Write(fmt.Sprintf("big/%d.%s", i, []string{"txt", "log"}[i%2]), "")
		w.Write(fmt.Sprintf("pkg%d/a-rather-long-name-%d.go", i%30, i), "")
	}
	w.Task()
	w.Write("later.txt", "")
	var summaries []string
	for _, message := range w.With("--continue").Task().Last().Messages {
		if strings.Contains(message.Text, "The workspace when") {
			summaries = append(summaries, message.Text)
		}
	}
	if len(summaries) != 1 || len(summaries[0]) > 1500 {
		t.Fatalf("want one summary of at most 1500 bytes, got %q", summaries)
	}
	dshtest.Contains(t, summaries[0], "./: big/ pkg0/", `"two words.txt"`, "+ more)", "pkg0/: a-rather")
	dshtest.Lacks(t, summaries[0], "build", ".log", "later.txt")
}
