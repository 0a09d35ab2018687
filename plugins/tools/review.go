package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
)

// finish runs even after a cancel: what a call did must still be reviewed and reported.
func (r *registry) finish(ctx context.Context, run *run) tool.Result {
	result := r.review(ctx, run)
	tool.Finished.Emit(r.c, tool.Outcome{Call: run.call, Result: result})
	return result
}

func (r *registry) review(ctx context.Context, run *run) tool.Result {
	deferred, concludes := run.call.TakeRequests()
	result := run.result
	result.AdditionalContexts = slices.Concat(deferred, result.AdditionalContexts)
	result.ConcludesTurn = (result.ConcludesTurn || concludes) && !result.IsError

	review, err := tool.PostExecute.Run(ctx, r.c, tool.Outcome{Call: run.call, Result: result}, nil)
	contexts := slices.Concat(result.AdditionalContexts, review.AdditionalContexts)
	if err == nil {
		result, err = run.revise(result, review)
	}
	if err != nil {
		result = tool.Failure(err)
	}
	result.AdditionalContexts = contexts
	return run.finalize(result)
}

func (run *run) revise(result tool.Result, review tool.Review) (tool.Result, error) {
	switch {
	case review.Kind == tool.Block:
		blocked := tool.Failure(errors.New(cmp.Or(llm.TextOf(review.Feedback), "the result was blocked by a policy")))
		if len(review.Feedback) > 0 {
			blocked.Content = review.Feedback
		}
		return blocked, nil
	case review.Kind != tool.Accept:
		return result, fmt.Errorf("a tools/post-execute listener returned the unknown kind %q", review.Kind)
	case review.Value != nil && (review.Content != nil || result.IsError || run.tool == nil):
		return result, errors.New("a tools/post-execute listener may replace the content, or the value of a successful call, but not both")
	case review.Value != nil:
		return run.withValue(result, review.Value)
	case review.Content != nil:
		result.Content = review.Content
	}
	return result, nil
}

// withValue shows a listener's value as the tool would its own.
func (run *run) withValue(result tool.Result, value any) (tool.Result, error) {
	err := run.tool.Owner.Call(func() error {
		presented, err := run.present(tool.Rendered{Value: value})
		result.Shown, result.Value = presented.Shown, value
		return err
	})
	return result, err
}

func (run *run) finalize(result tool.Result) tool.Result {
	if run.tool == nil || run.tool.Value.FinalizeContent == nil {
		return result
	}
	err := run.tool.Owner.Call(func() error {
		content, err := run.tool.Value.FinalizeContent(run.call, result)
		if content != nil {
			result.Content = content
		}
		return err
	})
	if err != nil {
		failure := tool.Failure(err)
		failure.AdditionalContexts = result.AdditionalContexts
		return failure
	}
	return result
}
