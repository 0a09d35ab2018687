// Package usage is what sessions spend: tokens, money and room in the context
// window, and the budgets that limit them. Money is in US dollars, and an
// amount that is not known is absent, never zero.
package usage

import (
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Service adds up sessions' requests and prices them.
var Service = kernel.Key[Ledger]{Name: "usage"}

// Ledger derives usage from the log, so it is the same after a restart.
type Ledger interface {
	// Of reports on a live session. It reads only the events that are new since
	// the last call, so an interface may call it whenever it draws.
	Of(s *session.Session) Report
	// Record counts a request made for a session outside its conversation.
	Record(s *session.Session, spend Spend) error
	// Price is a model's price at a time in epoch milliseconds, or nil if it is unknown.
	Price(provider, model string, at int64) *Price
	// RegisterPrices adds a source of prices, which returns nil for a model that it
	// does not know. The user's table and the built-in prices go before it.
	RegisterPrices(c *kernel.Context, source func(provider, model string, at int64) *Price) (kernel.Dispose, error)

	// OfHistory reports on a stored session, without its context use.
	//
	//dsh:goonly
	OfHistory(h *session.History) Report
	// Track returns a function that gives a session's totals from the event with seq on.
	//
	//dsh:goonly
	Track(s *session.Session, seq int) func() Totals
}

// Report is a session's usage, with that of its subagents, summaries and
// titles. A fork does not count what it inherited.
type Report struct {
	Totals
	// Parts splits the totals by model and purpose, in order of first use.
	Parts []Part `json:"parts"`
	// Context is zero if nothing measures it.
	Context Context `json:"context"`
	// TokensPerSecond is the output speed of the last reply that was long enough to time, or zero.
	TokensPerSecond float64 `json:"tokensPerSecond,omitzero"`
}

// Part is the usage of one model for one purpose.
type Part struct {
	Source
	Totals
}

// Source says which model was asked and why.
type Source struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Purpose is empty for the conversation, [ForSubagent], or the request's own.
	Purpose string `json:"purpose,omitzero"`
}

// ForSubagent is the purpose of the steps of a session's descendants.
const ForSubagent = "subagent"

// Totals adds up requests.
type Totals struct {
	llm.Usage
	Requests int `json:"requests"`
	// Steps counts the requests of the conversation and of subagents' conversations.
	Steps int `json:"steps"`
	// Unreported counts the finished requests for which the provider gave no usage.
	Unreported int `json:"unreported,omitzero"`
	// Cost is nil if any request is unpriced or unreported.
	Cost *float64 `json:"cost,omitzero"`
	// Unpriced lists the models without a price, as provider/model.
	Unpriced []string `json:"unpriced,omitzero"`
}

// PromptTokens counts all input, cached or not.
func (t Totals) PromptTokens() int { return t.InputTokens + t.CacheReadTokens + t.CacheWriteTokens }

// Tokens counts all input and output.
func (t Totals) Tokens() int { return t.PromptTokens() + t.OutputTokens }

// CacheHitRate is the share of the input that came from the provider's cache, from 0 to 1.
func (t Totals) CacheHitRate() float64 {
	return float64(t.CacheReadTokens) / float64(max(t.PromptTokens(), 1))
}

// Context is how full the model's window is.
type Context struct {
	// Tokens is the expected size of the next request.
	Tokens int `json:"tokens"`
	// Window is zero if it is unknown, as before the first request.
	Window int `json:"window,omitzero"`
}

// Price is in dollars for a million tokens. An absent cache price is Input.
type Price struct {
	Input      float64  `json:"input"`
	Output     float64  `json:"output"`
	CacheRead  *float64 `json:"cacheRead,omitzero"`
	CacheWrite *float64 `json:"cacheWrite,omitzero"`
}

// Spent logs a request that is not one of the session's own steps.
const Spent session.Kind[Spend] = "usage/spent"

// Spend is one request. Usage is nil if the provider gave none.
type Spend struct {
	Source
	Usage *llm.Usage `json:"usage,omitzero"`
}

// Count records a side request's reply, if there is a ledger and anything to pay for.
func Count(c *kernel.Context, s *session.Session, request *llm.Request, reply *llm.Reply) {
	if ledger, ok := Service.Lookup(c); ok && (reply.Usage != nil || reply.Reason().Failure == nil) {
		// A log that cannot be written says so at the session's next event.
		_ = ledger.Record(s, Spend{Source{request.Provider, request.Model, request.Purpose}, reply.Usage})
	}
}
