package rewind

import (
	"fmt"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/snapshot"
)

// missed is logged when the store fails, and so cannot be trusted to keep a note of that.
const missed session.Kind[gap] = "undo/missed"

// gap has no turn if it was carried over from turns that were rewound.
type gap struct {
	Turn int    `json:"turn,omitzero"`
	Note string `json:"note"`
}

// miss logs the first failure of a turn.
func (u *service) miss(s *session.Session, err error) {
	u.warn(err)
	start, _ := session.TurnStart.Latest(s)
	if last, ok := missed.Latest(s); !ok || last.Turn != start.Turn {
		note := fmt.Sprintf("Some or all changes of turn %d were not recorded, and cannot be rewound: %v.", start.Turn, err)
		_, _ = missed.Append(s, gap{Turn: start.Turn, Note: note}) // with a log that fails, no tool runs
	}
}

// gaps gives the notes from seq on, of one turn or for turn 0 of all.
func gaps(log session.Log, seq, turn int) (changes snapshot.Changes) {
	for e := range log.Since(seq, string(missed)) {
		if g, _ := missed.Of(e); turn == 0 || g.Turn == turn {
			changes.Notes = append(changes.Notes, g.Note)
		}
	}
	return changes
}
