package presets_test

import (
	"fmt"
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

// reading is a world in which the agent of a preset with these rows reads files that fill some of the model's window.
func reading(t *testing.T, window int, rows string) (*dshtest.World, []dshtest.Reply) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", fmt.Sprintf("llm-deepseek: {defaultContextWindow: %d}\n", window))
	w.WriteHome(".agent-presets/mine/preset.yml", "inherit: true")
	w.WriteHome(".agent-presets/mine/agent.cordis.yml", rows)
	var reads []dshtest.Reply
	for i := range 6 {
		file := w.Write(fmt.Sprint(i, ".txt"), strings.Repeat("a line of a file\n", 1900))
		reads = append(reads, dshtest.Call("read", dshtest.Args{"file_path": file}))
	}
	return w, reads
}

func TestAPresetsSizesReachThePruner(t *testing.T) {
	w, reads := reading(t, 70_000, "- name: '@deepseek-ai/dsh-compaction-tool-result-pruner'\n  config: {headChars: 50, tailChars: 50}\n")
	w.Patch("- id: tool-result-pruner\n  config:\n    thresholdChars: !!js 4096 * 2\n")
	short, usual := w.With("--preset", "mine").Task(reads...).Results()[0], w.Task(reads...).Results()[0]
	dshtest.Contains(t, short, "pruned to save room")
	dshtest.Contains(t, usual, "pruned to save room")
	if len(short) > 500 || len(usual) < 2000 {
		t.Errorf("the preset kept %d characters, and the profile %d", len(short), len(usual))
	}
}

func TestAPresetsThresholdReachesCompaction(t *testing.T) {
	w, reads := reading(t, 1_000_000, "- name: '@deepseek-ai/dsh-compaction-basic'\n  config: {thresholdRatio: 0.03, retainRatio: 0.01}\n")
	w.Disable("tool-result-pruner")
	dshtest.Contains(t, w.With("--preset", "mine").Task(reads...).Last().Text(), "<compacted-summary>")
	dshtest.Lacks(t, w.Task(reads...).Last().Text(), "<compacted-summary>")
}
