package webapi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/driver"
)

func (h *hub) servePrompts() error {
	return errors.Join(
		withAgent(h, "session.prompt", h.prompt),
		withAgent(h, "session.updateQueue", updateQueue),
		withAgent(h, "session.command", func(_ context.Context, a agent.Agent, request struct {
			ref
			Line string `json:"line"`
		}) (any, error) {
			ran, err := h.runCommand(a, request.Line, nil)
			return map[string]any{"matched": ran != nil, "command": ran}, err
		}),
		server.Handle(h.c, "session.cancel", h.cancel))
}

type promptRequest struct {
	ref
	// MessageID makes it safe to send a prompt again when its answer was lost.
	MessageID string `json:"messageId"`
	// Mode is queue or steer.
	Mode    string `json:"mode"`
	Content []part `json:"content"`
}

// part is text, or an image in base64.
type part struct {
	Type llm.BlockType `json:"type"`
	Text string        `json:"text"`
	attachment.Image
}

// prompt answers once the message is on disk.
func (h *hub) prompt(ctx context.Context, a agent.Agent, request promptRequest) (any, error) {
	var (
		text   []llm.Block
		pasted []attachment.Image
	)
	for _, p := range request.Content {
		if p.Type == llm.ImageBlock {
			pasted = append(pasted, p.Image)
		} else if strings.TrimSpace(p.Text) != "" {
			text = append(text, llm.Text(p.Text))
		}
	}
	images, err := attachment.Blocks(ctx, h.c, pasted...)
	if err != nil {
		return nil, err
	}
	if len(text)+len(images) == 0 {
		return nil, server.Errorf("bad-request", "the message is empty")
	}
	if ran, err := h.runCommand(a, llm.TextOf(text), images); ran != nil || err != nil {
		return map[string]any{"accepted": true, "command": ran}, err
	}
	message := llm.NewMessage(llm.User, llm.Source{Kind: llm.FromUser}, slices.Concat(text, images)...)
	message.ID = cmp.Or(request.MessageID, message.ID)
	if err := h.deliver(a, message, request.Mode == "steer"); err != nil {
		return nil, err
	}
	return accepted, a.Session().Commit(session.Synced)
}

func (h *hub) deliver(a agent.Agent, message *llm.Message, steer bool) error {
	p := h.hold(a.ID())
	defer p.release()
	p.prompting.Lock()
	defer p.prompting.Unlock()
	repeated := false
	inbox.Read(a.Session(), func(m *mail) { repeated = m.accepted[message.ID] })
	switch {
	case repeated:
		return nil
	case steer:
		return a.Steer(message)
	}
	return a.Followup(message)
}

// runCommand returns nil if the line is no command. A command outlives a page that reloads.
func (h *hub) runCommand(a agent.Agent, line string, images []llm.Block) (*human.CommandResult, error) {
	return driver.RunCommand(h.c.Lifetime(), h.c, a, line, images)
}

func (h *hub) cancel(_ context.Context, request ref) (any, error) {
	if a := h.agents.Get(request.SessionID); a != nil {
		driver.Stop(a)
	}
	return accepted, nil
}
