// Package compact keeps histories within their models' windows.
//
// A call is never parted from its result, and the user's requests stay word
// for word beside the summary as far as there is room. Every request for a
// summary fits the window. If none can be had, the turn goes on regardless.
package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/compaction"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row compaction-basic.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-compaction-basic",
	Defaults: Config{Auto: true},
	Setup: func(c *kernel.Context, config Config) error {
		// As a child, so that switching off the meter does not stop the start.
		c.Mount(metered, kernel.Options{ID: c.Fiber().ID(), Config: config})
		return nil
	},
})

var metered = kernel.Define(kernel.Spec[Config]{
	Name:  "compaction-basic/engine",
	Needs: []kernel.Dep{llm.Service, usage.MeterService},
	Setup: func(c *kernel.Context, config Config) error {
		e := &engine{c: c, config: config, models: llm.Service.Get(c), meter: usage.MeterService.Get(c)}
		if config.Auto {
			// First, so that other listeners can send again what the summary has replaced.
			agent.PreStep.On(c, e.beforeStep, kernel.Prepend)
			agent.Request.On(c, e.fitReply)
			agent.RequestError.On(c, e.afterRefusal)
		}
		return compaction.Service.Provide(c, e)
	},
})

// Command is the row command-compact.
var Command = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "@deepseek-ai/dsh-command-compact",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		c.Mount(command, kernel.Options{})
		return nil
	},
})

var command = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "command-compact/command",
	Needs: []kernel.Dep{compaction.Service, human.CommandService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		info := human.CommandInfo{Name: "compact", Description: "Replace the conversation so far with a summary", Input: &human.CommandInput{Hint: "[what matters most]"}}
		return human.Offer(c, info, func(ctx context.Context, in human.Invocation) (human.CommandResult, error) {
			result, err := compaction.Service.Get(c).CompactNow(ctx, in.Agent, in.CommandID, strings.TrimSpace(in.RawInput))
			if err != nil {
				return human.CommandResult{}, fmt.Errorf("nothing was compacted: %w", err)
			}
			if result == nil {
				return human.Success("There is nothing to compact.")
			}
			text := fmt.Sprintf("Compacted %d messages of about %s tokens.", len(result.Seqs), usage.FormatTokens(result.Tokens))
			return human.CommandResult{Kind: human.CommandSucceeded, Text: text, SourceEventSeq: &result.SummarySeq}, nil
		})
	},
})

type engine struct {
	c      *kernel.Context
	config Config
	models llm.Models
	meter  usage.Meter
	states session.Local[state]
}

type state struct {
	// compacting is held from a compaction's start to its end.
	compacting sync.Mutex

	mu sync.Mutex
	// reply is the output limit in header.
	header *session.Event
	reply  int
	model  llm.Selection
	// quietBelow spares a history that could not be shrunk from being tried at every step.
	quietBelow, quietRewrites int
	// refused is the step whose overflow has used up this many retries.
	refused session.Step
	retries int
}

func (e *engine) CompactIfNeeded(ctx context.Context, a agent.Agent, trigger compaction.Trigger) (*compaction.Result, error) {
	switch trigger {
	case compaction.Pressure:
		return e.relieve(ctx, e.job(ctx, a, true), 0)
	case compaction.Overflow:
		return e.rescue(ctx, e.job(ctx, a, false), true)
	}
	return nil, fmt.Errorf("the trigger is pressure or context-overflow, not %q", trigger)
}

func (e *engine) CompactNow(ctx context.Context, a agent.Agent, commandID, focus string) (result *compaction.Result, err error) {
	err = a.RunMaintenance(ctx, func(ctx context.Context) (err error) {
		nodes := a.Session().Nodes()
		if len(nodes) == 0 || len(nodes) == 1 && isCheckpoint(nodes[0].Message) {
			return nil
		}
		j := e.job(ctx, a, true)
		j.asked, j.commandID, j.focus = true, commandID, focus
		if result, err = j.replace(ctx, nodes); err != nil {
			return err
		}
		return a.Session().Commit(session.Synced)
	})
	return result, err
}

func (e *engine) CompactRegion(ctx context.Context, start, end int, a agent.Agent) (*compaction.Result, error) {
	nodes := a.Session().Nodes()
	first := slices.IndexFunc(nodes, func(n session.Node) bool { return n.Seq == start })
	last := slices.IndexFunc(nodes, func(n session.Node) bool { return n.Seq == end })
	if first < 0 || last < first {
		return nil, fmt.Errorf("the surface has no stretch from event %d to event %d", start, end)
	}
	if allowed := cuts(nodes); !slices.Contains(allowed, first) || !slices.Contains(allowed, last+1) {
		return nil, errors.New("that stretch would part a tool call from its result")
	}
	j := e.job(ctx, a, true)
	j.asked = true
	return j.replace(ctx, nodes[first:last+1])
}

// job describes the model of the last request or, if upcoming, that of the next.
func (e *engine) job(ctx context.Context, a agent.Agent, upcoming bool) job {
	s := a.Session()
	own := e.states.Of(s)
	j := job{engine: e, agent: a, s: s, state: own, window: e.meter.Context(s).Window}
	own.mu.Lock()
	if header := s.Latest(string(session.RequestHeader)); header != own.header {
		change, _ := session.RequestHeader.Of(header)
		own.header, own.reply, own.model = header, change.Header.Config.MaxTokens, change.Header.Config.Selection
	}
	j.model, j.reply = own.model, own.reply
	own.mu.Unlock()
	if next := a.Model(); upcoming && (next.Provider != j.model.Provider || next.Model != j.model.Model) {
		// If the model is unknown, its request will say so.
		if info, err := e.models.ResolveModelInfo(ctx, next.Provider, next.Model); err == nil {
			j.model, j.window, j.reply = next, windowOf(info), info.DefaultMaxTokens
		}
	}
	j.rules = new(preset.ConfigFor(s, e.config)).rulesFor(j.model.Provider, j.model.Model)
	return j
}

func windowOf(model llm.Model) int {
	if model.Context == nil {
		return 0
	}
	return model.Context.ContextWindow
}
