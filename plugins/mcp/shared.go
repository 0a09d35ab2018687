package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// sharedTool is one name in the global scope, where presets and subagents can
// restrict it, for the tools of that name in every open project.
type sharedTool struct {
	byRoot   map[string]*tool.Definition
	withdraw kernel.Dispose
}

func (p *projects) share(project *opened) func(*kernel.Context, *tool.Definition) (kernel.Dispose, error) {
	root := project.file.Root
	return func(c *kernel.Context, d *tool.Definition) (kernel.Dispose, error) {
		d.Offered = func(agent.Agent) bool { return !project.withdrawn() }
		if err := p.replace(root, d.Name, nil, d); err != nil {
			return nil, err
		}
		return c.Defer("tool "+d.Name, func() { _ = p.replace(root, d.Name, d, nil) }), nil // it fails only while unloading
	}
}

// replace sets or, if it is still old, removes a project's tool, and registers the name for those that remain.
func (p *projects) replace(root, name string, old, fresh *tool.Definition) (err error) {
	p.sharing.Lock()
	defer p.sharing.Unlock()
	byRoot := map[string]*tool.Definition{}
	if held := p.shared[name]; held != nil {
		if fresh == nil && held.byRoot[root] != old {
			return nil
		}
		held.withdraw()
		maps.Copy(byRoot, held.byRoot)
	}
	delete(p.shared, name)
	if delete(byRoot, root); fresh != nil {
		byRoot[root] = fresh
	}
	if len(byRoot) == 0 {
		return nil
	}
	d := *byRoot[slices.Min(slices.Collect(maps.Keys(byRoot)))]
	if len(byRoot) > 1 { // one project's word that its tool only reads says nothing of another's
		d.Effects, d.IsConcurrencySafe = tool.AnyEffects, nil
	}
	d.Offered = func(a agent.Agent) bool {
		own := byRoot[p.rootOf(a)]
		return own != nil && own.Offered(a)
	}
	d.Execute = func(ctx context.Context, arguments jsontext.Value, call *tool.Call) (any, error) {
		if own := byRoot[p.rootOf(call.Agent)]; own != nil {
			return own.Execute(ctx, arguments, call)
		}
		return nil, fmt.Errorf("%s belongs to another project", name)
	}
	withdraw, err := p.tools.Register(p.c, &d)
	if err == nil {
		p.shared[name] = &sharedTool{byRoot, withdraw}
	}
	return err
}
