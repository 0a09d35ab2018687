package webapi

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/sessiontext"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/jsonx"
)

type rewindRequest struct {
	ref
	undo.Request
	// Resend sends the turn's prompt again, where the user would otherwise get it to edit.
	Resend bool `json:"resend"`
}

// servePast adds the methods that search, export and take back what has been done.
func (h *hub) servePast() error {
	undo.Moved.On(h.c, func(move undo.Move) {
		p := h.hold(move.Agent.ID())
		resend := p.resending.Load()
		h.c.Go(func(ctx context.Context) {
			defer p.release()
			if err := h.moveOn(ctx, move, resend); err != nil {
				h.c.Log().Warn("going on after the rewind: " + err.Error())
			}
		})
	})
	return errors.Join(
		withAgent(h, "session.rewind", h.rewind),
		server.Handle(h.c, "session.rewindPoints", h.rewindPoints),
		server.Handle(h.c, "session.search", func(ctx context.Context, request struct {
			Query string `json:"query"`
		}) (any, error) {
			texts, err := need(h.c, sessiontext.Service)
			if err != nil {
				return nil, err
			}
			return texts.Search(ctx, sessiontext.Query{Text: request.Query})
		}),
		server.Handle(h.c, "session.export", func(ctx context.Context, request struct {
			ref
			Format sessiontext.Format `json:"format"`
		}) (any, error) {
			texts, err := need(h.c, sessiontext.Service)
			if err != nil {
				return nil, err
			}
			return texts.Export(ctx, request.SessionID, request.Format)
		}))
}

// rewindPoints lists the turns, and what going back to the one that is named would do to the files.
func (h *hub) rewindPoints(ctx context.Context, request rewindRequest) (any, error) {
	service, err := need(h.c, undo.Service)
	if err != nil {
		return nil, err
	}
	s, err := h.View(ctx, request.SessionID)
	if err != nil {
		return nil, err
	}
	var preview undo.Diff
	points, err := service.Points(ctx, s)
	if err == nil && len(points) > 0 {
		if request.Turn == 0 {
			request.Turn = points[len(points)-1].Turn
		}
		preview, err = service.Preview(ctx, s, request.Request)
	}
	return map[string]any{"points": points, "turn": request.Turn, "preview": preview, "canRedo": service.CanRedo(s)}, err
}

// rewind outlives a page that reloads, as it may be waiting for the user's answer.
func (h *hub) rewind(_ context.Context, a agent.Agent, request rewindRequest) (any, error) {
	service, err := need(h.c, undo.Service)
	if err != nil {
		return nil, err
	}
	p := h.hold(a.ID())
	defer p.release()
	p.resending.Store(request.Resend)
	defer p.resending.Store(false)
	return service.Rewind(h.c.Lifetime(), a, request.Request)
}

// moveOn makes the session in which a rewind goes on take the old one's place, in the list and in every tab.
func (h *hub) moveOn(ctx context.Context, move undo.Move, resend bool) error {
	next, err := h.Agent(ctx, move.SessionID)
	if err != nil {
		return err
	}
	driver.SetModel(next, move.Agent.Model()) // it may have been live already
	if resend && move.Prompt != nil {
		if err = next.Followup(llm.NewMessage(llm.User, move.Prompt.Source, move.Prompt.Content...)); err == nil {
			move.Prompt = nil
		}
	}
	server.ConnectionService.Get(h.c).Broadcast("session/moved", []jsontext.Value{jsonx.Must(move.Agent.ID()), jsonx.Must(move.Outcome)})
	if registry, ok := server.WorkspaceService.Lookup(h.c); ok {
		h.attach(ctx, next)
		err = errors.Join(err, registry.UnarchiveSession(ctx, next.ID()), registry.ArchiveSession(ctx, move.Agent.ID()))
	}
	return err
}
