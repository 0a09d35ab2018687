package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/goal"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/plugins/tui/paint"
)

// state is what the screen says about an agent beside its conversation.
type state struct {
	facts  []fact
	title  string
	todos  []plan.Todo
	queued []*llm.Message
}

// fact is a part of the status line. On a narrow screen, those of the lowest rank go first.
type fact struct {
	text string
	rank int
}

func (u *ui) describe(a agent.Agent) (st state) {
	s, model := a.Session(), a.Model()
	add := func(rank int, style paint.Style, text string) {
		st.facts = append(st.facts, fact{style.On(paint.OneLine(text)), rank})
	}
	if mode, ok := plan.Service.Lookup(u.c); ok && mode.Get(a).Active {
		add(9, paint.Magenta.And(paint.Bold), "plan mode")
	}
	add(6, paint.Dim, model.Model+" "+model.ReasoningEffort)
	if presets, ok := preset.Service.Lookup(u.c); ok && presets.Current(a) != preset.Standard {
		add(1, paint.Dim, presets.Current(a))
	}
	if presets, ok := machine.Permissions.Lookup(u.c); ok && presets.Current(s) == string(machine.FullAccess) {
		add(8, paint.Red, presets.Current(s))
	} else if ok {
		add(3, paint.Dim, presets.Current(s))
	}
	if goals, ok := goal.Service.Lookup(u.c); ok {
		if g := goals.Get(a); g != nil && g.Phase != goal.Complete {
			phase := g.Phase
			if phase == goal.Active && g.Activation == goal.Disarmed { // after Esc, a resume or a rewind
				phase = goal.Paused
			}
			add(7, paint.Magenta, fmt.Sprintf("goal %s %d/%d", phase, g.RoundsStarted, g.MaxRounds))
		}
	}
	if ledger, ok := usage.Service.Lookup(u.c); ok {
		describeUsage(ledger.Of(s), add)
	}
	named, _ := title.Changed.Latest(s)
	list, _ := plan.TodosWritten.Latest(s)
	st.title, st.todos, st.queued = paint.OneLine(named.Title), list.Todos, typedIn(a.Inbox())
	return st
}

func describeUsage(report usage.Report, add func(int, paint.Style, string)) {
	if window := report.Context.Window; window > 0 {
		percent, style := 100*report.Context.Tokens/window, paint.Dim
		if percent >= 75 {
			style = paint.Yellow
		}
		add(5, style, fmt.Sprintf("context %d%%", percent))
	}
	if report.PromptTokens() == 0 {
		return
	}
	add(2, paint.Dim, fmt.Sprintf("cache %.0f%%", 100*report.CacheHitRate()))
	if report.Cost != nil {
		add(4, paint.Dim, usage.FormatCost(report.Cost))
	} else {
		add(4, paint.Dim, usage.FormatTokens(report.Tokens())+" tokens")
	}
}

// typedIn lists the user's messages that the model has not seen.
func typedIn(inbox agent.Inbox) []*llm.Message {
	return slices.DeleteFunc(slices.Concat(inbox.NextStep(), inbox.NextTurn()), func(m *llm.Message) bool { return m.Source.Kind != llm.FromUser })
}

func (st state) line(width int) string {
	for facts := slices.Clone(st.facts); ; {
		var texts []string
		for _, f := range facts {
			texts = append(texts, f.text)
		}
		if line := "  " + strings.Join(texts, paint.Dim.On(" · ")); paint.Width(line) <= width || len(facts) <= 1 {
			return line
		}
		facts = without(facts, slices.MinFunc(facts, func(a, b fact) int { return cmp.Compare(a.rank, b.rank) }))
	}
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
