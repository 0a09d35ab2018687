package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/session"
)

func sourceFile(n int) string {
	var text strings.Builder
	for line := range 20 {
		fmt.Fprintf(&text, "%d: \tvalue%d := compute(%q, %d)\n", line, n*line, "name", n^line)
	}
	return text.String()
}

func BenchmarkStep(b *testing.B) {
	s, _ := create(b, newFiles(b, "zstd"), "a")
	s.Ask("read")
	for output := sourceFile(7); b.Loop(); {
		s.Use(output)
	}
	check(b, s.Close())
}

func BenchmarkResume2000Steps(b *testing.B) {
	f := newFiles(b, "zstd")
	s, _ := create(b, f, "a")
	s.Ask("read")
	for i := range 2000 {
		s.Use(sourceFile(i))
	}
	check(b, s.Close())
	for _, then := range []string{"open", "messages"} {
		b.Run(then, func(b *testing.B) {
			for b.Loop() {
				s := resume(b, f, "a")
				if then == "messages" {
					s.DeriveMessages()
				}
				check(b, s.Close())
			}
		})
	}
}

func BenchmarkResumeMillionFragments(b *testing.B) {
	f := newFiles(b, "zstd")
	s, _ := create(b, f, "a")
	for range 20 {
		s.Ask("talk")
		s.Reply(strings.Repeat("word ", 50_000))
		check(b, s.EndTurn(session.Ending{}))
	}
	check(b, s.Close())
	for b.Loop() {
		check(b, resume(b, f, "a").Close())
	}
}

func BenchmarkList5000(b *testing.B) {
	f := newFiles(b, "zstd")
	for i := range 5000 {
		s, _ := create(b, f, session.NewID())
		s.Ask(fmt.Sprint("Find out why test ", i, " fails, and mend it."))
		s.Use(sourceFile(i))
		check(b, s.Close())
	}
	for b.Loop() {
		if listings, err := f.List(b.Context()); err != nil || listings[4999].Title == "" {
			b.Fatal("the listing is incomplete: ", err)
		}
	}
}
