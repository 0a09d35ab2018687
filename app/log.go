package app

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/launch"
)

// lineHandler logs "dsh: plugin: message (key=value)", without the time and level that slog's own add.
type lineHandler struct {
	to    *notices
	level slog.Level
	attrs []slog.Attr
}

func newLogger(to *notices, level string) *slog.Logger {
	h := lineHandler{to: to}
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
	h.to.report(launch.Notice{Level: record.Level, Text: message})
	return nil
}
