package creator_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

const code = `import { defineTool } from '@deepseek-ai/dsh-tools'
export const inject = ['tools']
export function apply(ctx: any) { ctx.tools.register(defineTool({ name: 'say', description: 'Say.', execute: () => 'heron' })) }`

func mount(code string) dshtest.Reply {
	return dshtest.Call("cordis_run", dshtest.Args{"name": "mine", "code": code})
}

func TestApprovedCodeRunsIsReplacedAndStops(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w, say := dshtest.New(t), dshtest.Call("say", dshtest.Args{})
	w.Plugin("user", `export function apply(ctx) { ctx.on('approval/request', () => 'allowed-once') }`)
	run := w.With("--preset", "cordis", "--json").Task(mount(code), say, mount("export function apply() { throw Error('slip') }"), say,
		mount(strings.Replace(code, "heron", "egret", 1)), say, dshtest.Call("cordis_stop", dshtest.Args{"name": "mine"}), say,
		dshtest.Call("cordis_inspect", dshtest.Args{"query": "tools"}))
	for i, want := range []string{"tool say", "heron", "slip", "heron", "active", "egret", "Stopped", "there is no tool", "register("} {
		dshtest.Contains(t, run.Results()[i], want)
	}
	dshtest.Contains(t, run.Events("approval/asked")[0].Data["reason"].(string), code)
	if left, _ := os.ReadDir(filepath.Join(w.Home, ".creations")); len(left) > 0 {
		t.Errorf("%d sources were left behind", len(left))
	}
}

func TestNothingUnseenRuns(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	other := w.Write("other.ts", "")
	run := w.With("--preset", "cordis").Task(mount(code), mount("import '"+other+"'"), mount("// \u202e\n"+code), mount("export {"))
	for i, want := range []string{"nobody to ask", "can't be imported", "U+202E", "mine.ts:1"} {
		dshtest.Contains(t, run.Results()[i], want)
	}
}
