package acp

import (
	"cmp"
	"context"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/rpc"
)

type promptParams struct {
	target
	Prompt []part `json:"prompt"`
}

// errand is a prompt, from its arrival until its answer is queued.
type errand struct {
	ctx      context.Context
	stop     context.CancelFunc
	answered chan struct{}
}

// prompt takes one at a time. A client may send the next as soon as it has cancelled the last.
func (s *server) prompt(ctx context.Context, request *rpc.Request, p promptParams) (answer any, err error) {
	defer func() {
		if err != nil && s.ending() {
			answer, err = object{"stopReason": "cancelled"}, nil
		}
	}()
	place, err := s.seat(p.SessionID)
	if err != nil {
		return nil, err
	}
	last := place.latest.Load()
	if last != nil && last.ctx.Err() == nil {
		return nil, rpc.Invalid("the session is still busy with a prompt; wait for its answer, or send session/cancel")
	}
	mine := &errand{answered: make(chan struct{})}
	mine.ctx, mine.stop = context.WithCancel(ctx)
	defer mine.stop()
	request.After = func() {
		close(mine.answered)
		place.latest.CompareAndSwap(mine, nil) // the seat may be kept for days
	}
	place.latest.Store(mine)
	request.Yield()
	if last != nil {
		<-last.answered
	}
	t, err := s.hold(ctx, place) // only now, as that prompt may have been a rewind
	if err != nil {
		return nil, err
	}
	defer t.release()
	return t.answer(mine.ctx, p.Prompt)
}

func (t *thread) answer(turn context.Context, prompt []part) (_ any, err error) {
	if turn.Err() != nil {
		return object{"stopReason": "cancelled"}, nil
	}
	from := t.Agent.Session().Seq()
	t.failure.Store(nil)
	if err = t.submit(turn, prompt); err == nil {
		err = t.Agent.WhenIdle(turn)
	}
	// The rest must happen after a cancel too, and only the server's end cuts it short.
	lasting, cancelled := t.lasting, turn.Err() != nil
	if cancelled {
		driver.Cancel(t.Agent)
		err = t.Agent.WhenIdle(lasting)
	}
	if err = cmp.Or(err, t.feed.CatchUp(lasting), t.followRewind(lasting)); err != nil {
		return nil, err
	}
	if cancelled {
		return object{"stopReason": "cancelled"}, nil
	}
	return t.verdict(from)
}

func (t *thread) submit(ctx context.Context, parts []part) error {
	content, err := t.content(ctx, parts)
	if err != nil {
		return err
	}
	_, err = driver.Submit(ctx, t.c, t.Agent, content...)
	return err
}

// verdict says how the last turn since the event with seq from ended.
func (t *thread) verdict(from int) (any, error) {
	var ended session.EndedTurn
	if last := t.Agent.Session().Latest(string(session.TurnEnd)); last != nil && last.Seq >= from {
		ended, _ = session.TurnEnd.Of(last)
	}
	if failure := t.failure.Load(); failure != nil && ended.Reason.Kind != session.Completed {
		return nil, &rpc.Error{Code: rpc.InternalError, Message: failure.Code + ": " + failure.Message, Data: object{"code": failure.Code}}
	}
	reasons := map[session.EndKind]string{session.MaxTokens: "max_tokens", session.Aborted: "cancelled", session.Blocked: "refusal"}
	return object{"stopReason": cmp.Or(reasons[ended.Reason.Kind], "end_turn")}, nil
}

func (s *server) cancel(_ context.Context, _ *rpc.Request, p target) (any, error) {
	place, err := s.seat(p.SessionID)
	if err == nil {
		place.interrupt(s.thread(place.id))
	}
	return nil, err
}

// interrupt stops the seat's prompt, and its thread if it has one.
func (place *seat) interrupt(t *thread) {
	if last := place.latest.Load(); last != nil {
		last.stop()
	}
	if t != nil {
		driver.Cancel(t.Agent)
	}
}
