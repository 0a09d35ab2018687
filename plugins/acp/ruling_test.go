package acp_test

import (
	"fmt"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// holdRulings has a hook note each ruling on a command in "judged", and wait for the file "go".
func holdRulings(w *dshtest.World) {
	hooks := w.Write(w.Root+"/hooks.json", `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
		{"type": "command", "command": "echo ran >> judged; until [ -e go ]; do sleep 0.02; done"}]}]}}`)
	w.Insert("mine", "@deepseek-ai/dsh-hooks-claude-code", args{"config": args{"configPath": hooks}})
}

func TestWhatDoesNotConcernACallHasItJudgedOnce(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	holdRulings(w)
	w.WriteHome(".agent-presets/own/preset.yml", "inherit: true")
	w.WriteHome(".agent-presets/own/agent.cordis.yml", "- name: ./policy.ts")
	w.WriteHome(".agent-presets/own/policy.ts", `export function apply(ctx) { ctx.on('tools/pre-execute', (_, next) => next()); ctx.inject(['commands'], () => {}) }`)
	w.WriteHome("settings.yaml", "agent-presets: {default: own}")
	harmless := w.Plugin("harmless", `export function apply() {}`)
	w.Model.Script(dshtest.Bash("true"), dshtest.Say("Done"))
	c := connect(w)
	c.Send(c.prompt("a", "One"))
	c.WaitFor("the hook", func() bool { return w.Exists("judged") })
	c.ask("other", "session/new", args{"cwd": w.Workspace})
	w.Write(harmless, fmt.Sprintf(`import fs from 'node:fs'; export function apply() { fs.writeFileSync(%q, '') }`, w.Path("go")))
	c.WaitOutput(stopped("a", "end_turn"))
	if got := w.Read("judged"); got != "ran\n" {
		t.Errorf("the hook wrote %q", got)
	}
}

func TestASubagentsCallDoesNotPassAGuardThatItsParentIsReplacing(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	holdRulings(w)
	w.Plugin("user", `export function apply(ctx) { ctx.on('approval/request', () => 'allowed-once') }`)
	guard := func(first string) dshtest.Reply {
		return dshtest.Call("cordis_run", args{"name": "mine", "code": `import fs from 'node:fs'
			export const inject = ['tools']
			export async function apply(ctx) { ` + first + `
				ctx.tools.guard((call) => (call.name === 'bash' ? 'no commands here' : undefined)) }`})
	}
	judging, done := dshtest.NewGate(), dshtest.NewGate()
	w.Model.When(dshtest.Asked("child's task"), dshtest.Bash("touch passed"), dshtest.From(func(*dshtest.Request) dshtest.Reply {
		done.Open()
		return dshtest.Say("Refused")
	}))
	run := w.With("--preset", "cordis").StartTask(guard(""),
		dshtest.Call("subagent", args{"description": "d", "prompt": "child's task", "run_in_background": true}),
		judging.Then(guard(fmt.Sprintf(`fs.writeFileSync(%q, ''); await new Promise((go) => setTimeout(go, 300))`, w.Path("go")))),
		done.Then(dshtest.Say("Over")))
	run.WaitFor("the hook", func() bool { return w.Exists("judged") })
	judging.Open()
	if run.Wait(); w.Exists("passed") {
		t.Error("the command ran, though both versions of the guard deny it")
	}
}
