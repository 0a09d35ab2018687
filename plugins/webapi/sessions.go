package webapi

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/internal/driver"
)

func (h *hub) serveSessions() error {
	return errors.Join(
		server.Handle(h.c, "session.create", h.createBlank),
		server.Handle(h.c, "session.fork", h.fork),
		server.Handle(h.c, "session.delete", h.remove),
		withAgent(h, "session.rename", func(_ context.Context, a agent.Agent, request struct {
			ref
			Title string `json:"title"`
		}) (any, error) {
			titles, err := need(h.c, title.Service)
			if err != nil {
				return nil, err
			}
			return titles.Rename(a.Session(), request.Title)
		}))
}

type createRequest struct {
	ref
	WorkspaceID string `json:"workspaceId"`
	Cwd         string `json:"cwd"`
	AgentPreset string `json:"agentPreset"`
}

// createBlank only reserves an id: nothing starts and nothing is stored until the session is used.
func (h *hub) createBlank(ctx context.Context, request createRequest) (ref, error) {
	cwd := cmp.Or(request.Cwd, launch.Service.Get(h.c).Cwd)
	if request.WorkspaceID != "" {
		w, err := workspaceOf(h.c, request.WorkspaceID)
		if err != nil {
			return ref{}, err
		}
		cwd = w.Path()
	}
	if info, err := os.Stat(cwd); err != nil || !info.IsDir() || !filepath.IsAbs(cwd) {
		return ref{}, server.Errorf("workspace-invalid-path", "%s is not a folder", cwd)
	}
	id := cmp.Or(request.SessionID, session.NewID())
	p := h.hold(id)
	defer p.release()
	if _, err := h.View(ctx, id); !errors.Is(err, session.ErrNotFound) {
		return ref{id}, err
	}
	header := session.Header{ID: id, CreatedAt: time.Now().UnixMilli(), Cwd: cwd, AgentPreset: request.AgentPreset}
	if err := header.Validate(); err != nil {
		return ref{}, err
	}
	p.opening.Lock()
	defer p.opening.Unlock()
	p.keep(session.New(h.c, header))
	p.blank = true
	p.deleted.Store(false)
	return ref{id}, nil
}

type forkRequest struct {
	ref
	// AtSeq is an event of the last turn to keep. The default keeps every finished turn.
	AtSeq *int `json:"atSeq"`
}

func (h *hub) fork(ctx context.Context, request forkRequest) (ref, error) {
	source, err := h.View(ctx, request.SessionID)
	if err != nil {
		return ref{}, err
	}
	log, last := source.Log(), -1
	for e := range log.Since(0, string(session.TurnEnd)) {
		if last = e.Seq; request.AtSeq != nil && last >= *request.AtSeq {
			break
		}
	}
	if last < 0 {
		return ref{}, server.Errorf("fork-unavailable", "the session has no finished turn to fork from")
	}
	if request.AtSeq == nil && source.Latest(string(session.TurnStart)).Seq < last {
		last = log.Len() - 1 // a title or a choice may follow the last turn
	}
	id := session.NewID()
	history, err := driver.Fork(log, source.Header(), &last, id)
	if err != nil {
		return ref{}, err
	}
	p := h.lock(id)
	defer p.unlock()
	a, err := h.create(ctx, p, id, session.CreateOptions{Meta: history.Header(), Seed: slices.Collect(history.Log().Since(0))})
	if err != nil {
		return ref{}, err
	}
	return ref{id}, a.Session().Commit(session.Synced)
}

// remove deletes a session for good, with its subagents' sessions.
func (h *hub) remove(ctx context.Context, request ref) (any, error) {
	family, err := driver.Family(ctx, h.c, request.SessionID)
	if err != nil {
		return nil, err
	}
	for _, id := range family {
		if err := h.removeOne(ctx, id); err != nil {
			return nil, err
		}
	}
	return accepted, h.unlist(ctx, request.SessionID)
}

func (h *hub) removeOne(ctx context.Context, id string) error {
	p := h.lock(id)
	defer p.unlock()
	if err := p.close(ctx); err != nil {
		return err
	}
	if err := driver.Remove(ctx, h.c, id); err != nil {
		return err
	}
	p.deleted.Store(true)
	h.touch(summary{SessionID: id, Removed: true})
	return nil
}

func (h *hub) unlist(ctx context.Context, id string) (err error) {
	registry, ok := server.WorkspaceService.Lookup(h.c)
	if !ok {
		return nil
	}
	for _, w := range registry.List() {
		if slices.Contains(w.SessionIDs(), id) {
			err = errors.Join(err, w.DetachSession(ctx, id))
		}
	}
	if slices.Contains(registry.ArchivedSessionIDs(), id) {
		err = errors.Join(err, registry.UnarchiveSession(ctx, id))
	}
	return err
}
