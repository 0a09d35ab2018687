package launch

import (
	"log/slog"

	"github.com/dsh/dsh/kernel"
)

// Attended is how an app says that someone is watching: it lists this service
// in Needs. A row that fails, waits or hangs is then a warning and no longer
// stops the start, unless it keeps the app itself from running.
var Attended = kernel.Key[Attendance]{Name: "attendance"}

// Attendance gives an app what the launcher would otherwise print.
type Attendance interface {
	// TakeNotices sends plugins' warnings to show instead of standard error,
	// until c unloads. It returns the latest of those that were printed before.
	// show may be called from any goroutine, and must neither block nor log.
	//
	//dsh:goonly
	TakeNotices(c *kernel.Context, show func(Notice)) (earlier []Notice)
	// TakeOutput does the same for what is written to [Launch.Stderr], such as
	// a TypeScript plugin's console.log, for an app that draws on the terminal.
	//
	//dsh:goonly
	TakeOutput(c *kernel.Context, show func(text string))
}

// Notice is one message of a plugin's log. Its text may hold control characters.
type Notice struct {
	Level slog.Level `json:"level"`
	Text  string     `json:"text"`
}
