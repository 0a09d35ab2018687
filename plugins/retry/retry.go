// Package retry sends a failed model request again, as its provider's policy says.
//
// Each retry is logged before its wait, and cancelling the turn ends the wait. A
// billing error is never retried, and no request is sent sooner than its server asked.
package retry

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

const (
	// longestWaitMs is the longest Retry-After that is waited for, unless the policy allows more.
	longestWaitMs = 5 * 60 * 1000
	// maxDelayMs is the longest delay that the log's format holds.
	maxDelayMs = math.MaxInt32
	always     = "always"
)

// Plugin is the llm-retry row.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "@deepseek-ai/dsh-llm-retry",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		agent.RequestError.On(c, func(ctx context.Context, failed agent.FailedRequest, next kernel.Next[*agent.Recovery]) (*agent.Recovery, error) {
			return respond(ctx, c, failed, next)
		})
		return nil
	},
})

func respond(ctx context.Context, c *kernel.Context, failed agent.FailedRequest, next kernel.Next[*agent.Recovery]) (*agent.Recovery, error) {
	policy, failure, log := failed.RetryPolicy, failed.Failure, failed.Agent.Session()
	if policy == nil || failure.Code == llm.CodeQuota || failure.Code == llm.CodeAborted {
		return next(ctx)
	}
	retry := following(log, failed)
	switch {
	case policy.Mode == always:
		// A listener that can mend the cause, as by compacting, goes before a plain repeat.
		if recovery, err := next(ctx); recovery != nil || err != nil {
			return recovery, err
		}
	case retry.Retry > policy.MaxRetries || !slices.Contains(policy.RetryableCodes, failure.Code):
		return next(ctx)
	case failure.RetryAfterMs > max(longestWaitMs, policy.MaxDelayMs):
		return tooLong(ctx, failure, next)
	}
	if _, err := agent.RetryScheduled.Append(log, retry); err != nil {
		return nil, err
	}
	select {
	case <-time.After(duration(retry.DelayMs)):
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.Lifetime().Done():
		return nil, nil
	}
	if _, err := agent.RetryStarted.Append(log, retry.RetryAttempt); err != nil {
		return nil, err
	}
	return &agent.Recovery{Kind: agent.Retry}, nil
}

// tooLong tells the user when to come back, unless another listener has a way on.
func tooLong(ctx context.Context, failure *llm.Failure, next kernel.Next[*agent.Recovery]) (*agent.Recovery, error) {
	if recovery, err := next(ctx); recovery != nil || err != nil {
		return recovery, err
	}
	return nil, fmt.Errorf("%w; the server asks for a wait of %v, so try again then", failure, duration(failure.RetryAfterMs).Round(time.Second))
}

func duration(ms float64) time.Duration {
	return time.Duration(min(ms, maxDelayMs) * float64(time.Millisecond))
}

// following describes the next retry. The count is the log's, so it outlives a reload of this plugin.
func following(log *session.Session, failed agent.FailedRequest) agent.ScheduledRetry {
	policy := failed.RetryPolicy
	retry := agent.ScheduledRetry{
		RetryAttempt: agent.RetryAttempt{Step: session.Step{Turn: failed.Turn, Step: failed.Step.Step}, Retry: 1},
		Provider:     failed.Provider, Mode: always, PolicyKey: keyOf(policy), Failure: failed.Failure,
	}
	if policy.Mode != always {
		retry.Mode, retry.MaxRetries = "normal", policy.MaxRetries
	}
	since := 0
	if start := log.Latest(string(session.StepStart)); start != nil {
		since = start.Seq
	}
	for event := range log.Since(since, string(agent.RetryScheduled)) {
		if past, ok := agent.RetryScheduled.Of(event); ok && past.Step == retry.Step && past.Provider == retry.Provider && past.PolicyKey == retry.PolicyKey {
			retry.ID, retry.Retry = past.ID, past.Retry+1
		}
	}
	retry.ID = cmp.Or(retry.ID, uuid.NewString())
	retry.DelayMs = min(math.Ceil(max(backoff(policy, retry.Retry), failed.Failure.RetryAfterMs)), maxDelayMs)
	return retry
}

func backoff(policy *llm.RetryPolicy, retry int) float64 {
	doubled := min(math.Ldexp(policy.InitialDelayMs, retry-1), policy.MaxDelayMs)
	return min(doubled*(1+policy.JitterRatio*(2*rand.Float64()-1)), policy.MaxDelayMs)
}

// keyOf tells policies apart in the log: a changed policy counts anew.
func keyOf(p *llm.RetryPolicy) string {
	key := []any{p.Mode}
	if p.Mode != always {
		key = append(key, p.MaxRetries, slices.Sorted(slices.Values(p.RetryableCodes)))
	}
	return string(jsonx.Must(append(key, p.InitialDelayMs, p.MaxDelayMs, p.JitterRatio)))
}
