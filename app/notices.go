package app

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
)

// keptNotices is how many printed notices an app that starts later is told of.
const keptNotices = 50

// notices implements [launch.Attendance].
type notices struct {
	run    *launch.Launch
	stderr *errorOutput

	mu      sync.Mutex
	show    *func(launch.Notice) // nil while they are printed
	printed []launch.Notice
}

func (n *notices) TakeNotices(c *kernel.Context, show func(launch.Notice)) (earlier []launch.Notice) {
	n.mu.Lock()
	n.show, earlier, n.printed = &show, n.printed, nil
	n.mu.Unlock()
	c.Defer("notices", func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.show == &show {
			n.show = nil
		}
	})
	return earlier
}

func (n *notices) TakeOutput(c *kernel.Context, show func(string)) {
	n.stderr.show.Store(&show)
	c.Defer("standard error", func() { n.stderr.show.CompareAndSwap(&show, nil) })
}

func (n *notices) report(notice launch.Notice) {
	n.mu.Lock()
	show := n.show
	if show == nil {
		n.printed = append(n.printed[max(0, len(n.printed)+1-keptNotices):], notice)
	}
	n.mu.Unlock()
	if show == nil {
		n.run.Report(notice.Text)
		return
	}
	(*show)(notice)
}

// errorOutput is standard error, unless an app has taken it.
type errorOutput struct{ show atomic.Pointer[func(string)] }

func (e *errorOutput) Write(text []byte) (int, error) {
	if show := e.show.Load(); show != nil {
		(*show)(string(text))
		return len(text), nil
	}
	return os.Stderr.Write(text)
}

// Fd lets a plugin ask whether it is a terminal.
func (e *errorOutput) Fd() uintptr { return os.Stderr.Fd() }
