// Package usage provides the ledger of tokens and cost, and /usage.
//
// A session's log holds all that it is charged for: its own replies, and an
// event for each request of its subagents, summaries and titles. Costs are
// worked out when asked for, so a corrected price corrects the past too.
package usage

import (
	"errors"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row session-usage.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name: "dsh:usage",
	Setup: func(c *kernel.Context, row Config) error {
		config, err := settings.Bind(c.AsFallback(), "usage", row)
		if err != nil {
			return err
		}
		l := &ledger{c: c, config: config, sources: kernel.NewTable[priceSource](c, kernel.TableOptions{Kind: "source of prices"})}
		session.Appended.On(c, l.chargeParent)
		c.Mount(command, kernel.Options{})
		return usage.Service.Provide(c, l)
	},
})

type ledger struct {
	c       *kernel.Context
	config  func() *Config
	sources *kernel.Table[priceSource]
	tallies session.Local[liveTally]
}

type liveTally struct {
	sync.Mutex
	tally
}

func (l *ledger) Of(s *session.Session) usage.Report {
	report := l.report(l.tallies.Of(s).snapshot(s.Log(), s.Header().SeedLength))
	if meter, ok := usage.MeterService.Lookup(l.c); ok {
		report.Context = meter.Context(s)
	}
	return report
}

func (l *ledger) OfHistory(h *session.History) usage.Report {
	return l.report(new(liveTally).snapshot(h.Log(), h.Header().SeedLength))
}

func (l *ledger) Track(s *session.Session, seq int) func() usage.Totals {
	t := new(liveTally)
	return func() usage.Totals { return l.report(t.snapshot(s.Log(), seq)).Totals }
}

func (l *ledger) Record(s *session.Session, spend usage.Spend) error {
	if spend.Provider == "" || spend.Model == "" || spend.Purpose == "" {
		return errors.New("a request to record needs a provider, a model and a purpose")
	}
	_, err := usage.Spent.Append(s, spend)
	return err
}

// chargeParent copies a subagent's request to its parent's log, where it is heard again for the next ancestor.
func (l *ledger) chargeParent(added session.Appendix) {
	kind := added.Event.Type
	if kind != string(replied) && kind != string(usage.Spent) || added.Session.Header().DelegationDepth == 0 {
		return
	}
	agents, ok := agent.Service.Lookup(l.c)
	if !ok {
		return
	}
	parent := agent.Parent(agents.Get(added.Session.ID()))
	spend, ok := spendOf(added.Event)
	if parent == nil || !ok {
		return
	}
	if spend.Purpose == "" {
		spend.Purpose = usage.ForSubagent
	}
	if err := l.Record(parent.Session(), spend); err != nil && !errors.Is(err, session.ErrClosed) {
		l.c.Log().Warn("a subagent's usage could not be added to its parent's", "error", err)
	}
}
