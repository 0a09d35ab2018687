package rewind

import (
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/snapshot"
)

func (r *rewind) report(outcome undo.Outcome) string {
	lines := append([]string{r.headline(len(outcome.Notes) > 0)}, r.fileLines(outcome)...)
	if stopped := names(r.background, work.stops); stopped != "" {
		lines = append(lines, "Stopped: "+stopped+".")
	}
	if left := names(r.background, func(w work) bool { return !w.stops() }); left != "" {
		lines = append(lines, "Left with the old session: "+left+".")
	}
	if r.To != r.From {
		lines = append(lines, "The conversation goes on in "+r.To+".")
	}
	return strings.Join(append(lines, "/rewind undo takes this back."), "\n")
}

func (r *rewind) headline(partly bool) string {
	what := map[undo.Scope]string{undo.Both: "the conversation and the files", undo.Conversation: "the conversation", undo.Files: "the files"}
	line := fmt.Sprintf("Rewound %s to before turn %d", what[r.Scope], r.Turn)
	if r.Redo {
		line = "Took back the last rewind"
	}
	if partly {
		return line + ", but only in part."
	}
	return line + "."
}

func (r *rewind) fileLines(outcome undo.Outcome) (lines []string) {
	var restored, removed []string
	for _, path := range outcome.Restored {
		if r.plan.After[path].HasContent() {
			restored = append(restored, path)
		} else {
			removed = append(removed, path)
		}
	}
	list := func(heading string, paths []string) {
		if len(paths) > 0 {
			lines = append(lines, heading+": "+snapshot.Some(paths)+".")
		}
	}
	list("Restored", restored)
	list("Removed", removed)
	if len(lines)+len(outcome.Notes) == 0 && r.Scope != undo.Conversation {
		lines = append(lines, "No file was changed.")
	}
	list("Kept as they are", outcome.Kept)
	return append(lines, outcome.Notes...)
}

// unfinished is the error of a rewind that stopped at the files, so that it can be repeated.
func (r *rewind) unfinished(outcome undo.Outcome) error {
	lines := append(r.fileLines(outcome), "Mend that and repeat the command.")
	return fmt.Errorf("%w, so the conversation stays as it is.\n%s", snapshot.ErrUnfinished, strings.Join(lines, "\n"))
}
