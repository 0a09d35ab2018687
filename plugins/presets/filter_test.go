package presets_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

var delegate = dshtest.Call("subagent", dshtest.Args{"description": "look", "prompt": "Look around."})

func TestAToolFilterCoversThePresetsOwnTools(t *testing.T) {
	t.Parallel()
	for filter, want := range map[string]string{"{allow: [grep]}": "grep", "{deny: [ralph, subagent]}": "glob grep"} {
		w := dshtest.New(t)
		w.WriteHome(".agent-presets/reviewer/agent.cordis.yml", strings.Replace(reviewer, "toolName: subagent", "toolName: subagent, toolFilter: "+filter, 1))
		run := w.With("--preset", "reviewer").Task(delegate, dshtest.Call("ralph", dshtest.Args{}), dshtest.Say("Looked."))
		child := run.Requests()[2]
		if got := strings.Join(child.ToolNames(), " "); got != want {
			t.Errorf("with %s the child has %s", filter, got)
		}
		dshtest.Contains(t, child.LastResult(), "there is no tool")
		dshtest.Contains(t, offered(run), "ralph", "subagent")
	}
}

func TestALaterRestrictionReachesAChildsPresetTools(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.WriteHome(".agent-presets/reviewer/agent.cordis.yml", reviewer)
	w.Plugin("limit", `export const inject = ['agents']
	export const apply = (ctx) => ctx.on('tools/pre-execute', ({ name, agent }, next) => {
		if (name === 'glob') ctx.agents.get(agent.session.header.parentSession).ctx.tools.restrict({ deny: ['ralph'] })
		return next()
	})`)
	run := w.With("--preset", "reviewer").Task(delegate, dshtest.Call("glob", dshtest.Args{"pattern": "*"}), dshtest.Call("ralph", dshtest.Args{}), dshtest.Say("Looked."))
	dshtest.Contains(t, run.Requests()[3].LastResult(), "may not use ralph")
	dshtest.Lacks(t, offered(run), "ralph")
}

func TestAToolFilterMayNameTheToolOfARowsChildPlugin(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.WriteHome(".agent-presets/reviewer/late.mjs", `export function apply(ctx) {
		ctx.plugin({ inject: ['tools'], async apply(ctx) {
			await new Promise((resolve) => setTimeout(resolve, 200))
			ctx.tools.register({ name: 'late', description: 'd', parameters: { type: 'object' }, execute: () => 'here' })
		} })
	}`)
	rows := strings.Replace(reviewer, "toolName: subagent", "toolName: subagent, toolFilter: {allow: [late]}", 1)
	w.WriteHome(".agent-presets/reviewer/agent.cordis.yml", rows+"- {id: late, name: ./late.mjs}\n")
	run := w.With("--preset", "reviewer").Task(delegate, dshtest.Say("Looked."))
	if got := strings.Join(run.Requests()[1].ToolNames(), " "); got != "late" {
		t.Errorf("the child has %s: %v", got, run.Results())
	}
}
