package permission_test

import (
	"fmt"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// logged gives the last preset, mode and policy of a run.
func logged(run *dshtest.Process) string {
	last := map[string]any{}
	for _, event := range run.Events("permission/preset", "sandbox/mode", "approval/policy") {
		for key, value := range event.Data {
			last[key] = value
		}
	}
	return fmt.Sprintln(last["preset"], last["mode"], last["policy"])
}

func TestWhereASessionGetsItsPreset(t *testing.T) {
	const open = "permission: {defaultPreset: danger-full-access}"
	for name, c := range map[string]struct{ settings, env, flag, preset, policy string }{
		"default":           {preset: "workspace-write", policy: "ask"},
		"environment":       {env: "danger-full-access", preset: "danger-full-access", policy: "never"},
		"settings":          {settings: open, preset: "danger-full-access", policy: "never"},
		"environment first": {settings: open, env: "read-only", preset: "read-only", policy: "ask"},
		"flag first":        {env: "danger-full-access", flag: "read-only", preset: "read-only", policy: "ask"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := dshtest.New(t).With("--json")
			w.WriteHome("settings.yaml", c.settings)
			if w.Env["DSH_PERMISSION_MODE"] = c.env; c.flag != "" {
				w = w.With("--permission", c.flag)
			}
			run := w.Task()
			if got := logged(run); got != fmt.Sprintln(c.preset, c.preset, c.policy) {
				t.Errorf("got %s", got)
			}
			dshtest.Contains(t, run.Last().Text(), "Sandbox mode: "+c.preset)
			dshtest.Lacks(t, run.Last().System(), "Sandbox mode")
		})
	}
}

func TestAResumedSessionKeepsItsMode(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.With("--permission", "read-only").Task()
	if w.With("--continue").Task(dshtest.Bash("touch a")); w.Exists("a") {
		t.Error("the session was widened")
	}
}

func TestAMisspeltModeStopsTheRun(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	byFlag := w.With("--permission", "readonly").Attempt()
	w.Env["DSH_PERMISSION_MODE"] = "readonly"
	for _, run := range []*dshtest.Process{byFlag, w.Attempt()} {
		dshtest.Contains(t, run.Stderr(), `"readonly"`, "read-only")
		if run.ExitCode() == 0 || len(run.Requests()) > 0 {
			t.Error(run)
		}
	}
}
