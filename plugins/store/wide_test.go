package store

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/session/storetest"
	"github.com/dsh/dsh/dshtest"
)

// worldWith has finished sessions of its workspace, named s0, s1 and so on.
func worldWith(b *testing.B, sessions, steps int) *dshtest.World {
	w, f := dshtest.New(b), newFiles(b, "zstd")
	f.Root = filepath.Join(w.Home, "sessions")
	for i := range sessions {
		header := session.Header{ID: fmt.Sprint("s", i), Cwd: w.Workspace}
		writer, err := f.Create(header)
		check(b, err)
		s := &storetest.Script{T: b, Session: session.Open(storetest.Context(b), session.NewHistory(header), writer)}
		s.Ask("Mend the test.")
		for step := range steps {
			s.Use(fmt.Sprint("line ", step))
		}
		s.Reply("Mended.")
		check(b, s.EndTurn(session.Ending{}))
		check(b, s.Close())
	}
	return w
}

// BenchmarkWideSessions times whole commands over many sessions, and over a long one.
func BenchmarkWideSessions(b *testing.B) {
	dshtest.Binary(b)
	for _, size := range []struct{ sessions, steps int }{{500, 1}, {5000, 1}, {1, 2000}, {1, 20_000}} {
		b.Run(fmt.Sprintf("%dx%d", size.sessions, size.steps), func(b *testing.B) {
			w := worldWith(b, size.sessions, size.steps)
			for _, command := range []struct {
				name, want string
				args       []string
			}{
				{"list", "Mend the test.", []string{"sessions", "list"}},
				{"show", "Mended.", []string{"sessions", "show", "s0"}},
				{"search", "Mended.", []string{"sessions", "search", "mended"}},
				{"export", "Mended.", []string{"sessions", "export", "s0", "--format", "html"}},
				{"continue", dshtest.FinalText, []string{"run", "--continue", "Go on."}},
				{"new", dshtest.FinalText, []string{"run", "Begin."}},
			} {
				b.Run(command.name, func(b *testing.B) {
					for b.Loop() {
						dshtest.Contains(b, w.Run(command.args...).Stdout(), command.want)
					}
				})
			}
		})
	}
}
