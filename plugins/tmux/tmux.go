// Package tmux tells the model which pane of tmux dsh runs in, in an appended
// message. Outside tmux it says nothing and starts nothing.
package tmux

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/kernel"
)

const (
	name = "dsh:tmux"
	// format has tmux give the pane's terminal, a space, and the text for the model.
	format = `#{pane_tty} dsh runs in tmux: session "#{session_name}", window #{window_index} "#{window_name}"#{?window_active, (active),}, ` +
		`pane #{pane_index} with the id #{pane_id}#{?pane_active, (active),}. The window's layout is #{window_layout}`
	// patience keeps a tmux server that is stuck from holding up a turn.
	patience = 5 * time.Second
)

// Config is the row's config.
type Config struct {
	RefreshIntervalMs int64 `json:"refreshIntervalMs" jsonschema:"The least time between two messages."`
}

// Validate checks the interval.
func (c *Config) Validate() error {
	if c.RefreshIntervalMs < 0 {
		return errors.New("refreshIntervalMs can't be negative")
	}
	return nil
}

// Plugin is the row tmux-context, which users insert themselves.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:  "@deepseek-ai/dsh-tmux-context",
	Needs: []kernel.Dep{machine.Subprocess},
	Setup: func(c *kernel.Context, config Config) error {
		pane := os.Getenv("TMUX_PANE")
		if pane == "" {
			return nil
		}
		var told session.Local[time.Time]
		briefing.Add(c, func(ctx context.Context, step agent.Proposal) []*llm.Message {
			log := step.Agent.Session()
			if step.Step.Step > 1 || time.Since(*told.Of(log)).Milliseconds() < config.RefreshIntervalMs {
				return nil
			}
			place := locate(ctx, c, pane)
			if place == "" || strings.Contains(lastTold(log), place+"\n") {
				return nil
			}
			*told.Of(log) = time.Now()
			source := llm.Source{Kind: llm.FromPlugin, Plugin: name, Form: "notice", Summary: "tmux"}
			return []*llm.Message{briefing.Reminder(source, nil, place)}
		})
		return nil
	},
})

// lastTold is the newest of our messages that the model still sees.
func lastTold(log *session.Session) (text string) {
	for _, message := range log.DeriveMessages() {
		if message.Source.Plugin == name && len(message.Content) > 0 {
			text = message.Content[0].Text
		}
	}
	return text
}

// locate describes the pane, or gives "" if its terminal is not ours: an editor
// that was opened from tmux passes TMUX_PANE on to its own terminals.
func locate(ctx context.Context, c *kernel.Context, pane string) string {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	tty, place, _ := strings.Cut(ask(ctx, c, "tmux", "-u", "display-message", "-p", "-t", pane, format), " ")
	if tty == "" || tty != "/dev/"+ask(ctx, c, "ps", "-o", "tty=", "-p", strconv.Itoa(os.Getpid())) {
		return ""
	}
	return place
}

// ask gives what a program prints, which is nothing if it is missing or too slow.
func ask(ctx context.Context, c *kernel.Context, argv ...string) string {
	process, err := machine.Subprocess.Get(c).Spawn(c, machine.SpawnSpec{Argv: argv, Stdio: machine.Stdio{Stdout: machine.Stream{Pipe: true}}})
	if err != nil {
		return ""
	}
	end := func() { process.Terminate(); process.ClosePipe("stdout") }
	defer end()
	defer context.AfterFunc(ctx, end)()
	text, _ := io.ReadAll(io.LimitReader(process.Stdout(), 8<<10))
	return strings.TrimSpace(string(text))
}
