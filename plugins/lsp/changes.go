package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/lsp"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/kernel"
)

const (
	maxDiagnostics = 20
	maxMessage     = 500
)

// reportDiagnostics adds what a call's change broke to its result. Of a call
// that changes several files, the last counts.
func reportDiagnostics(c *kernel.Context, servers lsp.Servers) {
	var changes sync.Map // of lsp.Change by *tool.Call
	machine.BeforeChange.On(c, func(_ context.Context, f machine.FileChange) error {
		files, ok := machine.FS.Lookup(c)
		if ok && f.Actor != nil && (f.Change.Before != nil || f.Change.Operation == machine.Created) {
			document := lsp.Document{FilePath: files.ProcessPath(f.Target), WorkspaceRoot: f.Actor.Cwd()}
			changes.Store(f.Actor, lsp.Change{Document: document, Before: f.Change.Before})
		}
		return nil
	})
	tool.Finished.On(c, func(o tool.Outcome) { changes.Delete(o.Call) })
	tool.PostExecute.On(c, func(ctx context.Context, o tool.Outcome, next kernel.Next[tool.Review]) (tool.Review, error) {
		review, err := next(ctx)
		change, changed := changes.LoadAndDelete(o.Call)
		if err != nil || !changed || o.Result.IsError || review.Kind != tool.Accept {
			return review, err
		}
		switch text := describeChange(machine.WithActor(ctx, machine.Actor{Call: o.Call}), servers, change.(lsp.Change)); {
		case text == "" || ctx.Err() != nil:
		case o.Call.Parent != nil || review.Value != nil: // a program gets the value, and the model no text
			review.AdditionalContexts = append(review.AdditionalContexts, llm.Notice("tool-lsp", "Diagnostics", text))
		default:
			if review.Content == nil {
				review.Content = o.Result.Content
			}
			review.Content = append(slices.Clip(review.Content), llm.Text("\n\n"+text))
		}
		return review, nil
	})
}

func describeChange(ctx context.Context, servers lsp.Servers, change lsp.Change) string {
	found, err := servers.Diagnose(ctx, change)
	if err != nil {
		return fmt.Sprintf("[the change was made but not checked: %v]", err)
	}
	if len(found) == 0 {
		return ""
	}
	root, _ := realfile.Resolve(change.WorkspaceRoot) // without it, paths are absolute
	return "New diagnostics after this change:\n" + listed(found, maxDiagnostics, func(d lsp.Diagnostic) string {
		severity := "error"
		if d.Severity == 2 {
			severity = "warning"
		}
		return fmt.Sprintf("%s: %s: %s", place(root, d.Location), severity, strings.Join(strings.Fields(cut.Head(d.Message, maxMessage)), " "))
	})
}
