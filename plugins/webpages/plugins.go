package webpages

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/mcp"
	"github.com/dsh/dsh/core/packages"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/internal/treeview"
	"github.com/dsh/dsh/kernel"
)

const pluginsName = "dsh:web-plugins"

// Plugins is the row web-plugins.
var Plugins = methods(pluginsName, func(c *kernel.Context) error {
	p := &profile{launch: launch.Service.Get(c), loader: launch.LoaderService.Get(c)}
	c.Mount(methods("packages", p.servePackages, packages.Service), kernel.Options{})
	c.Mount(methods("mcp", p.serveMCP, mcp.Service), kernel.Options{})
	return errors.Join(
		server.Serve(c, "plugin.tree", func(ctx context.Context, _ none, send server.Send) error {
			return ticking(ctx).Mirror(ctx, send, func() any { return p.tree() })
		}),
		server.Handle(c, "plugin.config", p.form),
		act(c, "plugin.configure", p.configure))
}, launch.Service, launch.LoaderService)

type listedRow struct {
	treeview.Row
	// Shipped marks a row of a bundle that comes with dsh.
	Shipped bool `json:"shipped"`
	// Locked marks a row that the page itself runs on.
	Locked bool `json:"locked"`
}

func (p *profile) tree() []listedRow {
	rows := p.loader.Rows()
	var own string
	if at := slices.IndexFunc(rows, func(row launch.Row) bool { return row.Name == pluginsName }); at >= 0 {
		own = rows[at].Origin
	}
	var listed []listedRow
	for _, row := range treeview.Of(rows) {
		shipped := shippedOrigin(row.Origin)
		listed = append(listed, listedRow{row, shipped, row.Name == pluginsName || shipped && row.Origin == own})
	}
	return listed
}

// checkUnlocked keeps the page from cutting off the only way to undo a change.
func (p *profile) checkUnlocked(id string) error {
	if slices.ContainsFunc(p.tree(), func(row listedRow) bool { return row.Locked && row.ID == id }) {
		return server.Errorf("locked", "this page runs on the row %s: change it in %s", id, p.patchPath())
	}
	return nil
}

type installation struct {
	Source string `json:"source"`
	// Approved is the scripts that the user has seen and allowed. Skip installs without any.
	Approved []packages.Script `json:"approved"`
	Skip     bool              `json:"skipScripts"`
}

// install changes nothing and returns the scripts if there are some that the user has not seen.
func install(ctx context.Context, service packages.Packages, request installation) (object, error) {
	var unseen []packages.Script
	added, err := service.Add(ctx, []string{request.Source}, packages.Options{
		Consent: func(_ context.Context, scripts []packages.Script) (bool, error) {
			fresh := slices.DeleteFunc(slices.Clone(scripts), func(s packages.Script) bool { return slices.Contains(request.Approved, s) })
			if !request.Skip && len(fresh) > 0 {
				unseen = slices.Concat(request.Approved, fresh)
				return false, errors.New("its install scripts need consent")
			}
			return !request.Skip, nil
		},
	})
	if unseen != nil {
		return object{"scripts": unseen}, nil
	}
	return object{"added": added}, err
}

func (p *profile) servePackages(c *kernel.Context) error {
	service := packages.Service.Get(c)
	type switched struct {
		named
		Enabled bool `json:"enabled"`
	}
	return errors.Join(
		server.Handle(c, "plugin.packages", func(ctx context.Context, _ none) ([]packages.Package, error) { return service.List(ctx) }),
		server.Handle(c, "plugin.add", func(ctx context.Context, request installation) (object, error) {
			return install(ctx, service, request)
		}),
		act(c, "plugin.remove", func(ctx context.Context, wanted named) error { return service.Remove(ctx, []string{wanted.ID}) }),
		act(c, "plugin.setEnabled", func(ctx context.Context, request switched) error {
			if err := p.checkUnlocked(request.ID); err != nil {
				return err
			}
			return service.SetEnabled(context.WithoutCancel(ctx), request.ID, request.Enabled)
		}))
}

func (p *profile) serveMCP(c *kernel.Context) error {
	servers := mcp.Service.Get(c)
	return errors.Join(
		server.Serve(c, "mcp.list", func(ctx context.Context, _ none, send server.Send) error {
			return ticking(ctx).Mirror(ctx, send, func() any { return servers.List(nil) })
		}),
		act(c, "mcp.add", func(ctx context.Context, config mcp.ServerConfig) error {
			if err := config.Validate(); err != nil {
				return err
			}
			return p.insert(ctx, newRow{"mcp-" + config.ServerName, "@deepseek-ai/dsh-mcp-client", config})
		}),
		act(c, "mcp.remove", func(ctx context.Context, wanted named) error { return p.remove(ctx, "mcp-"+wanted.ID) }))
}

func shippedOrigin(origin string) bool { return strings.HasPrefix(origin, "@deepseek-ai/dsh-") }
