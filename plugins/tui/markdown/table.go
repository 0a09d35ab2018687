package markdown

import (
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/chatmark"
	"github.com/dsh/dsh/plugins/tui/paint"
)

const (
	columnGap = "  "
	minColumn = 8
)

// drawTable draws a paragraph that holds a table, and returns nil for any other.
func drawTable(lines []string, width int) (out []string) {
	table := chatmark.TableIn(lines)
	if table == nil {
		return nil
	}
	out = draw(strings.Join(table.Before, "\n"), width)
	rows, style := table.Rows, paint.Bold
	for _, row := range rows {
		for i, cell := range row {
			text, parent := chatmark.ParseCell(cell)
			row[i] = source(text).inline(parent, style)
		}
		style = paint.Plain
	}
	widths := columnWidths(rows, width)
	if widths == nil {
		return append(out, paint.Wrap(strings.Join(lines[len(table.Before):], "\n"), width)...)
	}
	rules := make([]string, len(widths))
	for i, w := range widths {
		rules[i] = paint.Dim.On(strings.Repeat("─", w))
	}
	for _, row := range slices.Insert(rows, 1, rules) {
		out = append(out, drawRow(row, widths, table.Right)...)
	}
	return out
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

func drawRow(row []string, widths []int, right []bool) (lines []string) {
	start := 0
	for i, cell := range row {
		for y, text := range paint.Wrap(cell, widths[i]) {
			if y == len(lines) {
				lines = append(lines, "")
			}
			pad := start - paint.Width(lines[y])
			if i < len(right) && right[i] {
				pad += widths[i] - paint.Width(text)
			}
			lines[y] += strings.Repeat(" ", max(pad, 0)) + text
		}
		start += widths[i] + len(columnGap)
	}
	return lines
}
