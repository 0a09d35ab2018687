package markdown

import (
	"slices"
	"strings"

	"github.com/dsh/dsh/plugins/tui/paint"
)

const (
	columnGap = "  "
	minColumn = 8
)

// drawTable draws a paragraph that holds a table, and returns nil for any other.
func drawTable(lines []string, width int) (out []string) {
	at := slices.IndexFunc(lines, func(line string) bool {
		return strings.Contains(line, "|") && strings.Contains(line, "-") && strings.Trim(line, "|-: ") == ""
	})
	if at < 1 || len(cells(lines[at-1])) != len(cells(lines[at])) {
		return nil
	}
	out = draw(strings.Join(lines[:at-1], "\n"), width)
	alignments := cells(lines[at])
	rows := [][]string{drawCells(lines[at-1], paint.Bold)}
	for _, line := range lines[at+1:] {
		rows = append(rows, drawCells(line, paint.Plain))
	}
	widths := columnWidths(rows, width)
	if widths == nil {
		return append(out, paint.Wrap(strings.Join(lines[at-1:], "\n"), width)...)
	}
	rules := make([]string, len(widths))
	for i, w := range widths {
		rules[i] = paint.Dim.On(strings.Repeat("─", w))
	}
	for _, row := range slices.Insert(rows, 1, rules) {
		out = append(out, drawRow(row, widths, alignments)...)
	}
	return out
}

func cells(line string) []string {
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, "\x00") // clean text has no NUL
	parts := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(strings.TrimSpace(part), "\x00", "|")
	}
	return parts
}

func drawCells(line string, style paint.Style) []string {
	parts := cells(line)
	for i, part := range parts {
		// As a heading, a cell such as "1. x" or "-" starts no block of its own.
		heading := source("# " + part + " #")
		parts[i] = heading.inline(heading.parse().FirstChild(), style)
	}
	return parts
}

// columnWidths narrows the widest columns until the table fits, or returns nil if it can't.
func columnWidths(rows [][]string, width int) (widths []int) {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = min(max(widths[i], paint.Width(cell)), width)
		}
	}
	total := len(columnGap) * (len(widths) - 1)
	for _, w := range widths {
		total += w
	}
	for ; total > width; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest]--; widths[widest] < minColumn {
			return nil
		}
	}
	return widths
}

func drawRow(row []string, widths []int, alignments []string) (lines []string) {
	start := 0
	for i, cell := range row {
		for y, text := range paint.Wrap(cell, widths[i]) {
			if y == len(lines) {
				lines = append(lines, "")
			}
			pad := start - paint.Width(lines[y])
			if i < len(alignments) && strings.HasSuffix(alignments[i], ":") && !strings.HasPrefix(alignments[i], ":") {
				pad += widths[i] - paint.Width(text)
			}
			lines[y] += strings.Repeat(" ", max(pad, 0)) + text
		}
		start += widths[i] + len(columnGap)
	}
	return lines
}
