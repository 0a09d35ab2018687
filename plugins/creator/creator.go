// Package creator lets the agent write plugins and mount them in its own scope.
//
// What runs is what the user approved: the text of the call, saved where no
// tool can write, with no hidden characters and no imports of other files.
package creator

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/treeview"
	"github.com/dsh/dsh/kernel"
)

//go:embed guide.md
var guide string

// Plugin is the row tool-cordis.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-tool-cordis",
	Needs: []kernel.Dep{tool.Service, prompt.Service, launch.Service, launch.LoaderService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		w := &workshop{c: c, running: map[string]*creation{}}
		_, err := prompt.Service.Get(c).Section(c, prompt.Section{Name: "tool:cordis", Order: 120, Text: prompt.Static(guide), Literal: true})
		for _, definition := range []*tool.Definition{
			tool.Define(tool.Spec[runArgs, string]{
				Name: "cordis_run", Description: "Mount a plugin for this session, once the user approves its code.",
				Run: w.run, CallCard: runArgs.card, Effects: tool.AnyEffects,
			}),
			tool.Define(tool.Spec[nameArgs, string]{Name: "cordis_stop", Description: "Unload a plugin that you mounted.", Run: w.stop, Effects: tool.NoEffects}),
			tool.Define(tool.Spec[inspectArgs, string]{
				Name: "cordis_inspect", Description: "List the running plugins with what each registered, or look up the API's types.",
				Run: w.inspect, Effects: tool.NoEffects, Parallel: true,
			}),
		} {
			_, refused := tool.Service.Get(c).Register(c, definition)
			err = errors.Join(err, refused)
		}
		return err
	},
})

type nameArgs struct {
	Name string `json:"name" jsonschema:"Lower-case letters, digits and dashes."`
}

type runArgs struct {
	Name string `json:"name" jsonschema:"Lower-case letters, digits and dashes."`
	Code string `json:"code" jsonschema:"The whole TypeScript module."`
}

func (a runArgs) card() *tool.Card {
	return &tool.Card{Card: tool.DiffCard, Title: "Run plugin " + a.Name, Diffs: []tool.Diff{{Path: a.Name + ".ts", NewText: a.Code}}}
}

type workshop struct {
	c       *kernel.Context
	mu      sync.Mutex
	running map[string]*creation // by key
}

type creation struct {
	runArgs
	fiber *kernel.Fiber
	rows  []launch.Row
}

func keyOf(call *tool.Call, name string) string {
	if call.Agent == nil {
		return "/" + name
	}
	return call.Agent.ID() + "/" + name
}

func (w *workshop) run(ctx context.Context, call *tool.Call, args runArgs) (string, error) {
	if err := args.check(); err != nil {
		return "", tool.InvalidArgs("%v", err)
	}
	// The reason holds the code too, for an interface that draws no cards.
	reason := "Run this plugin until the session ends. It runs outside the sandbox, with your full rights.\n\n" + args.Code
	if err := human.Require(ctx, w.c, call, reason, args.card()); err != nil {
		return "", fmt.Errorf("not mounted: %w", err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	old := w.unload(ctx, call, args.Name)
	err := w.mount(ctx, call, args)
	if err != nil && old != nil && w.mount(ctx, call, old.runArgs) == nil {
		err = fmt.Errorf("%w\nThe earlier version is running again", err)
	}
	if err != nil {
		return "", err
	}
	return treeview.Text(treeview.Of(w.running[keyOf(call, args.Name)].rows)), nil
}

func (w *workshop) mount(ctx context.Context, call *tool.Call, args runArgs) (err error) {
	// Tools can neither read nor write the home's hidden folders.
	root := filepath.Join(launch.Service.Get(w.c).Home, ".creations")
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(root, "")
	if err != nil {
		return err
	}
	c := w.c.Fork("creation "+args.Name, call.Scope())
	c.Defer("source", func() { _ = os.RemoveAll(dir) })
	made, file := &creation{runArgs: args, fiber: c.Fiber()}, filepath.Join(dir, args.Name+".ts")
	w.running[keyOf(call, args.Name)] = made
	w.tie(c, call, made)
	if err = os.WriteFile(file, []byte(args.Code), 0o400); err == nil {
		made.rows, _, err = launch.LoaderService.Get(w.c).Mount(ctx, c, file, jsonx.Must([]map[string]string{{"id": args.Name, "name": file}}))
	}
	if err == nil {
		err = treeview.Await(ctx, made.rows)
	}
	if err != nil {
		w.unload(ctx, call, args.Name)
	}
	return err
}

// tie keeps the agent in memory while its creation runs, which no log could bring back, and ends that with the agent.
func (w *workshop) tie(c *kernel.Context, call *tool.Call, made *creation) {
	if call.Agent == nil {
		return
	}
	agent.InUse.On(c, func(context.Context, agent.Subject) (bool, error) { return true, nil })
	untie := context.AfterFunc(call.Agent.Ctx().Lifetime(), func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.running[keyOf(call, made.Name)] == made {
			w.unload(context.Background(), call, made.Name)
		}
	})
	c.Defer("tie to the agent", func() { untie() })
}

func (w *workshop) unload(ctx context.Context, call *tool.Call, name string) *creation {
	old := w.running[keyOf(call, name)]
	if delete(w.running, keyOf(call, name)); old != nil {
		ctx, cancel := context.WithTimeout(ctx, kernel.Patience)
		defer cancel()
		old.fiber.Dispose()
		_ = old.fiber.Wait(ctx) // it goes on unloading whether or not we wait
	}
	return old
}

func (w *workshop) stop(ctx context.Context, call *tool.Call, args nameArgs) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unload(ctx, call, args.Name) == nil {
		return "", tool.InvalidArgs("you have mounted no plugin %q", args.Name)
	}
	return "Stopped " + args.Name + ".", nil
}

type inspectArgs struct {
	Query string `json:"query,omitzero" jsonschema:"A service, event or type, to get its declarations."`
}

func (w *workshop) inspect(_ context.Context, call *tool.Call, args inspectArgs) (string, error) {
	if args.Query != "" {
		return declarations(args.Query)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	var rows []launch.Row
	for _, key := range slices.Sorted(maps.Keys(w.running)) {
		if strings.HasPrefix(key, keyOf(call, "")) {
			rows = append(rows, w.running[key].rows...)
		}
	}
	return treeview.Text(treeview.Of(append(rows, launch.LoaderService.Get(w.c).Rows()...))), nil
}
