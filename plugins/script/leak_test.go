package script

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/prompt"
	"github.com/dsh/dsh/plugins/tools"
)

const busyPlugin = `import { defineTool } from '@deepseek-ai/dsh-tools'
export const inject = ['tools', 'systemPrompt']
export function apply(ctx) {
  ctx.tools.register(defineTool({ name: 'mine', description: 'd', execute: () => 'called', presentCall: () => undefined }))
  ctx.tools.guard(() => undefined)
  ctx.systemPrompt.section({ name: 'mine', order: 1, text: () => 'computed' })
  ctx.on('agent/created', () => {})
  const dispose = ctx.on('tools/pre-execute', async (exec, next) => ({ ...(await next()), reason: String([!!dispose, process.getActiveResourcesInfo().length]) }))
  ctx.on('session/event', () => {})
  ctx.on('my/event', () => {})
  ctx.provide('mine', { ctx })
  ctx.inject(['mine'], (child) => { child.interval(() => child.mine, 1e6) })
}`

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestAThousandReloadsLeaveNothing(t *testing.T) {
	dshtest.Require(t, "node")
	ctx, dir := t.Context(), t.TempDir()
	file := filepath.Join(dir, "busy.ts")
	k := kernel.New(slog.Default())
	defer k.Close(context.Background())
	root := k.Root()
	must[int](t)(0, os.WriteFile(file, []byte(busyPlugin), 0o644))
	must[int](t)(0, launch.Service.Provide(root, &launch.Launch{Home: dir, Stderr: os.Stderr}))
	for _, plugin := range []*kernel.Plugin{Plugin, prompt.Plugin, tools.Plugin} {
		must[int](t)(0, root.Mount(plugin, kernel.Options{}).Wait(ctx))
	}
	registry, _ := tool.Service.Lookup(root)
	service, _ := launch.ResolverService.Lookup(root)
	r := service.(*resolver)

	row := root.Mount(Timer, kernel.Options{})
	m := &module{resolver: r, request: launch.Module{Specifier: file, Dir: dir, Swap: func(ctx context.Context, plugin *kernel.Plugin) error {
		row.Update(plugin, nil)
		return k.Settle(ctx)
	}}}
	var heard string
	reload := func() {
		must[int](t)(0, m.reload(ctx))
		heard = must[tool.Decision](t)(tool.PreExecute.Run(ctx, root, &tool.Call{}, func(context.Context) (tool.Decision, error) { return tool.Decision{}, nil })).Reason
		if result := registry.Execute(ctx, root, &tool.Call{Name: "mine", Arguments: []byte("{}")}); result.IsError {
			t.Fatal(result.Content)
		}
		session.Appended.Emit(root, session.Appendix{Session: session.New(root, session.Header{}), Event: &session.Event{}})
	}
	type census struct{ inNode, inGo, goroutines int }
	count := func() census {
		runtime.GC()
		inNode := must[int](t)(r.host.runtime.Census(ctx))
		return census{inNode, r.host.peer.Held(), runtime.NumGoroutine()}
	}

	reload()
	before, firstHeard, firstTree := count(), heard, fmt.Sprint(root.Fiber().Inspect())
	for range 1000 {
		reload()
	}
	if tree := fmt.Sprint(root.Fiber().Inspect()); heard != firstHeard || heard == "" || tree != firstTree {
		t.Errorf("Node's resources or the tree changed: from %q to %q, and from %s to %s", firstHeard, heard, firstTree, tree)
	}
	var after census
	defer func() { t.Logf("before: %+v, after: %+v", before, after) }()
	dshtest.Eventually(t, "both sides to let go", func() bool {
		after = count()
		return after.inNode <= before.inNode && after.inGo <= before.inGo && after.goroutines <= before.goroutines
	})
}
