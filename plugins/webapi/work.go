package webapi

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/jobs"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/kernel"
)

type jobRef struct {
	JobID  string `json:"jobId"`
	Offset int    `json:"offset"`
}

// serveWork adds the methods for what runs beside a conversation.
func (h *hub) serveWork() error {
	h.c.Mount(kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "dsh:web/jobs",
		Needs: []kernel.Dep{jobs.Service},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			registry := jobs.Service.Get(c)
			_, err := registry.OnJobsChanged(c, func(agent.Agent) { h.Refresh() })
			return errors.Join(err,
				server.Handle(c, "job.read", func(_ context.Context, job jobRef) (jobs.Excerpt, error) { return registry.Peek(job.JobID, job.Offset) }),
				server.Handle(c, "job.kill", func(_ context.Context, job jobRef) (string, error) { return registry.Stop(job.JobID) }))
		},
	}), kernel.Options{})
	return server.Handle(h.c, "subagent.tree", func(ctx context.Context, request ref) ([]subagent.Entry, error) {
		subagents, err := need(h.c, subagent.Service)
		if err != nil {
			return nil, err
		}
		return subagents.ListDescendants(ctx, request.SessionID)
	})
}

func (h *hub) jobsOf(id string) (list []jobs.Summary) {
	if registry, ok := jobs.Service.Lookup(h.c); ok {
		for _, job := range registry.All() {
			if job.OwnerSession == id {
				list = append(list, job.Summary)
			}
		}
	}
	return list
}
