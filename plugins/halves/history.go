package halves

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

const usualMessages = 50

type historyRequest struct {
	SessionID   string `json:"sessionId"`
	BeforeSeq   *int   `json:"beforeSeq"`
	MaxMessages int    `json:"maxMessages"`
}

type historyEntry struct {
	Event jsontext.Value `json:"event"`
}

type historyPage struct {
	Events  []historyEntry `json:"events"`
	HasMore bool           `json:"hasMore"`
}

// history gives halves every event of a log, which the page's own history abridges.
var history = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-client-modules/history",
	Needs: []kernel.Dep{server.ConnectionService, server.SessionService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		return server.Handle(c, "session.events", func(ctx context.Context, r historyRequest) (page historyPage, err error) {
			s, err := server.SessionService.Get(c).View(ctx, r.SessionID)
			if err == nil {
				page = r.pageOf(s.Log())
			}
			return page, err
		})
	},
})

// pageOf goes back over the wanted number of messages, and on to the start of their turn.
func (r historyRequest) pageOf(log session.Log) historyPage {
	end, wanted := log.Len(), r.MaxMessages
	if r.BeforeSeq != nil {
		end = max(0, min(end, *r.BeforeSeq))
	}
	if wanted <= 0 {
		wanted = usualMessages
	}
	from := end
	for from > 0 {
		from--
		kind := log.At(from).Type
		if kind == string(session.UserMessage) || kind == string(session.AssistantMessage) {
			wanted--
		} else if wanted <= 0 && kind == string(session.TurnStart) {
			break
		}
	}
	page := historyPage{HasMore: from > 0}
	for seq := from; seq < end; seq++ {
		page.Events = append(page.Events, historyEntry{log.At(seq).AppendLine(nil)})
	}
	return page
}
