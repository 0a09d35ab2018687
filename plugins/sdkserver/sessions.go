package sdkserver

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/rpc"
)

// params is those of every method on a session.
type params struct {
	SessionID string      `json:"sessionId"`
	Content   []llm.Block `json:"contentBlocks"`
	Path      string      `json:"path"`
	setup     *setup
}

// inOrder keeps one session's requests in order, and lets other sessions' pass.
func (s *server) inOrder(serve func(context.Context, *slot, params) (any, error)) rpc.Handler {
	return rpc.Method(func(ctx context.Context, request *rpc.Request, p params) (any, error) {
		if p.SessionID == "" {
			return nil, rpc.Invalid("sessionId is missing")
		}
		if p.setup = s.setup.Load(); p.setup == nil {
			return nil, rpc.Errorf(rpc.InvalidRequest, "send initialize first")
		}
		s.mu.Lock()
		place, wait, done := s.queue(p.SessionID)
		s.mu.Unlock()
		defer done()
		request.Yield()
		<-wait
		defer func() { place.used = time.Now() }()
		return serve(ctx, place, p)
	})
}

func (s *server) prompt(ctx context.Context, place *slot, p params) (any, error) {
	content, err := s.content(ctx, p.Content)
	if err != nil {
		return nil, err
	}
	if place.away != nil {
		if _, err := s.resume(ctx, place, p); err != nil {
			return nil, err
		}
	}
	if place.Agent == nil {
		options := agent.CreateOptions{SessionID: p.SessionID, Start: s.start(p.setup)}
		options.Meta.Cwd = p.setup.Cwd
		place.setup = p.setup
		place.Handle, err = agent.Service.Get(s.c).Create(ctx, s.c, options)
		if errors.Is(err, session.ErrExists) {
			return nil, rpc.Invalid("the session %q exists already; send session/resume to go on with it", p.SessionID)
		} else if err != nil {
			return nil, err
		}
	}
	message := llm.NewMessage(llm.User, llm.Source{Kind: llm.FromUser}, content...)
	if err := s.stream(place.Agent.Session()).followup(place.Agent, message); err != nil {
		return nil, err
	}
	return rpc.Object{"messageId": message.ID}, place.Agent.Session().Commit(session.Synced)
}

// content checks a prompt, and stores the images that come as base64.
func (s *server) content(ctx context.Context, blocks []llm.Block) ([]llm.Block, error) {
	if len(blocks) == 0 {
		return nil, rpc.Invalid("contentBlocks is empty")
	}
	for i, block := range blocks {
		switch {
		case block.Type == llm.TextBlock, block.Type == llm.ImageBlock && block.Attachment != nil:
		case block.Type == llm.ImageBlock:
			var image attachment.Image
			if jsonx.Unmarshal(block.Extra, &image) != nil || len(image.Data) == 0 {
				return nil, rpc.Invalid("contentBlocks[%d]: an image needs an attachment, or data in base64", i)
			}
			stored, err := attachment.Blocks(ctx, s.c, image)
			if err != nil {
				return nil, rpc.Invalid("contentBlocks[%d]: %v", i, err)
			}
			blocks[i] = stored[0]
		default:
			return nil, rpc.Invalid("contentBlocks[%d]: the type must be text or image, got %q", i, block.Type)
		}
	}
	return blocks, nil
}

func (s *server) resume(ctx context.Context, place *slot, p params) (_ any, err error) {
	if place.Agent != nil {
		return nil, nil
	}
	if place.away == nil {
		place.setup = p.setup
	}
	start := s.start(place.setup)
	if place.away != nil {
		start.Options = place.away.options
	}
	if place.Handle, err = driver.Resume(ctx, s.c, p.SessionID, start); err == nil {
		place.away = nil
	}
	return nil, err
}

func (s *server) cancel(_ context.Context, place *slot, p params) (any, error) {
	if place.away != nil {
		return nil, nil
	}
	if place.Agent == nil {
		return nil, rpc.Invalid("no such session is open: %q", p.SessionID)
	}
	driver.Cancel(place.Agent)
	s.stream(place.Agent.Session()).cancelled()
	return nil, nil
}

func (s *server) closeSession(ctx context.Context, place *slot, _ params) (any, error) {
	handle := place.Handle
	if place.Handle, place.away = (agent.Handle{}), nil; handle.Agent == nil {
		return nil, nil
	}
	err := handle.Dispose(context.WithoutCancel(ctx))
	return nil, errors.Join(err, s.stream(handle.Agent.Session()).CatchUp(ctx))
}

func (s *server) workingDirectory(_ context.Context, place *slot, p params) (any, error) {
	cwd := p.setup.Cwd
	if place.Agent != nil {
		cwd = place.Agent.Session().Header().Cwd
	} else if place.away != nil {
		cwd = place.away.cwd
	}
	if from(cwd, p.Path) != cwd {
		return nil, rpc.Invalid("a session stays in the folder where it began, %s; start another session for %s", cwd, p.Path)
	}
	return rpc.Object{"cwd": cwd}, nil
}

func from(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}
