package app

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"unicode"
)

// report prints a message for the user in one write. Its text may come from a
// file or a plugin, so it may not steer the terminal.
func report(w io.Writer, message string) {
	message = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(strings.TrimSpace(message), "\r\n", "\n"))
	fmt.Fprintf(w, "dsh: %s\n", strings.ReplaceAll(message, "\n", "\n     "))
}

// lineHandler logs "dsh: plugin: message (key=value)", without the time and level that slog's own add.
type lineHandler struct {
	w     io.Writer
	level slog.Level
	attrs []slog.Attr
}

func newLogger(w io.Writer, level string) *slog.Logger {
	h := lineHandler{w: w}
	if h.level.UnmarshalText([]byte(level)) != nil {
		h.level = slog.LevelWarn
	}
	return slog.New(h)
}

func (h lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h lineHandler) WithGroup(string) slog.Handler { return h }

func (h lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

func (h lineHandler) Handle(_ context.Context, record slog.Record) error {
	message := record.Message
	var details []string
	for _, attr := range slices.AppendSeq(slices.Clone(h.attrs), record.Attrs) {
		if attr.Key == "plugin" {
			message = attr.Value.String() + ": " + message
		} else {
			details = append(details, attr.Key+"="+attr.Value.Resolve().String())
		}
	}
	if len(details) > 0 {
		message += " (" + strings.Join(details, ", ") + ")"
	}
	report(h.w, message)
	return nil
}
