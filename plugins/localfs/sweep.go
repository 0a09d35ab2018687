package localfs

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/drafts"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/realfile"
)

// keepTidy has the drafts that a kill leaves removed before any agent works again, in whatever process.
func (d *disk) keepTidy() {
	agent.Preparing.On(d.c, d.sweep)
	run, ok := launch.Service.Lookup(d.c)
	if !ok || run.Home == "" {
		return
	}
	lists := filepath.Join(run.Home, "drafts")
	d.c.Defer("the list of drafts", drafts.ListIn(lists))
	agent.Preparing.On(d.c, func(context.Context, agent.Subject) error {
		drafts.Sweep(lists)
		return nil
	})
}

// sweep removes the draft of a change during which a resumed session's machine went
// down, which the list of drafts, never synced, may not survive. Changes run one at
// a time, so only the last call can have left one.
func (d *disk) sweep(ctx context.Context, subject agent.Subject) error {
	s := subject.Agent.Session()
	if turn, _ := session.TurnEnd.Latest(s); turn.Reason.Kind != session.Interrupted {
		return nil
	}
	call, _ := session.ToolCall.Latest(s)
	var args struct {
		FilePath string `json:"file_path"`
		Path     string `json:"path"`
	}
	_ = jsonx.Unmarshal([]byte(call.Arguments), &args) // a call without a path resolves to nothing
	if target, err := d.Resolve(ctx, cmp.Or(args.FilePath, args.Path), machine.ResolveOptions{Cwd: s.Header().Cwd}); err == nil {
		_ = realfile.Sweep(target.Key) // its folder may never have been made
	}
	return nil
}
