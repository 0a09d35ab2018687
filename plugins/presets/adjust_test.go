package presets_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestAPresetConfiguresSharedRowsForItsAgentAlone(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write("AGENTS.md", "Mind the heron. "+strings.Repeat("And more. ", 200)+"Mind the egret.")
	w.WriteHome(".agent-presets/mine/agent.cordis.yml", `- name: '@deepseek-ai/dsh-plan-mode'
  config: {section: Plan like a crane.}
- name: '@deepseek-ai/dsh-agent-instructions'
  config: {maxBytes: 500}
- name: '@deepseek-ai/dsh-compaction-tool-result-pruner'
  config: {thresholdChars: 8192, headChars: 100}
- name: '@deepseek-ai/dsh-compaction-basic'
  config: {auto: false, thresholdRatio: 0.7}
`)
	sent := func(preset string) (text, stderr string) {
		w.Model.Script(dshtest.Say("Planned."))
		run := w.Run("run", "--preset", preset, "/plan think")
		return run.Last().Text(), run.Stderr()
	}
	text, stderr := sent("mine")
	dshtest.Contains(t, text, "Plan like a crane.", "Mind the heron.")
	dshtest.Lacks(t, text, "Mind the egret.")
	dshtest.Contains(t, stderr, "agent.cordis.yml: not applied, as one row serves every preset: auto of compaction-basic (line 8);")
	text, _ = sent("standard")
	dshtest.Contains(t, text, "Mind the egret.")
	dshtest.Lacks(t, text, "crane")

	w.WriteHome(".agent-presets/bad/agent.cordis.yml", "- name: '@deepseek-ai/dsh-compaction-tool-result-pruner'\n  config: {headChars: 9000}\n")
	dshtest.Contains(t, w.With("--preset", "bad").Attempt().Stderr(), "agent.cordis.yml:2", "must fit in thresholdChars")
}
