package webpages

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/kernel"
)

// changesRequest has the scope git, session, or turn with its number; 0 is the last turn.
type changesRequest struct {
	inSession
	Scope string `json:"scope"`
	Turn  int    `json:"turn"`
}

func serveChanges(c *kernel.Context) error {
	service := undo.Service.Get(c)
	return server.Handle(c, "changes.get", func(ctx context.Context, request changesRequest) (object, error) {
		w, err := workspaceOf(ctx, c, request.SessionID)
		if err != nil {
			return nil, err
		}
		s, err := server.SessionService.Get(c).View(ctx, request.SessionID)
		if err != nil {
			return nil, err
		}
		var (
			diff  undo.Diff
			turns []int
		)
		switch request.Scope {
		case "git":
			diff, err = service.Uncommitted(ctx, w.root)
		case "session":
			diff, err = service.Changes(ctx, s, 0)
		default:
			var points []undo.Point
			points, err = service.Points(ctx, s)
			for _, point := range points {
				turns = append(turns, point.Turn)
			}
			if len(turns) > 0 {
				diff, err = service.Changes(ctx, s, cmp.Or(request.Turn, turns[len(turns)-1]))
			}
		}
		diff.Files = slices.DeleteFunc(diff.Files, func(file undo.FileDiff) bool {
			return w.hides(filepath.Join(w.root, file.Path)) || file.OldPath != "" && w.hides(filepath.Join(w.root, file.OldPath))
		})
		return object{"files": diff.Files, "notes": diff.Notes, "turns": turns}, err
	})
}
