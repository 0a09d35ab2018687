package human

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Require asks a person about this one action, and returns why it may not go
// ahead, or nil. The card, if any, is shown in place of the call's.
func Require(ctx context.Context, c *kernel.Context, call *tool.Call, reason string, card *tool.Card) (err error) {
	outcome := Unavailable
	if approvals, ok := Approval.Lookup(c); ok {
		request := ApprovalFor(call, reason)
		request.Card, request.Call = card, nil // so that no rule answers it, or is made from it
		outcome, err = approvals.Request(ctx, request)
	}
	if err != nil || outcome == AllowedOnce {
		return err
	}
	return errors.New(outcome.Refusal())
}
