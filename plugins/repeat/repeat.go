// Package repeat warns, and then stops, a turn that goes in circles: one that
// repeats calls, singly or in a cycle, without any new call or result.
package repeat

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"path"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	// Thresholds are the counts that draw a warning.
	Thresholds []int `json:"thresholds"`
	// StopAfter is the count that ends the turn; 0 never does.
	StopAfter int `json:"stopAfter"`
	// Include and Exclude are patterns of tool names. An empty Include means all.
	Include               []string `json:"include,omitzero"`
	Exclude               []string `json:"exclude,omitzero"`
	ArgumentsPreviewChars int      `json:"argumentsPreviewChars"`
}

// Validate checks the counts.
func (c *Config) Validate() error {
	if c.StopAfter < 0 || c.StopAfter == 1 || slices.ContainsFunc(c.Thresholds, func(n int) bool { return n < 2 }) {
		return errors.New("thresholds and stopAfter count from 2, the first repeat")
	}
	return nil
}

// Plugin is the row repeat-tool-reminder.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-repeat-tool-reminder",
	Defaults: Config{Thresholds: []int{3, 5, 8}, StopAfter: 12, ArgumentsPreviewChars: 500},
	Setup: func(c *kernel.Context, config Config) error {
		w := &watcher{config: config, seed: maphash.MakeSeed()}
		tool.PostExecute.On(c, w.count)
		agent.PreStep.On(c, w.stop)
		return nil
	},
})

type watcher struct {
	config Config
	seed   maphash.Seed
	turns  session.Local[tally]
}

// tally is one turn's calls, each known by a hash of its name, arguments and result.
type tally struct {
	sync.Mutex
	seen    map[uint64]struct{}
	repeats map[uint64]int // since the last new one
	stuckOn string
}

func (t *tally) add(key uint64) int {
	if _, ok := t.seen[key]; !ok {
		if t.seen == nil {
			t.seen, t.repeats = map[uint64]struct{}{}, map[uint64]int{}
		}
		t.seen[key], t.stuckOn = struct{}{}, ""
		clear(t.repeats)
	}
	t.repeats[key]++
	return t.repeats[key]
}

func (w *watcher) count(ctx context.Context, outcome tool.Outcome, next kernel.Next[tool.Review]) (tool.Review, error) {
	review, err := next(ctx)
	call := outcome.Call
	if err != nil || call.Agent == nil || call.Parent != nil || !w.watches(call.Name) {
		return review, err
	}
	t := w.turns.Of(call.Agent.Session())
	t.Lock()
	defer t.Unlock()
	count := t.add(w.hash(outcome))
	if w.config.StopAfter > 0 && count >= w.config.StopAfter {
		t.stuckOn = call.Name
	}
	if slices.Contains(w.config.Thresholds, count) {
		text := fmt.Sprintf("You have called %s with %s %d times and got the same result each time. "+
			"It will not change: use the result that you have, try another way, or tell the user what is in the way.",
			call.Name, cut.Head(string(call.Arguments), w.config.ArgumentsPreviewChars), count)
		review.AdditionalContexts = append(review.AdditionalContexts, llm.Notice("repeat-tool-reminder", "Repeated call of "+call.Name, text))
	}
	return review, nil
}

func (w *watcher) watches(name string) bool {
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return ok
	}
	return (len(w.config.Include) == 0 || slices.ContainsFunc(w.config.Include, matches)) && !slices.ContainsFunc(w.config.Exclude, matches)
}

func (w *watcher) hash(outcome tool.Outcome) uint64 {
	arguments := outcome.Call.Arguments.Clone()
	_ = arguments.Format(jsontext.ReorderRawObjects(true)) // if it fails, the text counts as it is
	return maphash.Comparable(w.seed, [...]string{outcome.Call.Name, string(arguments), llm.TextOf(outcome.Result.Content)})
}

func (w *watcher) stop(ctx context.Context, proposal agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
	t := w.turns.Of(proposal.Agent.Session())
	t.Lock()
	if proposal.Step.Step == 1 || slices.ContainsFunc(proposal.Messages, func(m *llm.Message) bool { return m.Source.Kind == llm.FromUser }) {
		t.seen, t.stuckOn = nil, ""
	}
	stuckOn := t.stuckOn
	t.Unlock()
	if stuckOn != "" {
		return agent.Admission{}, llm.Fail("REPEATED_CALL", "stopped: the model called %s %d times with the same arguments and result", stuckOn, w.config.StopAfter)
	}
	return next(ctx)
}
