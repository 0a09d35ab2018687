package completion_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestCandidates(t *testing.T) {
	w := dshtest.New(t)
	w.Task(dshtest.Say("ok"))
	for line, want := range map[string]string{
		"ses":                         "sessions",
		"sessions li":                 "list",
		"completion ":                 "bash fish zsh",
		"plugin ":                     "add check disable enable inspect list new remove types update",
		"tool ":                       "call list",
		"trust ":                      "revoke status",
		"schema ":                     "patch settings",
		"run ":                        "",
		"--cont":                      "--continue",
		"run --max-s":                 "--max-steps",
		"run --permission ":           "danger-full-access read-only workspace-write",
		"sessions search ":            "",
		"sessions export x --format ": "html markdown",
		"run some ":                   "",
	} {
		got := w.Run(append([]string{"completion", "for", "--"}, strings.Split(line, " ")...)...).Stdout()
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Errorf("dsh %s offers %q, not %q", line, got, want)
		}
	}
	for _, line := range []string{"--resume ", "sessions export ", "sessions rm ", "replay "} {
		dshtest.Contains(t, w.Run(append([]string{"completion", "for", "--"}, strings.Split(line, " ")...)...).Stdout(), "session-")
	}
	dshtest.Contains(t, w.Run("completion", "csh").Stderr(), "bash, zsh or fish")
}

func TestScripts(t *testing.T) {
	for shell, script := range map[string]string{
		"bash": `eval "$("$DSH" completion bash)"; COMP_WORDS=(dsh run --jso); COMP_CWORD=2; _dsh "$DSH"; echo "${COMPREPLY[@]}"`,
		"zsh":  `compdef() {}; compadd() { print -- ${(P)2} }; eval "$("$DSH" completion zsh)"; words=("$DSH" run --jso); CURRENT=3; _dsh`,
		"fish": `function dsh; $DSH $argv; end; dsh completion fish | source; complete -C 'dsh run --jso'`,
	} {
		t.Run(shell, func(t *testing.T) {
			w := dshtest.New(t)
			cmd := exec.Command(dshtest.Require(t, shell), "-c", script)
			cmd.Env = append(w.Command().Env, "DSH="+dshtest.Binary(t))
			if out, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != "--json" {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}
