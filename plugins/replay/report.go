package replay

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/inert"
)

const (
	shownArguments = 100
	shownDiff      = 4 << 10
)

var (
	jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })
	sessionID  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`session-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`) })
)

// neutral leaves out of a text what every run has of its own.
func neutral(work *scratch, text string) string {
	return sessionID().ReplaceAllString(work.toRecorded(text), "session-ID")
}

func render(work *scratch, shown *tool.Shown) string {
	if shown == nil {
		return "[the call was never reached]\n"
	}
	text := neutral(work, llm.TextOf(shown.Content)) + "\n"
	for _, block := range shown.Content {
		if block.Attachment != nil {
			text += "[image " + block.Attachment.ID + "]\n"
		}
	}
	if shown.IsError {
		text += "[failed]\n"
	}
	return text
}

// report prints a line for each call, and fails if any result differs.
func report(out io.Writer, work *scratch, calls []*call) error {
	var text strings.Builder
	counts := map[string]int{}
	for _, c := range calls {
		verdict, diff := "skipped", ""
		if !c.reused && c.then != nil {
			verdict, diff = "same", udiff.Unified("recorded", "today", render(work, c.then), render(work, c.now))
		}
		if diff != "" {
			verdict = "differs"
		}
		counts[verdict]++
		fmt.Fprintf(&text, "%-8s%s\n", verdict, shorten(strings.Join(strings.Fields(c.Name+" "+c.Arguments), " "), shownArguments))
		for line := range strings.Lines(shorten(diff, shownDiff)) {
			fmt.Fprintf(&text, "        %s\n", strings.TrimSuffix(line, "\n"))
		}
	}
	fmt.Fprintf(&text, "\n%d same, %d different, %d skipped\n", counts["same"], counts["differs"], counts["skipped"])
	if _, err := io.WriteString(out, inert.Text(text.String())); err != nil || counts["differs"] == 0 {
		return err
	}
	return fmt.Errorf("the replay differs in %d of %d calls", counts["differs"], len(calls))
}

func shorten(text string, limit int) string {
	if len(text) > limit {
		return cut.Head(text, limit) + " …"
	}
	return text
}
