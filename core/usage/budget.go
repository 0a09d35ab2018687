package usage

import (
	"errors"
	"math"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/kernel"
)

// BudgetService limits what agents spend.
var BudgetService = kernel.Key[Budgets]{Name: "budget"}

// The codes with which a budget ends a turn.
const (
	CodeMaxSteps  = "MAX_STEPS"
	CodeMaxTokens = "MAX_TOTAL_TOKENS"
	CodeMaxCost   = "MAX_COST"
	// CodeUnmetered means that a limit cannot be kept, for want of a price or of reported usage.
	CodeUnmetered = "UNMETERED"
)

// Budgets stops a turn before the first request that would start beyond a limit.
type Budgets interface {
	// Limit binds an agent and its subagents until c unloads or the agent ends.
	// All budgets apply at once, the configured one included.
	Limit(c *kernel.Context, a agent.Agent, budget Budget) (kernel.Dispose, error)
}

// Limits are for one turn, subagents included. Zero means no limit.
type Limits struct {
	MaxSteps int `json:"maxSteps,omitzero"`
	// MaxTokens counts input, cached or not, and output.
	MaxTokens int     `json:"maxTokens,omitzero"`
	MaxCost   float64 `json:"maxCost,omitzero"`
}

// Validate refuses limits that mean nothing.
func (l Limits) Validate() error {
	if l.MaxSteps < 0 || l.MaxTokens < 0 || l.MaxCost < 0 || math.IsNaN(l.MaxCost) || math.IsInf(l.MaxCost, 0) {
		return errors.New("maxSteps, maxTokens and maxCost must be positive numbers, or 0 for no limit")
	}
	return nil
}

// Budget is limits for one agent.
type Budget struct {
	Limits
	// AcrossTurns counts from now on instead of afresh in each turn.
	AcrossTurns bool `json:"acrossTurns,omitzero"`
	// Advice ends the message of a stop: how to go on.
	Advice string `json:"advice,omitzero"`
}
