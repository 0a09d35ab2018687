// Package cards draws tools' cards: a title, and under it as much of the
// outcome as a reader needs to follow along.
package cards

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/plugins/tui/highlight"
	"github.com/dsh/dsh/plugins/tui/paint"
)

// How many lines a folded card shows.
const (
	titleLines  = 3
	outputLines = 6
	diffLines   = 40
)

// Pen draws cards.
type Pen struct {
	Width int
	// Cwd is left off the paths in titles.
	Cwd string
	// Unfolded leaves nothing out.
	Unfolded bool
}

// Running draws a call with the end of its output so far.
func (p Pen) Running(mark string, call *tool.Card, output string) []string {
	lines := p.head(mark, call, "")
	if tail := screenLines(output); len(tail) > 0 {
		lines = append(lines, under(p.dim(tail[max(0, len(tail)-outputLines):]))...)
	}
	return lines
}

// Finished draws a call with its result, whose card may be nil.
func (p Pen) Finished(call, result *tool.Card, shown tool.Shown) []string {
	card, mark := cmp.Or(result, &tool.Card{}), paint.Green
	titled := *call
	titled.Title = cmp.Or(card.Title, call.Title)
	var note string
	var body []string
	if text := llm.TextOf(shown.Content); shown.IsError {
		mark, body = paint.Red, p.Fold(paint.Wrap(paint.Red.On(paint.Clean(cut.Head(strings.TrimSpace(inert.Output(text)), 4000))), p.Width-4), outputLines)
	} else {
		note, body = p.outcome(call, card, text)
	}
	if card.Signal != "" {
		mark, note = paint.Red, paint.OneLine(card.Signal)
	} else if card.ExitCode != nil && *card.ExitCode != 0 {
		mark, note = paint.Red, fmt.Sprint("exit ", *card.ExitCode)
	}
	symbol := "● "
	if mark == paint.Red {
		symbol = "✗ "
	}
	return append(p.head(mark.On(symbol), &titled, note), under(body)...)
}

// Exact draws all that a call is about to do, for the user to approve.
func (p Pen) Exact(call *tool.Card) []string {
	p.Unfolded, p.Cwd = true, ""
	lines := paint.Wrap(p.title(call), p.Width)
	if call.Cwd != "" {
		lines = append(lines, paint.Wrap(paint.Dim.On("in "+paint.Clean(call.Cwd)), p.Width)...)
	}
	_, changes := p.diffs(call)
	lines = append(lines, changes...)
	for _, text := range []string{llm.TextOf(call.Content), string(call.RawInput)} {
		if text != "" {
			lines = append(lines, paint.Wrap(paint.Clean(text), p.Width)...)
		}
	}
	return lines
}

func (p Pen) outcome(call, card *tool.Card, text string) (note string, body []string) {
	switch {
	case card.Card == tool.DiffCard:
		return p.diffs(card)
	case card.Card == "" && call.Card == tool.DiffCard:
		return p.diffs(call)
	case card.Card == tool.TerminalCard:
		text = card.Output
	case card.Card == tool.ReadCard:
		note = paint.Count(len(card.Lines), "line")
	case card.Card == tool.SearchCard && card.Shape == "paths":
		note = paint.Count(max(card.Total, len(card.Paths)), "file")
	case card.Card == tool.SearchCard:
		note = paint.Count(card.Total, "line") + " in " + paint.Count(len(card.Files), "file")
	case card.Card == tool.WebCard && card.Kind == "search":
		note = paint.Count(len(card.Sources), "source")
	case card.Card == tool.WebCard:
		note = fmt.Sprint("HTTP ", card.StatusCode)
	case len(card.Content) > 0:
		text = llm.TextOf(card.Content)
	}
	if note != "" && !p.Unfolded {
		return note, nil
	}
	return note, p.dim(p.Fold(screenLines(text), outputLines))
}

func (p Pen) head(mark string, card *tool.Card, note string) []string {
	title := p.title(card)
	if card.Kind == "" && card.Card == tool.GenericCard && len(card.RawInput) > 2 {
		title += " " + paint.Dim.On(paint.OneLine(cut.Head(string(card.RawInput), p.Width)))
	}
	if note != "" {
		title += paint.Dim.On(" · " + note)
	}
	return paint.Indent(p.Fold(paint.Wrap(title, p.Width-2), titleLines), mark, "  ")
}

func (p Pen) title(card *tool.Card) string {
	title := paint.Clean(strings.TrimSpace(card.Title))
	if card.Card != tool.TerminalCard {
		if len(p.Cwd) > 1 {
			title = strings.ReplaceAll(title, " "+p.Cwd+"/", " ")
		}
		verb, rest, _ := strings.Cut(title, " ")
		return strings.TrimSuffix(paint.Bold.On(verb)+" "+rest, " ")
	}
	lines, lexer := strings.Split(title, "\n"), highlight.For("sh")
	if !p.Unfolded { // a dimmed comment could hide what an approval is for
		for i, line := range lines {
			lines[i] = lexer.Line(line)
		}
	}
	return paint.Bold.On("$ ") + strings.Join(lines, "\n")
}

// Fold keeps the start and the end of what is longer than limit.
func (p Pen) Fold(lines []string, limit int) []string {
	if p.Unfolded || len(lines) <= limit+1 {
		return lines
	}
	head := (limit + 1) / 2
	gap := paint.Dim.On(fmt.Sprintf("… %d more lines (ctrl+o)", len(lines)-limit))
	return append(append(lines[:head:head], gap), lines[len(lines)-limit+head:]...)
}

func (p Pen) dim(lines []string) (out []string) {
	for _, line := range lines {
		if p.Unfolded {
			out = append(out, paint.Wrap(line, p.Width-4)...)
		} else {
			out = append(out, paint.Dim.On(paint.Fit(cut.Head(line, 8*p.Width), p.Width-4)))
		}
	}
	return out
}

func under(lines []string) []string { return paint.Indent(lines, paint.Dim.On("  └ "), "    ") }

// screenLines is what a program's output would leave on a screen, without its colours.
func screenLines(output string) (lines []string) {
	for line := range strings.Lines(strings.TrimLeft(strings.TrimRight(inert.Output(output), " \n"), "\n")) {
		lines = append(lines, paint.Clean(strings.TrimSuffix(line, "\n")))
	}
	return lines
}
