package agent

import (
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
)

// The events of a request that is sent again.
const (
	RetryScheduled session.Kind[ScheduledRetry] = "llm/retry"
	RetryStarted   session.Kind[RetryAttempt]   = "llm/retry-started"
)

// RetryAttempt names a retry. Those of one request share an ID, and Retry counts them from 1.
type RetryAttempt struct {
	ID string `json:"retryId"`
	session.Step
	Retry int `json:"retry"`
}

// ScheduledRetry is logged before the wait. MaxRetries is zero if there is no limit.
type ScheduledRetry struct {
	RetryAttempt
	Provider   string       `json:"provider"`
	Mode       string       `json:"mode"`
	PolicyKey  string       `json:"policyKey"`
	MaxRetries int          `json:"maxRetries,omitzero"`
	DelayMs    float64      `json:"delayMs"`
	Failure    *llm.Failure `json:"failure"`
}
