package webapi

import (
	"context"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/session"
)

// mail is the inbox as the log has it, so that a session that is only read shows it too.
type mail struct {
	queues map[agent.Target][]*llm.Message
	// accepted holds the id of every message that the user has sent.
	accepted map[string]bool
}

var inbox = session.Fold[mail]{
	Kinds: []string{string(agent.Spliced)},
	From:  func(s *session.Session) int { return s.Header().SeedLength },
	Apply: func(m *mail, e *session.Event) {
		if m.queues == nil {
			m.queues, m.accepted = map[agent.Target][]*llm.Message{}, map[string]bool{}
		}
		splice, _ := agent.Spliced.Of(e)
		queue := m.queues[splice.Target]
		start := min(max(splice.Start, 0), len(queue))
		inserted := slices.DeleteFunc(splice.Inserted, func(message *llm.Message) bool { return message == nil })
		m.queues[splice.Target] = slices.Replace(queue, start, min(start+max(splice.RemovedCount, 0), len(queue)), inserted...)
		for _, message := range inserted {
			m.accepted[message.ID] = true
		}
	},
}

type queued struct {
	ID        string      `json:"id"`
	Placement string      `json:"placement"`
	Content   []llm.Block `json:"content"`
}

func queueOf(s *session.Session, _ agent.Agent) any {
	var items []queued
	inbox.Read(s, func(m *mail) {
		add := func(target agent.Target, placement string) {
			for _, message := range m.queues[target] {
				if message.Source.Kind == llm.FromUser {
					items = append(items, queued{message.ID, placement, message.Content})
				}
			}
		}
		add(agent.NextStep, "steering")
		add(agent.NextTurn, "queued")
	})
	return items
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
