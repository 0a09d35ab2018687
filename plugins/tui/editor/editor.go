// Package editor is a multi-line text field with the shell's keys. The cursor
// moves by whole characters as the user sees them, and text comes back exactly
// as it was typed or pasted.
package editor

import (
	"fmt"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/dsh/dsh/plugins/tui/paint"
)

// A longer paste is shown as a label.
const (
	maxPasteLines = 8
	maxPasteBytes = 1000
)

// Editor is ready to use at its zero value.
type Editor struct {
	// Masked hides the text, as for a key.
	Masked bool

	before, after string // the text on either side of the cursor
	killed        string
	pastes        []string // labels and their texts, in turn
	width         int
}

// Shown is the text with long pastes as labels.
func (e *Editor) Shown() string { return e.before + e.after }

// Text is the whole text.
func (e *Editor) Text() string { return strings.NewReplacer(e.pastes...).Replace(e.Shown()) }

// Before is what stands before the cursor.
func (e *Editor) Before() string { return e.before }

// Set replaces the text and puts the cursor at its end.
func (e *Editor) Set(text string) {
	if e.before, e.after = text, ""; len(text) > 16*maxPasteBytes {
		e.before = ""
		e.Paste(text)
	}
}

// Replace puts text in place of the n bytes before the cursor.
func (e *Editor) Replace(n int, text string) { e.before = e.before[:len(e.before)-n] + text }

// Paste inserts text that came in one piece.
func (e *Editor) Paste(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(text, "\uFFFD"))
	if lines := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1; lines > maxPasteLines || len(text) > maxPasteBytes {
		label := fmt.Sprintf("[paste %d: %s]", len(e.pastes)/2+1, paint.Count(lines, "line"))
		e.pastes, text = append(e.pastes, label, text), label
	}
	e.before += text
}

// Key applies a key, and reports whether it meant anything here. Up on the
// first row and down on the last do not.
func (e *Editor) Key(key tea.KeyPressMsg) bool {
	text, at := e.Shown(), len(e.before)
	switch key.String() {
	case "left", "ctrl+b":
		e.move(e.previous())
	case "right", "ctrl+f":
		e.move(e.next())
	case "alt+left", "ctrl+left", "alt+b":
		e.move(e.wordStart(isSeparator))
	case "alt+right", "ctrl+right", "alt+f":
		e.move(e.wordEnd())
	case "home", "ctrl+a":
		e.move(e.lineStart())
	case "end", "ctrl+e":
		e.move(e.lineEnd())
	case "up", "ctrl+p":
		return e.moveRow(-1)
	case "down", "ctrl+n":
		return e.moveRow(1)
	case "backspace", "shift+backspace", "ctrl+h":
		e.before = text[:e.previous()]
	case "delete", "ctrl+d":
		e.after = text[e.next():]
	case "ctrl+w":
		e.kill(e.wordStart(unicode.IsSpace), at)
	case "alt+backspace", "ctrl+backspace":
		e.kill(e.wordStart(isSeparator), at)
	case "alt+d":
		e.kill(at, e.wordEnd())
	case "ctrl+u":
		e.kill(min(e.lineStart(), e.previous()), at)
	case "ctrl+k":
		e.kill(at, max(e.lineEnd(), e.next()))
	case "ctrl+y":
		e.before += e.killed
	case "shift+enter", "alt+enter", "ctrl+j":
		e.before += "\n"
	default:
		e.before += key.Text
		return key.Text != ""
	}
	return true
}

func (e *Editor) move(to int) {
	text := e.Shown()
	e.before, e.after = text[:to], text[to:]
}

func (e *Editor) kill(from, to int) {
	text := e.Shown()
	e.before, e.killed, e.after = text[:from], text[from:to], text[to:]
}

func (e *Editor) lineStart() int { return strings.LastIndexByte(e.before, '\n') + 1 }

func (e *Editor) lineEnd() int {
	line, _, _ := strings.Cut(e.after, "\n")
	return len(e.before) + len(line)
}

// previous and next pass over a character, or a paste's whole label.
func (e *Editor) previous() int {
	for i := 0; i < len(e.pastes); i += 2 {
		if rest, ok := strings.CutSuffix(e.before, e.pastes[i]); ok {
			return len(rest)
		}
	}
	last := max(len(e.before)-1, 0)
	for i := e.lineStart(); i < len(e.before); i += len(firstCharacter(e.before[i:])) {
		last = i
	}
	return last
}

func (e *Editor) next() int {
	for i := 0; i < len(e.pastes); i += 2 {
		if strings.HasPrefix(e.after, e.pastes[i]) {
			return len(e.before) + len(e.pastes[i])
		}
	}
	return len(e.before) + len(firstCharacter(e.after))
}

func (e *Editor) wordStart(separates func(rune) bool) int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.before, separates), func(r rune) bool { return !separates(r) }))
}

func (e *Editor) wordEnd() int {
	rest := strings.TrimLeftFunc(strings.TrimLeftFunc(e.after, isSeparator), func(r rune) bool { return !isSeparator(r) })
	return len(e.Shown()) - len(rest)
}

func isSeparator(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

func firstCharacter(text string) string {
	if text == "" {
		return ""
	}
	cluster, _ := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	return cluster
}
