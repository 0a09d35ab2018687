// Package clock tells the model the time of day, in an appended message.
// Without it the model knows only the date.
package clock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	TimeZone          string `json:"timeZone" jsonschema:"Such as Asia/Shanghai. Local is this machine's."`
	RefreshIntervalMs int64  `json:"refreshIntervalMs" jsonschema:"The least time between two readings; 0 gives one at each step."`
}

// Validate checks the zone and the interval.
func (c *Config) Validate() error {
	if c.RefreshIntervalMs < 0 {
		return errors.New("refreshIntervalMs can't be negative")
	}
	if _, err := time.LoadLocation(c.TimeZone); err != nil {
		return fmt.Errorf("timeZone: %w", err)
	}
	return nil
}

// Plugin is the row time-context, which users insert themselves.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-time-context",
	Defaults: Config{TimeZone: "Local"},
	Setup: func(c *kernel.Context, config Config) error {
		zone, err := time.LoadLocation(config.TimeZone)
		if err != nil {
			return err
		}
		var readings session.Local[time.Time]
		briefing.Add(c, func(_ context.Context, step agent.Proposal) []*llm.Message {
			// Round drops the monotonic clock, which stands still while the machine sleeps.
			now, last := time.Now().Round(0).In(zone), readings.Of(step.Agent.Session())
			if now.Sub(*last).Abs().Milliseconds() < config.RefreshIntervalMs {
				return nil
			}
			text := reading(now, *last)
			*last = now
			source := llm.Source{Kind: llm.FromPlugin, Plugin: "dsh:clock", Form: "notice", Summary: "Time"}
			return []*llm.Message{briefing.Reminder(source, nil, text)}
		})
		return nil
	},
})

func reading(now, last time.Time) string {
	text := "The user's clock shows " + now.Format("Monday "+time.RFC3339)
	if zone := now.Location(); zone != time.Local {
		text += " (" + zone.String() + ")"
	}
	if !last.IsZero() && now.After(last) {
		text += ", " + now.Sub(last).Round(time.Second).String() + " after the last reading"
	}
	return text + "."
}
