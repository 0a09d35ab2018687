package transcript

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/compaction"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/plugins/tui/highlight"
	"github.com/dsh/dsh/plugins/tui/paint"
)

const (
	promptLines = 20
	shellSource = "user-shell"
)

// Note draws a remark of the interface's own.
func Note(text string, width int) []string {
	return paint.Hang(paint.Dim.On("◇ "), paint.Dim.On(paint.Clean(strings.TrimSpace(text))), width)
}

// Warning draws something that the user should know of.
func Warning(text string, width int) []string {
	return paint.Hang(paint.Yellow.And(paint.Bold).On("! "), paint.Clean(strings.TrimSpace(text)), width)
}

// Failure draws an error.
func Failure(text string, width int) []string {
	return paint.Hang(paint.Red.On("✗ "), paint.Red.On(paint.Clean(strings.TrimSpace(text))), width)
}

func label(source llm.Source) string {
	return cmp.Or(source.Summary, "From "+cmp.Or(source.Plugin, source.Kind))
}

func (t *Transcript) turnEnd(turn session.EndedTurn) {
	t.endReply()
	t.since, t.calls = 0, nil
	switch end := turn.Reason; {
	case end.Kind == session.Completed:
	case end.Error != nil:
		text := end.Error.Message
		if end.Error.Code == llm.CodeAuth || end.Error.Code == llm.CodeMissingCredential {
			text += "\n/login sets up a provider."
		}
		t.block(Failure(text, t.Width)...)
	case end.Kind == session.MaxTokens:
		t.block(Warning("The reply reached the model's limit on output.", t.Width)...)
	case end.Kind == session.Blocked:
		t.block(Warning("A plugin stopped the turn.", t.Width)...)
	case end.Cause != nil && end.Cause.Reason != "":
		t.block(Warning("Interrupted: "+end.Cause.Reason, t.Width)...)
	default:
		t.block(Warning("Interrupted", t.Width)...)
	}
}

func (t *Transcript) retry(r agent.ScheduledRetry) {
	t.endReply()
	t.activity = "Waiting to try again"
	if r.Failure != nil {
		t.block(Warning(fmt.Sprintf("%s\nRetry %d in %.1f s.", r.Failure.Message, r.Retry, r.DelayMs/1000), t.Width)...)
	}
}

func (t *Transcript) compacted(end compaction.Bracket) {
	if t.activity = ""; end.SourceCommandID != "" {
		return // the command reports
	}
	if end.Error != "" {
		t.block(Warning("The conversation could not be compacted: "+end.Error, t.Width)...)
	} else {
		t.block(Note("Older messages were replaced by a summary.", t.Width)...)
	}
}

func (t *Transcript) commandStart(start human.CommandStart) {
	line := "/" + start.Name
	if start.Args != nil {
		line += *start.Args
	}
	t.block(t.Fold(Prompt(line, t.Width), promptLines)...)
}

func (t *Transcript) commandEnd(end human.CommandEnd) {
	text := strings.TrimRight(end.Text, "\n")
	if end.Kind == human.CommandFailed {
		t.out = append(t.out, Failure(text, t.Width)...)
		return
	}
	lexer := highlight.For("")
	if strings.Contains(text, "\n@@ -") {
		lexer = highlight.For("diff")
	}
	for line := range strings.Lines(paint.Clean(text)) {
		// A line that wraps keeps its indent.
		indent := line[:min(len(line)-len(strings.TrimLeft(line, " ")), t.Width/4)]
		t.out = append(t.out, paint.Hang("  "+indent, strings.Replace(lexer.Line(strings.TrimSuffix(line, "\n")), indent, "", 1), t.Width)...)
	}
}

// shellDetails is what the message about a command of the user's adds to its source.
type shellDetails struct {
	Card tool.Card `json:"card"`
}

// ShellMessage tells the model of a command that the user ran, given as a terminal card.
func ShellMessage(card tool.Card) *llm.Message {
	ending := "ended by " + card.Signal
	if card.ExitCode != nil {
		ending = fmt.Sprint("exit code ", *card.ExitCode)
	}
	output := cmp.Or(card.Output, "(no output)")
	card.Output = ""
	source := llm.Source{Kind: llm.FromPlugin, Plugin: shellSource, Form: "notice", Summary: "$ " + card.Title, Extra: jsonx.Must(shellDetails{card})}
	return llm.NewMessage(llm.User, source, llm.Text(fmt.Sprintf("The user ran this command (%s):\n%s\nOutput:\n", ending, card.Title)), llm.Text(output))
}

func (t *Transcript) spliced(splice agent.Splice) {
	for _, m := range splice.Inserted {
		var details shellDetails
		if m.Source.Plugin == shellSource && len(m.Content) == 2 && jsonx.Unmarshal(m.Source.Extra, &details) == nil {
			pen := t.Pen
			pen.Unfolded, details.Card.Output = true, m.Content[1].Text
			t.block(pen.Finished(&details.Card, &details.Card, tool.Shown{})...)
		}
	}
}
