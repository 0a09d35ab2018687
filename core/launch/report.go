package launch

import (
	"fmt"
	"strings"
	"unicode"
)

// Report prints a message for the user on Stderr, in one write. Its text may
// come from a file, a server or a plugin, so it can't steer the terminal.
func (l *Launch) Report(message string) {
	message = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(strings.TrimSpace(message), "\r\n", "\n"))
	fmt.Fprintf(l.Stderr, "dsh: %s\n", strings.ReplaceAll(message, "\n", "\n     "))
}
