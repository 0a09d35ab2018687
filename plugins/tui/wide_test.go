//go:build unix

package tui_test

import (
	"fmt"
	"testing"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/e2e/wide"
)

// using starts dsh, and times it up to the end of what use does.
func using(use func(*wide.World, *terminal), args ...string) func(*wide.World) {
	return func(w *wide.World) {
		term := start(w.B, w.World, args...)
		defer term.close()
		use(w, term)
		w.End()
	}
}

// typing times from some keys, pressed once the screen shows one text, until it shows another.
func typing(before, keys, after string, args ...string) func(*wide.World) {
	return using(func(w *wide.World, term *terminal) {
		term.see(before)
		w.Begin()
		term.press(keys)
		term.see(after)
	}, args...)
}

func BenchmarkWideTerminal(b *testing.B) {
	wide.Files(b).Time("complete a path", using(func(w *wide.World, term *terminal) {
		term.see(idle)
		w.Begin()
		term.press(fmt.Sprint("@f", w.N-1))
		term.see(fmt.Sprint("/f", w.N-1, ".go"))
	}))
	wide.Sessions(b).Time("open the picker", typing(idle, "/resume"+enter, wide.Prompt))
	steps := wide.Steps(b)
	steps.Time("resume", using(func(_ *wide.World, term *terminal) { term.see(wide.Answer, idle) }, "--continue"))
	steps.Time("next turn", typing(wide.Answer, "Go on."+enter, dshtest.FinalText, "--continue"))
	steps.Time("open the rewind picker", typing(wide.Answer, "/rewind"+enter, "Rewind to before", "--continue"))
	steps.Time("print it all", using(func(w *wide.World, term *terminal) {
		term.see(wide.Answer, idle)
		term.blind()
		w.Begin()
		term.press("/transcript", enter)
		term.until("the transcript's end", func() bool { return term.wrote(wide.Answer) })
	}, "--continue"))
	wide.Uses(b, using(func(_ *wide.World, term *terminal) { term.see(dshtest.FinalText) }, dshtest.Prompt))
}

// blind forgets the output so far and keeps the rest from the emulator, which scrolls far slower than a terminal.
func (term *terminal) blind() {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw, term.blinded = nil, true
}
