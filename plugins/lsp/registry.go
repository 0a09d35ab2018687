// Package lsp connects language servers: the service, servers on standard
// streams, and the model's lsp tool with diagnostics after each change. A
// server starts on first use, confined as a command is, and no failure of one
// fails a change or holds it up for long.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/lsp"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/kernel"
)

// Registry provides the service lsp.
var Registry = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-lsp",
	Needs: []kernel.Dep{machine.Sandbox},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		return lsp.Service.Provide(c, &registry{c, kernel.NewTable[route](c, kernel.TableOptions{Kind: "language server for"})})
	},
})

type registry struct {
	c      *kernel.Context
	routes *kernel.Table[route] // by extension
}

type route struct {
	lsp.Provider
	language string
}

func (r *registry) RegisterProvider(c *kernel.Context, provider lsp.Provider) (kernel.Dispose, error) {
	if provider.ID == "" || provider.Query == nil || len(provider.ExtensionToLanguage) == 0 {
		return nil, errors.New("a language provider needs an id, a query function and extensionToLanguage")
	}
	var added []kernel.Dispose
	undo := func() {
		for _, dispose := range added {
			dispose()
		}
	}
	for extension, language := range provider.ExtensionToLanguage {
		dispose, err := r.routes.Add(c.In(r.c.Scope()), "."+strings.ToLower(strings.TrimPrefix(extension, ".")), route{provider, language})
		if err != nil {
			undo()
			return nil, fmt.Errorf("%s: %w", provider.ID, err)
		}
		added = append(added, dispose)
	}
	return undo, nil
}

// route finds a document's provider and fills in its language.
func (r *registry) route(document *lsp.Document) *kernel.Entry[route] {
	e := r.routes.Get(r.c.Scope(), strings.ToLower(filepath.Ext(document.FilePath)))
	if e != nil {
		document.LanguageID = e.Value.language
	}
	return e
}

// withPolicy gives ctx an actor with a policy, and a test of what that hides.
func (r *registry) withPolicy(ctx context.Context) (_ context.Context, hidden func(uri string) bool, err error) {
	sandbox, actor := machine.Sandbox.Get(r.c), machine.ActorOf(ctx)
	if actor.Policy == nil {
		if actor.Policy = new(sandbox.Standing(nil)); actor.Call != nil {
			*actor.Policy, err = sandbox.ForCall(ctx, actor.Call, machine.Escalation{})
		}
	}
	return machine.WithActor(ctx, actor), func(uri string) bool {
		path, ok := paths.FromURL(uri)
		if !ok {
			return false
		}
		resolved, err := realfile.Resolve(path)
		return err != nil || sandbox.CheckRead(*actor.Policy, resolved) != nil
	}, err
}

func (r *registry) Query(ctx context.Context, request lsp.Query) (answer lsp.Answer, err error) {
	e := r.route(&request.Document)
	if e == nil {
		return answer, tool.Errorf("LspError", lsp.CodeUnavailable, "no language server is configured for %s", request.FilePath)
	}
	ctx, hidden, err := r.withPolicy(ctx)
	if err == nil {
		err = e.Owner.Call(func() (err error) { answer, err = e.Value.Query(ctx, request); return err })
	}
	answer.Locations = slices.DeleteFunc(answer.Locations, func(l lsp.Location) bool { return hidden(l.URI) })
	return answer, err
}

func (r *registry) Diagnose(ctx context.Context, change lsp.Change) (found []lsp.Diagnostic, err error) {
	e := r.route(&change.Document)
	if e == nil || e.Value.Diagnose == nil {
		return nil, nil
	}
	ctx, hidden, err := r.withPolicy(ctx)
	if err == nil {
		err = e.Owner.Call(func() (err error) { found, err = e.Value.Diagnose(ctx, change); return err })
	}
	return slices.DeleteFunc(found, func(d lsp.Diagnostic) bool { return hidden(d.URI) }), err
}
