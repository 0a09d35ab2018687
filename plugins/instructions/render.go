package instructions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/cut"
)

// details is what a message's source records.
type details struct {
	Baseline bool     `json:"baseline,omitzero"`
	Changes  []change `json:"changes"`
}

// change has the action set, replace or remove.
type change struct {
	Action string `json:"action"`
	Scope  string `json:"scope"`
	Path   string `json:"path"`
	Digest string `json:"digest,omitzero"`
	text   string
}

const preface = "Follow these instruction files. Each applies to its folder and below, and the deeper one wins; what the user asks in the conversation comes first."

// render spends the budget on the most specific files, and names what did not fit.
func (r *reader) render(changes []change, budget int) string {
	parts := make([]string, len(changes))
	room := budget
	for i, c := range slices.Backward(changes) {
		heading := "Instructions from " + c.Path
		switch c.Action {
		case "remove":
			parts[i] = "The instructions from " + c.Path + " are withdrawn."
			continue
		case "replace":
			heading += ", in place of the earlier ones"
		}
		shown := cut.Head(c.text, room)
		parts[i] = heading + ":\n\n" + shown
		if room -= len(shown); len(shown) < len(c.text) {
			room = 0
			parts[i] += fmt.Sprintf("\n[%d bytes did not fit; read the file for them]", len(c.text)-len(shown))
			r.c.Log().Warn(fmt.Sprintf("%s was cut short, as the instructions exceed maxBytes (%d)", c.Path, budget))
		}
	}
	return preface + "\n\n" + strings.Join(parts, "\n\n")
}
