package skills_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func load(name string) dshtest.Reply { return dshtest.Call("skill", dshtest.Args{"name": name}) }

func TestLoadedOnDemandWithoutChangingWhatWasSent(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write(".claude/skills/deploy/SKILL.md", "\uFEFF---\r\ndescription: Use when: SHIPPING\r\n---\r\nPROJECT-BODY\r\n")
	w.WriteHome("skills/deploy.md", "---\nname: deploy\ndescription: OUTRANKED\n---\nHOME-BODY")
	w.Write(filepath.Join(w.UserHome, ".claude/skills/mine/SKILL.md"), "---\ndescription: USERS-ONLY\ndisable-model-invocation: yes\n---\nx")
	w.Write(".agents/skills/broken/SKILL.md", "---\nname: [\n---\nx")
	run := w.Task(load("deploy"), load("mine"), load("deplyo"))
	first, last := run.Requests()[0], run.Last()
	dshtest.Contains(t, first.Text(), "- deploy: Use when: SHIPPING")
	dshtest.Lacks(t, first.Text(), "BODY", "OUTRANKED", "USERS-ONLY")
	dshtest.Contains(t, strings.Join(run.Results(), "\n"), "PROJECT-BODY", "only the user", `did you mean "deploy"`)
	if !strings.HasPrefix(last.Text(), first.Text()) || !slices.Equal(first.ToolNames(), last.ToolNames()) {
		t.Error("loading a skill changed the start of the request")
	}
	if n := strings.Count(run.Stderr(), filepath.Join("broken", "SKILL.md")); n != 1 {
		t.Errorf("the bad skill was named %d times:\n%s", n, run.Stderr())
	}
}

func TestTheUserNamesASkill(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write(".dsh/skills/ship.md", "---\ndescription: d\ndisable-model-invocation: true\n---\nSHIP <$ARGUMENTS>")
	w.Write(".dsh/skills/inner.md", "---\ndescription: d\nuser-invocable: off\n---\nINNER")
	w.Prompt = "/ship to prod"
	dshtest.Contains(t, w.Task().Last().Text(), "SHIP <to prod>")
	w.Prompt = "See /inner and /etc/hosts, then /ship."
	text := w.Task().Last().Text()
	dshtest.Contains(t, text, "SHIP <>")
	dshtest.Lacks(t, text, "INNER")
}

func TestTheListIsSentAgainOnlyWhenItChanges(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write(".agents/skills/a.md", "FIRST")
	w.Task()
	run := w.With("--continue").Task(dshtest.Call("write", dshtest.Args{"file_path": ".agents/skills/b.md", "content": "SECOND"}))
	if n := strings.Count(run.Requests()[0].Text(), "- a: FIRST"); n != 1 {
		t.Errorf("the list was sent %d times", n)
	}
	dshtest.Contains(t, run.Last().Text(), "- b: SECOND")
}

func TestALongListLosesWordsBeforeSkills(t *testing.T) {
	t.Parallel()
	for count, last := range map[int]string{300: "- s0299: when", 2000: "more do not fit"} {
		w := dshtest.New(t)
		for i := range count {
			w.Write(fmt.Sprintf(".agents/skills/s%04d.md", i), "---\ndescription: "+strings.Repeat("when ", 90)+"\n---\nBODY")
		}
		run := w.Task(load(fmt.Sprintf("s%04d", count-1)))
		list := run.Requests()[0].Text("user")
		if len(list) > 68<<10 || strings.Count(run.Stderr(), "catalogMaxBytes") != 1 {
			t.Errorf("%d skills took %d bytes, and the user was told %q", count, len(list), run.Stderr())
		}
		dshtest.Contains(t, list, "- s0000: when", last)
		dshtest.Contains(t, run.Results()[0], "BODY")
	}
}
