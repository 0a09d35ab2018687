package presets_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func offered(run *dshtest.Process) string { return strings.Join(run.Last().ToolNames(), " ") }

func TestMinimalHasOneLineAndALastingShell(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write("AGENTS.md", "Mind the heron.")
	run := w.With("--preset", "minimal").Task(dshtest.Call("bash", dshtest.Args{"command": "X=kept"}),
		dshtest.Call("bash", dshtest.Args{"command": "echo $X"}), dshtest.Call("read", dshtest.Args{"file_path": "AGENTS.md"}))
	if got := offered(run); got != "bash install_plugin str_replace_editor" {
		t.Errorf("offered %s", got)
	}
	dshtest.Contains(t, run.Results()[1], "kept")
	dshtest.Contains(t, run.Results()[2], "there is no tool")
	if text := run.Requests()[0].Text(); strings.Count(text, "\n") != 1 {
		t.Errorf("the first request says more than its line and the task:\n%s", text)
	}
	if again := w.With("--continue").Task(); offered(again) != offered(run) {
		t.Errorf("after --continue: %s", offered(again))
	}
	dshtest.Contains(t, w.With("--continue", "--preset", "code").Attempt().Stderr(), "has begun with the preset minimal")
}

func TestTheCommandAndTheSettingChoose(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	standard := offered(w.Task())
	w.WriteHome("settings.yaml", "agent-presets: {default: code}")
	if got := offered(w.With("--continue").Task()); got != standard {
		t.Errorf("a new default changed an old session: %s", got)
	}
	if got := offered(w.Task()); got != "run_code" {
		t.Errorf("code offers %s", got)
	}
	dshtest.Contains(t, w.Run("run", "/preset").Stdout(), "code (current)", "minimal")
	dshtest.Contains(t, w.Run("run", "--json", "/preset minimal").Stdout(), `"agentPreset":"minimal"`)
	dshtest.Contains(t, w.Run("run", "/preset minimul").Stderr(), `did you mean "minimal"`)
}

const reviewer = `
- id: persona
  name: '@deepseek-ai/dsh-persona'
  config:
    text: !!js "'You review. ' + baseUrl"
- name: '@deepseek-ai/dsh-agent-instructions'
  config: {maxBytes: 65536}
- name: '@deepseek-ai/dsh-tool-fs-search'
- name: cordis:group
  group: true
  isolate: {workflowEngine: true}
  config:
    - name: '@deepseek-ai/dsh-workflow-worker-thread'
    - name: '@deepseek-ai/dsh-tool-ralph'
      config: {maxRounds: 3}
    - name: '@deepseek-ai/dsh-tool-subagent'
      config: {provider: spawn, toolName: subagent}
`

func TestAUsersPresetAlsoBindsSubagents(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write("AGENTS.md", "Mind the heron.")
	w.WriteHome(".agent-presets/reviewer/agent.cordis.yml", "\ufeff"+strings.ReplaceAll(reviewer, "\n", "\r\n"))
	run := w.With("--preset", "reviewer").Task(dshtest.Call("subagent", dshtest.Args{"description": "look", "prompt": "Look around."}), dshtest.Say("Looked."))
	if len(run.Requests()) != 3 {
		t.Fatal(run.Results())
	}
	dshtest.Lacks(t, run.Stderr(), "not applied")
	for _, request := range run.Requests() {
		names := strings.Join(request.ToolNames(), " ")
		dshtest.Contains(t, names+request.System(), "glob grep", "You review.", "/.agent-presets/reviewer/")
		dshtest.Lacks(t, names, "bash", "write")
		if n := strings.Count(request.Text(), "Mind the heron."); n != 1 {
			t.Errorf("the instructions were sent %d times", n)
		}
	}
}

func TestASubagentsPersonaOutranksItsPresets(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome(".agent-presets/reviewer/agent.cordis.yml", strings.Replace(reviewer, "toolName: subagent", "toolName: subagent, persona: You sing.", 1))
	run := w.With("--preset", "reviewer").Task(dshtest.Call("subagent", dshtest.Args{"description": "look", "prompt": "Look around."}), dshtest.Say("Looked."))
	if len(run.Requests()) != 3 {
		t.Fatal(run.Results())
	}
	dshtest.Contains(t, run.Requests()[1].System(), "You sing.")
	dshtest.Lacks(t, run.Requests()[1].System(), "You review.")
	dshtest.Contains(t, run.Last().System(), "You review.")
}

func TestABrokenPresetIsNamedAndNeverHalfUsed(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome(".agent-presets/typo/agent.cordis.yml", "# mine\n- name: '@deepseek-ai/dsh-tool-fs'\n\n- name: '@deepseek-ai/dsh-persona'\n  config: {txt: hi}\n")
	w.WriteHome(".agent-presets/shape/agent.cordis.yml", "name: x")
	run := w.With("--preset", "typo").Attempt()
	if dshtest.Contains(t, run.Stderr(), "preset typo", "agent.cordis.yml:4", "txt"); run.ExitCode() != 1 || len(run.Requests()) > 0 {
		t.Error(run)
	}
	dshtest.Contains(t, w.Run("run", "/preset").Stdout(), "shape: broken", "agent.cordis.yml:1")
	dshtest.Contains(t, w.With("--preset", "../.agent-presets/typo").Attempt().Stderr(), "there is no preset")
}
