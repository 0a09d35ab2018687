//go:build linux

package terminal_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func world(t *testing.T) *dshtest.World {
	t.Parallel()
	w := dshtest.New(t)
	w.Disable("tool-bash")
	for _, name := range []string{"terminal", "tool-terminal", "tool-bash-persistent"} {
		w.Insert("my-"+name, "@deepseek-ai/dsh-"+name)
	}
	w.Insert("my-backend", "@deepseek-ai/dsh-terminal-bash", dshtest.Args{"config": dshtest.Args{"idleSilenceMs": 20_000}})
	return w
}

func open() dshtest.Reply { return dshtest.Call("terminal_open", dshtest.Args{"type": "shell"}) }

func send(text string) dshtest.Reply {
	return dshtest.Call("terminal_send", dshtest.Args{"sessionId": "pty-1", "text": text})
}

func signal(name string) dshtest.Reply {
	return dshtest.Call("terminal_signal", dshtest.Args{"sessionId": "pty-1", "signal": name})
}

func TestTerminalKeepsStateAndGivesPlainText(t *testing.T) {
	w := world(t)
	r := w.Task(
		open(),
		send("x=41\nsleep 0.3\nprintf '\\033[31m%s\\033[0m\\n' $((x+1)); stty size; echo key=${DEEPSEEK_API_KEY-none}"),
		send("sh -c 'read name; echo hello-$name'"), send("you"),
		send("touch "+w.Root+"/out"),
		dshtest.Call("terminal_read", dshtest.Args{"sessionId": "pty-1"}),
		signal("SIGKILL"), send(strings.Repeat("x", 5000)),
		send("exit 7"), dshtest.Call("terminal_list", nil),
		dshtest.Call("terminal_close", dshtest.Args{"sessionId": "pty-1"}), send("true"),
	).Results()
	for i, want := range []string{
		"opened terminal pty-1", "42\n40 160\nkey=none\n", "wait: stdin_read", "hello-you", "", "hello-you",
		"close the terminal instead", "put the text in a file", "session_exit", "exited with code 7", "Closed", "no terminal",
	} {
		dshtest.Contains(t, r[i], want)
		dshtest.Lacks(t, r[i], "\x1b", "\r")
	}
	if w.Exists(w.Root + "/out") {
		t.Error("the terminal wrote outside the workspace")
	}
}

func TestBackgroundSendIsInterruptedByItsJob(t *testing.T) {
	r := world(t).Task(
		open(),
		dshtest.Call("terminal_send", dshtest.Args{"sessionId": "pty-1", "text": "sh -c 'touch up; exec sleep 600'", "run_in_background": true}),
		dshtest.Bash("until [ -e up ]; do sleep 0.01; done"),
		send("true"),
		signal("SIGINT"),
		dshtest.Call("job_output", dshtest.Args{"job_id": "terminal_send-1", "wait": true}),
		send("echo status=$?"),
	).Results()
	dshtest.Contains(t, r[3], "still waiting")
	dshtest.Contains(t, r[5], "stdin_read", "completed")
	dshtest.Contains(t, r[6], "status=130")
}

func TestNarrowerPolicyReachesOpenTerminals(t *testing.T) {
	w := world(t)
	w.Binary = dshtest.Build(t, "./testdata/custom")
	w.Insert("narrow", "narrow")
	r := w.Task(open(), dshtest.Bash("touch before"), dshtest.Call("narrow", nil), send("touch typed"), signal("SIGINT"), dshtest.Bash("touch after")).Results()
	dshtest.Contains(t, r[3], "Error", "takes no input under read-only")
	dshtest.Contains(t, r[4], "Error", "takes no input under read-only")
	dshtest.Contains(t, r[5], "new shell", "[exit code: 1]")
	if !w.Exists("before") || w.Exists("typed") || w.Exists("after") {
		t.Error("only the first file should exist")
	}
}

func TestPersistentBash(t *testing.T) {
	w := world(t)
	w.Configure("rules", dshtest.Args{"askBeforeHazards": false}) // a script that doesn't parse must reach the shell
	w.Write("sub/f", "inside")
	steps := [][2]string{
		{"cd sub; export A=1; f() { echo f$A; }", "(no output)"},
		{"cat f; f", "insidef1\n"},
		{"cat <<'E'\n\tit's! $A \\n 中文\nE", "\tit's! $A \\n 中文\n"},
		{"cat; (exit 3)", "(no output)\n[exit code: 3]"},
		{"printf %s " + strings.Repeat("中", 30_000) + " | wc -c", "90000\n"},
		{"echo ${missing:?gone} 2>/dev/null", "bash: missing: gone\n[exit code: 1]"},
		{"PS1=x; f", "f1\n"},
	}
	var replies []dshtest.Reply
	for _, step := range steps {
		replies = append(replies, dshtest.Bash(step[0]))
	}
	r := w.Task(append(replies, dshtest.Bash("echo 'open"), dshtest.Bash("seq 200000"), dshtest.Bash("exit 4"), dshtest.Bash("echo a=$A."))...).Results()
	for i, step := range steps {
		if r[i] != step[1] {
			t.Errorf("step %d: got %q, want %q", i, r[i], step[1])
		}
	}
	r = r[len(steps):]
	dshtest.Contains(t, r[0], "unexpected EOF", "[exit code:")
	dshtest.Contains(t, r[1], "truncated", "\n200000\n")
	dshtest.Contains(t, r[2], "exited with code 4")
	dshtest.Contains(t, r[3], "a=.")
}

func TestPersistentBashTimesOut(t *testing.T) {
	w := world(t)
	w.Configure("my-tool-bash-persistent", dshtest.Args{"timeoutMs": 100})
	dshtest.Contains(t, w.Task(dshtest.Bash("sleep 600")).Results()[0], "timed out after 100ms")
}
