package sdkserver

import (
	"context"
	"iter"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/rpc"
)

// stream is one session's notifications.
type stream struct {
	*driver.Feed
	server *server
	id     string
	open   sync.Once

	mu sync.Mutex
	// early is set for a prompt that came as the agent was going idle. The client
	// would take that idle for the end of the prompt's own turn.
	early bool
}

var streams session.Local[stream]

type eventParams struct {
	SessionID string         `json:"sessionId"`
	Event     *session.Event `json:"event"`
}

func (s *server) listen() {
	session.Created.On(s.c, func(log *session.Session) { s.stream(log) })
	agent.StatusChanged.On(s.c, func(change agent.StatusChange) { s.stream(change.Agent.Session()).status(change.Status) })
	subagent.Ended.On(s.c, s.finished)
}

func (s *server) notify(method string, params any) {
	_ = s.conn.Notify(s.c.Lifetime(), method, params) // a client that has gone ends the server
}

func (s *server) stream(log *session.Session) *stream {
	st := streams.Of(log)
	st.open.Do(func() {
		st.Feed, st.server, st.id = driver.NewFeed(log, log.FirstLiveSeq()), s, log.ID()
		s.c.Go(func(ctx context.Context) {
			// Clients drop the events of a child that they have not heard of.
			if parent := log.Header().ParentSession; parent != "" {
				s.notify("subagent.started", rpc.Object{"parentSessionId": parent, "childSessionId": st.id})
			}
			st.Run(ctx, func(events iter.Seq[*session.Event]) {
				for e := range events {
					s.notify("session.event", eventParams{st.id, e})
				}
			})
		})
	})
	return st
}

func (st *stream) followup(a agent.Agent, message *llm.Message) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	err := a.Followup(message)
	st.early = err == nil && a.Status() == agent.Idle && len(a.Inbox().NextTurn()) > 0
	return err
}

func (st *stream) status(status agent.Status) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.early = st.early && status == agent.Idle; !st.early {
		st.report(status)
	}
}

// cancelled ends the wait for an early prompt, which will get no turn now.
func (st *stream) cancelled() {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.early {
		st.early = false
		st.report(agent.Idle)
	}
}

func (st *stream) report(status agent.Status) {
	st.Then(func() { st.server.notify("session.status", rpc.Object{"sessionId": st.id, "status": status}) })
}

func (s *server) finished(end subagent.End) {
	if !end.Local || end.Parent == nil {
		return
	}
	params := rpc.Object{
		"provider": end.Provider, "agentId": end.ID, "parentSessionId": end.Parent.ID(), "childSessionId": end.ID,
		"status": "error", "stopReason": end.StopReason,
	}
	if end.StopReason == subagent.Completed || end.StopReason == subagent.MaxTokens && s.config.MaxTokensAsSuccess {
		params["status"] = "ok"
	}
	if len(end.LastAssistantMessage) > 0 {
		params["lastAssistantMessage"] = end.LastAssistantMessage
	}
	child := agent.Service.Get(s.c).Get(end.ID)
	s.stream(end.Parent.Session()).Then(func() {
		if child != nil {
			_ = s.stream(child.Session()).CatchUp(s.c.Lifetime()) // it fails only as the server ends
		}
		s.notify("subagent.finished", params)
	})
}
