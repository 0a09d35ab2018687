// Package loopcmd provides /loop, which sends a prompt again after each turn or
// at an interval. A loop never interrupts a turn, and ends with the process.
package loopcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	// MaxRounds ends a loop that has no interval.
	MaxRounds int `json:"maxRounds"`
}

// Validate checks the limit.
func (c *Config) Validate() error {
	if c.MaxRounds < 1 {
		return errors.New("maxRounds must be at least 1")
	}
	return nil
}

// Plugin is the row command-loop.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "dsh:command-loop",
	Needs:    []kernel.Dep{human.CommandService, tool.Service},
	Defaults: Config{MaxRounds: 256},
	Setup: func(c *kernel.Context, config Config) error {
		r := &runner{Config: config, c: c}
		agent.Lingering.On(c, r.linger)
		stop := tool.New("stop_loop", "Stop the user's /loop, which repeats their prompt, once its purpose is served.",
			func(_ context.Context, call *tool.Call, _ struct{}) (string, error) { return r.stop(call.Agent), nil })
		stop.Effects, stop.Offered = tool.NoEffects, func(a agent.Agent) bool { return r.latest(a) != nil }
		_, noTool := tool.Service.Get(c).Register(c, stop)
		noCommand := human.Offer(c, human.CommandInfo{
			Name: "loop", Description: "Repeat a prompt after each turn, or at an interval such as 5m",
			Input: &human.CommandInput{Hint: "[interval] <prompt>|stop"},
		}, r.command)
		return errors.Join(noTool, noCommand)
	},
})

const usage = "usage: /loop [interval] <prompt>, or /loop stop"

type runner struct {
	Config
	c     *kernel.Context
	loops session.Local[atomic.Pointer[loop]]
}

type loop struct {
	prompt   string
	interval time.Duration
	ctx      context.Context
	cancel   context.CancelFunc
	sent     chan struct{} // has a value after each round
}

// latest returns an agent's last loop, which may have ended, or nil.
func (r *runner) latest(a agent.Agent) *loop {
	if a == nil {
		return nil
	}
	return r.loops.Of(a.Session()).Load()
}

func (l *loop) running() bool { return l != nil && l.ctx.Err() == nil }

func (r *runner) stop(a agent.Agent) string {
	l := r.latest(a)
	if !l.running() {
		return "No loop is running."
	}
	l.cancel()
	return "The loop has stopped."
}

func (r *runner) command(_ context.Context, in human.Invocation) (human.CommandResult, error) {
	input, previous := strings.TrimSpace(in.RawInput), r.latest(in.Agent)
	switch {
	case strings.EqualFold(input, "stop") || strings.EqualFold(input, "off"):
		return human.Success(r.stop(in.Agent))
	case input == "" && previous.running():
		return human.Success(previous.describe())
	case input == "":
		return human.Success("No loop is running. /loop [interval] <prompt> starts one.")
	}
	l, err := parse(input)
	if err != nil {
		return human.CommandResult{}, err
	}
	l.ctx, l.cancel = context.WithCancel(in.Agent.Ctx().Lifetime())
	if replaced := r.loops.Of(in.Agent.Session()).Swap(l); replaced != nil {
		replaced.cancel()
	}
	r.c.Go(func(lifetime context.Context) {
		defer l.cancel()
		defer context.AfterFunc(lifetime, l.cancel)()
		if err := r.run(l, in.Agent); err != nil && l.running() {
			r.c.Log().Warn("the loop has stopped: " + err.Error())
		}
	})
	return human.Success(l.describe())
}

func (l *loop) describe() string {
	when := "after each turn"
	if l.interval > 0 {
		when = "every " + l.interval.String()
	}
	return fmt.Sprintf("Repeating %s, until /loop stop: %s", when, l.prompt)
}

func parse(input string) (*loop, error) {
	l := &loop{prompt: input, sent: make(chan struct{}, 1)}
	if words := strings.Fields(input); len(words) > 0 {
		if interval, ok := parseInterval(words[0]); ok {
			if interval < time.Second {
				return nil, errors.New("the interval must be at least 1s")
			}
			l.interval, l.prompt = interval, strings.TrimSpace(input[len(words[0]):])
		}
	}
	if name, _, ok := human.ParseCommand(l.prompt); l.prompt == "" || ok && name == "loop" {
		return nil, errors.New(usage)
	}
	return l, nil
}

// parseInterval reads 90s, 5m, 5min, 1h30m or 2d. A bare number is part of the prompt.
func parseInterval(word string) (time.Duration, bool) {
	if days, ok := strings.CutSuffix(word, "d"); ok {
		hours, err := time.ParseDuration(days + "h")
		return 24 * hours, err == nil
	}
	interval, err := time.ParseDuration(strings.NewReplacer("min", "m", "sec", "s", "hr", "h").Replace(word))
	return interval, err == nil && word != "0"
}

func (r *runner) run(l *loop, a agent.Agent) error {
	for round := 1; ; round++ {
		if err := cmp.Or(a.WhenIdle(l.ctx), l.ctx.Err()); err != nil {
			return err
		}
		from, next := a.Session().Seq(), time.After(l.interval)
		if err := cmp.Or(r.send(l, a), a.WhenIdle(l.ctx)); err != nil {
			return err
		}
		for e := range a.Session().Since(from, string(session.TurnEnd)) {
			if ended, _ := session.TurnEnd.Of(e); ended.Reason.Kind != session.Completed {
				return fmt.Errorf("its turn ended as %s", ended.Reason.Kind)
			}
		}
		if l.interval == 0 && round >= r.MaxRounds {
			return fmt.Errorf("it has run %d times", round)
		}
		select {
		case <-next:
		case <-l.ctx.Done():
		}
	}
}

// send runs the prompt as if the user had typed it.
func (r *runner) send(l *loop, a agent.Agent) error {
	ran, err := driver.Submit(l.ctx, r.c, a, llm.Text(l.prompt))
	if ran != nil && ran.Kind == human.CommandFailed {
		err = errors.New(ran.Text)
	}
	select {
	case l.sent <- struct{}{}:
	default:
	}
	return err
}

// linger keeps an unattended run going until the next round or the loop's end.
func (r *runner) linger(ctx context.Context, subject agent.Subject) (bool, error) {
	l := r.latest(subject.Agent)
	if !l.running() {
		return false, nil
	}
	select {
	case <-l.sent:
	case <-l.ctx.Done():
	case <-ctx.Done():
	}
	return true, ctx.Err()
}
