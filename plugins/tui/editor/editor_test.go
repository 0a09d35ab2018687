package editor

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestKeys(t *testing.T) {
	left, up, down, back := tea.KeyPressMsg{Code: tea.KeyLeft}, tea.KeyPressMsg{Code: tea.KeyUp}, tea.KeyPressMsg{Code: tea.KeyDown}, tea.KeyPressMsg{Code: tea.KeyBackspace}
	ctrl := func(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r, Mod: tea.ModCtrl} }
	for _, c := range []struct {
		pasted string
		keys   []tea.KeyPressMsg
		want   string // with | for the cursor
	}{
		{"a👨‍👩‍👧e\u0301", []tea.KeyPressMsg{left, back}, "a|e\u0301"},
		{"中文字\r\nabcd", []tea.KeyPressMsg{up}, "中文|字\nabcd"},
		{"one two three", []tea.KeyPressMsg{up}, "one t|wo three"},
		{"a\n\nb", []tea.KeyPressMsg{up, up, down}, "a\n|\nb"},
		{"go a/b ", []tea.KeyPressMsg{ctrl('w'), ctrl('a'), ctrl('y')}, "a/b |go "},
		{"a\nb", []tea.KeyPressMsg{ctrl('u'), ctrl('u')}, "a|"},
		{strings.Repeat("line\n", 20), []tea.KeyPressMsg{back}, "|"},
		{"", []tea.KeyPressMsg{back, left, ctrl('k'), ctrl('d'), down}, "|"},
	} {
		var e Editor
		e.Paste(c.pasted)
		e.View(10, 5)
		for _, key := range c.keys {
			e.Key(key)
		}
		if got := e.before + "|" + e.after; got != c.want {
			t.Errorf("%q became %q, not %q", c.pasted, got, c.want)
		}
	}
}
