package terminal_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func pwshWorld(t *testing.T, config dshtest.Args) *dshtest.World {
	t.Parallel()
	w := dshtest.New(t)
	w.Insert("terminals", "@deepseek-ai/dsh-terminal")
	w.Insert("backend", "@deepseek-ai/dsh-terminal-bash", dshtest.Args{"config": dshtest.Args{"shellDialect": "pwsh"}})
	w.Insert("kept", "@deepseek-ai/dsh-tool-pwsh-persistent", dshtest.Args{"config": config})
	return w
}

func pwsh(command string) dshtest.Reply {
	return dshtest.Call("pwsh", dshtest.Args{"command": command})
}

func TestPersistentPwsh(t *testing.T) {
	dshtest.Require(t, "pwsh")
	w := pwshWorld(t, dshtest.Args{})
	for _, dir := range []string{".cache", ".config", ".local/share"} { // PowerShell makes these at its first start, which the sandbox refuses
		w.Write(filepath.Join(w.UserHome, dir, "powershell/Modules/.keep"), "")
	}
	w.Write("sub/f", "inside")
	outside := filepath.Join(w.UserHome, "outside")
	steps := [][2]string{
		{`cd sub; $a = 1; function f { "f$a" }`, "(no output)"},
		{"Get-Content f; f # a comment", "inside\nf1\n"},
		{"@'\nit's $a 中文\n'@", "it's $a 中文\n"},
		{"sh -c 'echo bad >&2; exit 3'", "bad\n[exit code: 3]"},
		{"throw 'gone'", "gone\n[exit code: 1]"},
		{"break", "(no output)"},
		{"[Console]::Write('x' * 4090)", strings.Repeat("x", 4090)},
		{"sh -c 'echo > " + outside + "' 2>$null; f", "f1\n"},
		{"exit 4", "(no output)\n[the shell exited with code 4; the next call gets a new one]"},
		{`"a=$a."`, "a=.\n"},
	}
	var replies []dshtest.Reply
	for _, step := range steps {
		replies = append(replies, pwsh(step[0]))
	}
	for i, got := range w.Task(replies...).Results() {
		if got != steps[i][1] {
			t.Errorf("step %d: got %q, want %q", i, got, steps[i][1])
		}
	}
	if w.Exists(outside) {
		t.Error("it wrote outside the workspace")
	}
}

// The stand-in never answers, so this needs no PowerShell.
func TestPersistentPwshTimesOut(t *testing.T) {
	w := pwshWorld(t, dshtest.Args{"timeoutMs": 100})
	if err := os.Chmod(w.Write("bin/pwsh", "#!/bin/sh\nsleep 600"), 0o755); err != nil {
		t.Fatal(err)
	}
	w.Env["PATH"] = w.Path("bin") + string(os.PathListSeparator) + w.Env["PATH"]
	for _, result := range w.Task(pwsh("1"), pwsh("2")).Results() {
		dshtest.Contains(t, result, "timed out after 100ms")
	}
}
