// Package budget ends a turn that has used up its steps, tokens or money.
//
// It checks before each request, when every call has its result and the user's
// messages are in the log, so a stopped session goes on where it was. A limit
// that cannot be measured stops the turn too.
package budget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/kernel"
)

const configuredAdvice = "send a message to go on, or change budget in settings.yaml"

// Plugin is the row turn-budget. Its config is also the settings namespace budget.
var Plugin = kernel.Define(kernel.Spec[usage.Limits]{
	Name: "dsh:budget",
	Setup: func(c *kernel.Context, row usage.Limits) error {
		config, err := settings.Bind(c.AsFallback(), "budget", row)
		if err != nil {
			return err
		}
		b := &budgets{c: c, config: config}
		// First, so as to see the model that the other listeners have chosen.
		agent.Request.On(c, b.admit, kernel.Prepend)
		agent.InUse.On(c, limited)
		return usage.BudgetService.Provide(c, b)
	},
})

type budgets struct {
	c      *kernel.Context
	config func() *usage.Limits
}

// accounts outlive the row, so that reloading it lifts no limit.
var accounts session.Local[account]

// account is one agent's budgets.
type account struct {
	sync.Mutex
	configured binding
	bindings   []*binding
}

// binding is a budget with a count of what has been spent since the event from.
type binding struct {
	usage.Budget
	from   int
	ledger usage.Ledger
	spent  func() usage.Totals
}

func (b *budgets) Limit(c *kernel.Context, a agent.Agent, budget usage.Budget) (kernel.Dispose, error) {
	if a == nil {
		return nil, errors.New("a budget needs an agent")
	}
	if err := budget.Validate(); err != nil {
		return nil, err
	}
	own, added := accounts.Of(a.Session()), &binding{Budget: budget, from: a.Session().Seq()}
	own.Lock()
	own.bindings = append(own.bindings, added)
	own.Unlock()
	return c.Defer("budget", func() {
		own.Lock()
		defer own.Unlock()
		own.bindings = slices.DeleteFunc(own.bindings, func(other *binding) bool { return other == added })
	}), nil
}

// limited keeps an agent with a plugin's budget in memory, as leaving would lift the limit.
func limited(_ context.Context, subject agent.Subject) (bool, error) {
	own := accounts.Of(subject.Agent.Session())
	own.Lock()
	defer own.Unlock()
	return len(own.bindings) > 0, nil
}

func (b *budgets) admit(ctx context.Context, step agent.Step, next kernel.Next[llm.CallConfig]) (llm.CallConfig, error) {
	call, err := next(ctx)
	if err != nil {
		return call, err
	}
	configured := usage.Budget{Limits: *b.config(), Advice: configuredAdvice}
	for payer := range agent.Lineage(step.Agent) {
		for _, bill := range b.bills(payer.Session(), configured) {
			if err := bill.check(call.Selection); err != nil {
				return call, err
			}
		}
	}
	return call, nil
}

// bills returns copies of a session's bindings that have limits, each ready to count.
func (b *budgets) bills(s *session.Session, configured usage.Budget) (bills []bill) {
	own := accounts.Of(s)
	own.Lock()
	defer own.Unlock()
	own.configured.Budget = configured
	for _, one := range append([]*binding{&own.configured}, own.bindings...) {
		if one.Limits == (usage.Limits{}) {
			continue
		}
		from := one.from
		if start := s.Latest(string(session.TurnStart)); start != nil && !one.AcrossTurns {
			from = start.Seq
		}
		if ledger, _ := usage.Service.Lookup(b.c); ledger != one.ledger || from != one.from {
			if one.from, one.ledger = from, ledger; ledger != nil {
				one.spent = ledger.Track(s, from)
			}
		}
		bills = append(bills, bill(*one))
	}
	return bills
}

type bill binding

func (b bill) stop(code, format string, args ...any) error {
	return llm.Fail(code, "%s; %s", fmt.Sprintf(format, args...), cmp.Or(b.Advice, "a plugin set this limit"))
}

func (b bill) check(next llm.Selection) error {
	if b.ledger == nil {
		return llm.Fail(usage.CodeUnmetered, "a budget needs the row session-usage, which is off")
	}
	spent := b.spent()
	if b.MaxCost > 0 && b.ledger.Price(next.Provider, next.Model, time.Now().UnixMilli()) == nil {
		spent.Unpriced = []string{next.Provider + "/" + next.Model}
	}
	switch {
	case b.MaxSteps > 0 && spent.Steps >= b.MaxSteps:
		return b.stop(usage.CodeMaxSteps, "stopped after %d steps, with a limit of %d", spent.Steps, b.MaxSteps)
	case b.MaxTokens > 0 && spent.Tokens() >= b.MaxTokens:
		return b.stop(usage.CodeMaxTokens, "stopped after %d tokens, with a limit of %d", spent.Tokens(), b.MaxTokens)
	case b.MaxCost > 0 && len(spent.Unpriced) > 0:
		return llm.Fail(usage.CodeUnmetered, "the cost limit cannot be kept, as no price is known for %s; add it under usage.prices in settings.yaml",
			strings.Join(spent.Unpriced, ", "))
	case b.MaxTokens > 0 && spent.Unreported > 0, b.MaxCost > 0 && spent.Cost == nil:
		return llm.Fail(usage.CodeUnmetered, "the limit on tokens or cost cannot be kept, as the provider reports no usage; limit steps instead")
	case b.MaxCost > 0 && *spent.Cost >= b.MaxCost:
		return b.stop(usage.CodeMaxCost, "stopped after spending %s, with a limit of $%g", usage.FormatCost(spent.Cost), b.MaxCost)
	}
	return nil
}
