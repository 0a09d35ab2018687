package halves

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/skill"
	"github.com/dsh/dsh/kernel"
)

type skillsRequest struct {
	SessionID string `json:"sessionId"`
}

type skillEntry struct {
	Name           string `json:"name"`
	Description    string `json:"description"`
	WhenToUse      string `json:"whenToUse,omitzero"`
	ModelInvocable bool   `json:"modelInvocable"`
}

// skills tells halves which skills the user can invoke in a session.
var skills = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-client-modules/skills",
	Needs: []kernel.Dep{server.ConnectionService, server.SessionService, skill.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		return server.Handle(c, "skill.list", func(ctx context.Context, r skillsRequest) (any, error) {
			s, err := server.SessionService.Get(c).View(ctx, r.SessionID)
			if err != nil {
				return nil, err
			}
			lookup := skill.Lookup{Cwd: s.Header().Cwd}
			if agents, ok := agent.Service.Lookup(c); ok {
				lookup.Scope = agents.Get(r.SessionID) // a session that is only read is not resumed for this
			}
			all, err := skill.Service.Get(c).List(ctx, lookup)
			entries := []skillEntry{}
			for _, one := range all {
				if one.Invocation.User {
					entries = append(entries, skillEntry{one.Name, one.Description, one.WhenToUse, one.Invocation.Model})
				}
			}
			return map[string]any{"skills": entries}, err
		})
	},
})
