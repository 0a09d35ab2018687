package loader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
)

type moduleKey struct{ specifier, dir string }

// module is a plugin that isn't compiled in. The tree's mutex guards it.
type module struct {
	plugin  *kernel.Plugin // if err is set, one that fails with it
	err     error
	release context.CancelFunc
}

// resolve gives each entry its plugin. It imports the modules that are new or
// have failed before, all at once.
func (t *tree) resolve(ctx context.Context, plan []*entry) {
	var imports sync.WaitGroup
	asked := map[moduleKey]bool{}
	for _, e := range plan {
		if e.off {
			continue
		}
		if e.plugin = t.loader.builtin[e.row.Name]; e.plugin != nil {
			continue
		}
		key := t.loader.keyOf(e)
		if m := t.modules[key]; !asked[key] && (m == nil || m.err != nil) {
			m = new(module)
			t.modules[key], asked[key] = m, true
			imports.Go(func() { t.load(ctx, key, e.row.Layer.Dir, m) })
		}
		e.module = t.modules[key]
	}
	imports.Wait()
	for _, e := range plan {
		if e.module != nil {
			e.plugin = e.module.plugin
		}
	}
}

func (l *Loader) keyOf(e *entry) moduleKey {
	name, dir := e.row.Name, e.row.Layer.Dir
	if first, _, _ := strings.Cut(filepath.ToSlash(name), "/"); first == "." || first == ".." || filepath.IsAbs(name) {
		return moduleKey{specifier: l.locate(name, dir)}
	}
	return moduleKey{name, dir}
}

func (t *tree) load(ctx context.Context, key moduleKey, dir string, m *module) {
	lifetime, release := context.WithCancel(t.c.Lifetime())
	m.release = release
	m.plugin, m.err = t.loader.importModule(ctx, launch.Module{
		Specifier: key.specifier, Dir: dir, ProfileDir: t.loader.ProfileDir, Lifetime: lifetime,
		Swap: func(ctx context.Context, plugin *kernel.Plugin) error { return t.swap(ctx, m, plugin) },
	})
	if m.err != nil {
		release()
		m.err = fmt.Errorf("%w%s", m.err, t.loader.hint(key.specifier))
		m.plugin = kernel.Define(kernel.Spec[any]{Name: key.specifier, Setup: func(*kernel.Context, any) error { return m.err }})
	}
}

// hint suggests a compiled-in plugin. It compares the names' last parts, as
// the scope that they share would make any two look alike.
func (l *Loader) hint(specifier string) string {
	const prefix = "@deepseek-ai/dsh-"
	var names []string
	for _, name := range slices.Sorted(maps.Keys(l.builtin)) {
		names = append(names, strings.TrimPrefix(name, prefix))
	}
	nearest := suggest.Nearest(strings.TrimPrefix(specifier, prefix), names)
	if l.builtin[prefix+nearest] != nil {
		nearest = prefix + nearest
	}
	if nearest == "" || filepath.IsAbs(specifier) {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// importModule returns when ctx ends, whether or not the resolver does.
func (l *Loader) importModule(ctx context.Context, request launch.Module) (*kernel.Plugin, error) {
	if l.resolver == nil {
		return nil, fmt.Errorf("no plugin named %s is built in", request.Specifier)
	}
	fiber := l.resolver()
	if err := fiber.Wait(ctx); err != nil {
		return nil, err
	}
	resolver, ok := launch.ResolverService.Lookup(l.host)
	if !ok {
		return nil, errors.New("the plugin resolver " + fiber.Inspect().Fault())
	}
	var plugin *kernel.Plugin
	done := make(chan error, 1)
	go func() {
		done <- l.host.Call(func() (err error) {
			plugin, err = resolver.Resolve(ctx, request)
			return err
		})
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return plugin, err
		}
	case <-ctx.Done():
	}
	return nil, fmt.Errorf("importing %s: it %w", request.Specifier, context.Cause(ctx))
}

// swap implements [launch.Module.Swap].
func (t *tree) swap(ctx context.Context, m *module, plugin *kernel.Plugin) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	plan := make([]*entry, len(t.running))
	for i, e := range t.running {
		plan[i] = &entry{scope: e.scope, row: e.row}
	}
	old := m.plugin
	m.plugin = plugin
	err := t.change(ctx, plan)
	if err != nil {
		m.plugin = old
	}
	return err
}

func (t *tree) dropUnusedModules() {
	used := map[*module]bool{}
	for _, e := range t.running {
		used[e.module] = true
	}
	for key, m := range t.modules {
		if !used[m] {
			m.release()
			delete(t.modules, key)
		}
	}
}
