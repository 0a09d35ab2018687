//go:build unix

package rewind

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// BenchmarkCommandTurn times a whole run with one command that changes one file among many.
func BenchmarkCommandTurn(b *testing.B) {
	for _, files := range []int{1000, 50_000} {
		w := dshtest.New(b)
		for i := range files {
			w.Write(fmt.Sprintf("d%d/f%d", i/50, i), strings.Repeat(fmt.Sprintln("line of file", i), 100))
		}
		measure := func(name string, w *dshtest.World, fresh bool) {
			b.Run(fmt.Sprint(files, "/", name), func(b *testing.B) {
				for b.Loop() {
					if b.StopTimer(); fresh {
						_ = os.RemoveAll(filepath.Join(w.Home, ".undo"))
					}
					b.StartTimer()
					w.Task(dshtest.Bash("echo more >> d0/f0"), dshtest.Say("done"))
				}
			})
		}
		measure("off", w.With("--patch", w.Write(filepath.Join(w.Root, "off.yml"), "- id: undo\n  disabled: true\n")), false)
		measure("first", w, true)
		measure("later", w, false)
		git := exec.Command("sh", "-ec", "git init -q; git add -A")
		if git.Dir = w.Workspace; git.Run() == nil {
			measure("first-in-git", w, true)
		}
	}
}
