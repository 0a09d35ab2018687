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
	"github.com/dsh/dsh/core/subagent"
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
	commands, ok := human.CommandService.Lookup(h.c)
	if !ok {
		return nil, nil
	}
	ran, err := commands.Execute(h.c.Lifetime(), a, line, images)
	if ran == nil {
		return nil, err
	}
	return &ran.Result, err
}

type queueRequest struct {
	ref
	ItemID string `json:"itemId"`
	Action struct {
		// Kind is edit, remove or steer.
		Kind    string      `json:"kind"`
		Content []llm.Block `json:"content"`
	} `json:"action"`
}

func updateQueue(_ context.Context, a agent.Agent, request queueRequest) (any, error) {
	waiting := slices.Concat(a.Inbox().NextStep(), a.Inbox().NextTurn())
	i := slices.IndexFunc(waiting, func(m *llm.Message) bool { return m.ID == request.ItemID })
	found, err := false, error(nil)
	switch action := request.Action; {
	case i < 0:
	case action.Kind == "edit" && len(action.Content) > 0:
		edited := *waiting[i]
		edited.Content = action.Content
		found, err = a.Inbox().Replace(request.ItemID, &edited)
	case action.Kind == "remove" || action.Kind == "steer":
		if found, err = a.Inbox().Remove(request.ItemID); found && err == nil && action.Kind == "steer" {
			err = a.Steer(waiting[i])
		}
	default:
		return nil, server.Errorf("bad-request", "an action is edit with content, remove or steer")
	}
	if !found && err == nil {
		err = server.Errorf("queue-item-not-found", "the message is no longer waiting")
	}
	return accepted, err
}

// cancel keeps what the user has queued, and also stops children that run in the background.
func (h *hub) cancel(_ context.Context, request ref) (any, error) {
	a := h.agents.Get(request.SessionID)
	if a == nil {
		return accepted, nil
	}
	a.Cancel(session.Cause{Kind: "user"}, agent.CancelOptions{KeepInbox: true})
	if subagents, ok := subagent.Service.Lookup(h.c); ok {
		for _, child := range h.agents.List() {
			if agent.Parent(child) == a {
				_ = subagents.Interrupt(child.ID(), subagent.Authority{Kind: "user", ParentSessionID: a.ID()}) // it may have ended
			}
		}
	}
	return accepted, nil
}
