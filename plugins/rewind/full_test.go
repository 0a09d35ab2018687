//go:build unix

package rewind_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// cramped runs a command that finds no room for a file of 1 MB.
func cramped(t *testing.T, w *dshtest.World, line string) *dshtest.Process {
	limited := w.With()
	limited.Binary = "/bin/sh"
	return limited.Run("-c", `ulimit -f 400; exec "$0" run --continue "$1"`, dshtest.Binary(t), line)
}

var large = strings.Repeat("x", 1<<20)

func TestARewindThatFindsNoRoomFailsAndCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	w.Write("large", large)
	w.Write("small", "small")
	w.Task(dshtest.Bash("rm large small"), dshtest.Say("done"))
	run := cramped(t, w, "/rewind last")
	if run.ExitCode() != 1 {
		t.Fatal(run)
	}
	dshtest.Contains(t, run.Stderr(), "not all files could be rewound", "Restored: small.", "file too large: large.")
	dshtest.Contains(t, command(t, w, "/rewind last"), "Restored: large.")
	expect(t, w, map[string]string{"large": large, "small": "small"})
	command(t, w, "/rewind undo")
	expect(t, w, map[string]string{"large": "", "small": ""})
}

func TestAnUndoingThatFindsNoRoomCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	w.Task(dshtest.Bash("head -c 1048576 /dev/zero | tr '\\0' x > large; printf small > small"), dshtest.Say("done"))
	command(t, w, "/rewind last")
	dshtest.Contains(t, cramped(t, w, "/rewind undo").Stderr(), "not all files could be rewound")
	command(t, w, "/rewind undo")
	expect(t, w, map[string]string{"large": large, "small": "small"})
	dshtest.Contains(t, turn(w, "next").Last().Text(), dshtest.Prompt)
}

func TestARewindNamesATurnThatCouldNotBeRecorded(t *testing.T) {
	w := newWorld(t)
	w.Task(dshtest.Say("done"))
	obstacle := w.WriteHome(".undo", "")
	turn(w, "change", dshtest.Bash("echo new > f"))
	dshtest.Must(t, os.Remove(obstacle))
	const note = "changes of turn 2 were not recorded"
	dshtest.Contains(t, command(t, w, "/diff 2"), note, filepath.Base(obstacle))
	command(t, w, "/rewind 2 conversation")
	told := command(t, w, "/rewind 1")
	dshtest.Contains(t, told, "but only in part", note)
	dshtest.Lacks(t, told, "No file was changed")
}
