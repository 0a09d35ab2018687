package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/plugins/tui/paint"
)

// option is one line of a list to choose from.
type option struct {
	label, detail, value string
	// key chooses the option at once.
	key string
}

// matching keeps at most limit options whose labels hold the query's characters in order, the best first.
func matching(options []option, query string, limit int) []option {
	if query = strings.ToLower(strings.TrimSpace(query)); query == "" {
		return options[:min(len(options), limit)]
	}
	var byDistance [4][]option
	for _, o := range options {
		if d, ok := distance(strings.ToLower(o.label), query); ok && len(byDistance[d]) < limit {
			byDistance[d] = append(byDistance[d], o)
		}
	}
	found := slices.Concat(byDistance[:]...)
	return found[:min(len(found), limit)]
}

// distance ranks a label: the query itself, the start of a name, a stretch of it, scattered characters.
func distance(label, query string) (int, bool) {
	name := label[strings.LastIndexByte(strings.TrimSuffix(label, "/"), '/')+1:]
	switch {
	case name == query || label == query:
		return 0, true
	case strings.HasPrefix(name, query) || strings.HasPrefix(label, query):
		return 1, true
	case strings.Contains(label, query):
		return 2, true
	}
	for _, r := range query {
		_, rest, ok := strings.Cut(label, string(r))
		if !ok {
			return 0, false
		}
		label = rest
	}
	return 3, true
}

// drawOptions draws at most height options around the one that is chosen, and says which line that is.
func drawOptions(options []option, at, height, width int) (lines []string, row int) {
	height = max(height, 1)
	first := max(0, min(at-height/2, len(options)-height))
	shown, column := options[first:min(len(options), first+height)], 0
	for _, o := range shown {
		column = max(column, paint.Width(paint.OneLine(o.label)))
	}
	for i, o := range shown {
		mark, style, label := "  ", paint.Plain, paint.OneLine(o.label)
		if first+i == at {
			mark, style = paint.Accent.On("› "), paint.Accent.And(paint.Bold)
		}
		if o.key != "" {
			mark += paint.Bold.On(o.key) + "  "
		}
		if o.detail != "" {
			room := min(column, max(width/2, width-paint.Width(mark+o.detail)-2))
			label = paint.Fit(label, room)
			label += strings.Repeat(" ", max(0, room-paint.Width(label))+2)
		}
		lines = append(lines, paint.Fit(mark+style.On(label)+paint.Dim.On(paint.OneLine(o.detail)), width))
	}
	if len(options) > height {
		lines = append(lines, paint.Dim.On(fmt.Sprintf("  %d of %d", at+1, len(options))))
	}
	return lines, at - first
}

// step moves through a list of n by a key, and reports whether it was one for that.
func step(at *int, n int, key string) bool {
	by, ok := map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1}[key]
	if ok && n > 0 {
		*at = (*at + by + n) % n
	}
	return ok && n > 0
}
