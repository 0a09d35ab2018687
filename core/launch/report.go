package launch

import (
	"fmt"
	"strings"

	"github.com/dsh/dsh/internal/inert"
)

// Report prints a message for the user on Stderr, in one write. Its text may
// come from a file, a server or a plugin, so it can't steer the terminal.
func (l *Launch) Report(message string) {
	message = inert.Text(strings.TrimSpace(message))
	fmt.Fprintf(l.Stderr, "dsh: %s\n", strings.ReplaceAll(message, "\n", "\n     "))
}
