package paint

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// noLineStart is the punctuation that Chinese and Japanese keep off the start of a line.
const noLineStart = "，。、；：！？）》」』】”’"

// Wrap breaks styled text into lines of at most width columns.
func Wrap(text string, width int) (lines []string) {
	open := ""
	for rest := range strings.SplitSeq(text, "\n") {
		for more := true; more; more = rest != "" {
			n := Break(rest, width)
			line := open + rest[:n]
			if rest = rest[n:]; rest != "" {
				line = strings.TrimRight(line, " ")
			}
			if open = lastStyle(line); open != "" {
				line += reset
			}
			if Width(line) > width {
				line = ansi.Truncate(line, max(width, 2), "") // only a hanging space is lost
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// Break returns how many bytes of a line go on its first row. A row ends after
// a space, which may hang past the width, or beside a wide character: ansi.Wrap
// would take a whole Chinese sentence for one word.
func Break(line string, width int) int {
	used, chance, afterWide, started := 0, 0, false, false
	for i := 0; i < len(line); {
		if line[i] == ansi.ESC {
			i += strings.IndexByte(line[i:], 'm') + 1
			continue
		}
		cluster, w := ansi.FirstGraphemeCluster(line[i:], ansi.GraphemeWidth)
		if started && (w > 1 || afterWide) && cluster != " " && !strings.Contains(noLineStart, cluster) {
			chance = i
		}
		if used += w; used > width && used > w {
			switch {
			case cluster == " ":
				return i + 1
			case chance > 0:
				return chance
			}
			return i
		}
		i += len(cluster)
		if afterWide, started = w > 1, started || cluster != " "; started && cluster == " " {
			chance = i
		}
	}
	return len(line)
}

func lastStyle(line string) string {
	i := strings.LastIndexByte(line, ansi.ESC)
	if i < 0 || strings.HasPrefix(line[i:], reset) {
		return ""
	}
	return line[i : i+strings.IndexByte(line[i:], 'm')+1]
}
