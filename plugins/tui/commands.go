package tui

import (
	"context"
	_ "embed" // for the list of keys
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/plugins/tui/paint"
)

//go:embed keys.txt
var keyList string

// ownCommand concerns the screen or which session is on it, so it is not logged.
type ownCommand struct {
	// An alias has no description.
	name, description string
	run               func(ctx context.Context, input string) error
}

func (u *ui) ownCommands() []ownCommand {
	plain := func(do func()) func(context.Context, string) error {
		return func(context.Context, string) error { do(); return nil }
	}
	exit := plain(func() { u.post((*model).quit) })
	fresh := func(ctx context.Context, _ string) error { return u.switchTo(ctx, u.likeNow(""), "New session") }
	return []ownCommand{
		{"new", "Start a new session", fresh},
		{"clear", "The same as /new", fresh},
		{"resume", "Go on with another session", u.pickSession},
		{"login", "Set up a provider and its key", u.login},
		{"transcript", "Print the whole session, unfolded", plain(func() { u.unfold(true) })},
		{"copy", "Copy the last answer to the clipboard", u.copyAnswer},
		{"help", "List the commands and keys", u.showHelp},
		{"exit", "Leave", exit},
		{"quit", "", exit},
	}
}

func (u *ui) showHelp(ctx context.Context, _ string) error {
	var lines []string
	for _, o := range u.commandOptions(ctx) {
		lines = append(lines, u.entry(o.label, o.detail)...)
	}
	u.print(lines...)
	u.showKeys()
	return nil
}

func (u *ui) showKeys() {
	var lines []string
	for line := range strings.Lines(keyList) {
		keys, meaning, _ := strings.Cut(line, "  ")
		lines = append(lines, u.entry(keys, meaning)...)
	}
	u.print(lines...)
}

func (u *ui) entry(name, meaning string) []string {
	name = "  " + paint.Accent.On(paint.OneLine(name)) + strings.Repeat(" ", max(1, 19-paint.Width(name)))
	return paint.Hang(name, paint.OneLine(meaning), u.width())
}

func (u *ui) copyAnswer(context.Context, string) error {
	for _, message := range slices.Backward(u.agent().Session().DeriveMessages()) {
		if text := llm.TextOf(message.Content); message.Role == llm.Assistant && text != "" {
			u.post(func(m *model) { m.do(tea.SetClipboard(text)) })
			u.note("The last answer was sent to the terminal's clipboard.")
			return nil
		}
	}
	return errors.New("there is no answer to copy yet")
}
