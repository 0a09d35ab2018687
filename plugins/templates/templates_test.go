package templates_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestTemplatesAreCommands(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write(".claude/commands/git/Fix.md", "---\ndescription: Mend it\nargument-hint: [issue] [who]\n---\nFix <$1> for <$2><$3> at $10: $ARGUMENTS")
	w.WriteHome("commands/plain.md", "# Plain one\nText.")
	w.Write(".dsh/commands/bad.md", "---\nnever closed")
	for prompt, want := range map[string]string{
		`/git:fix $2 "A B"`: `Fix <$2> for <A B><> at $10: $2 "A B"`,
		"/fix 7":            "Fix <7>",
		"/plain more":       "Text.\n\nmore",
	} {
		w.Prompt = prompt
		dshtest.Contains(t, w.Task().Last().Text("user"), want)
	}
	w.Prompt = "/help"
	help := w.Task()
	dshtest.Contains(t, help.Stdout(), "/git:fix [issue] [who]", "Mend it", "Plain one")
	dshtest.Contains(t, help.Stderr(), "bad.md")
}
