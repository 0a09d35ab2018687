//go:build linux

package shell_test

import (
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func world(t *testing.T) *dshtest.World {
	t.Parallel()
	return dshtest.New(t)
}

func escalated(command, mode, why string) dshtest.Reply {
	return dshtest.Call("bash", dshtest.Args{"command": command, "sandbox_permissions": mode, "justification": why})
}

func TestTextOfResults(t *testing.T) {
	w := world(t)
	w.Write("sub/f", "inside")
	results := w.Task(
		dshtest.Bash("echo out; printf err >&2; exit 3"),
		dshtest.Bash("cat"),
		dshtest.Bash("kill -KILL $$"),
		dshtest.Call("bash", dshtest.Args{"command": "cat f", "workdir": "sub"}),
		dshtest.Call("bash", dshtest.Args{"command": "sleep 600", "timeoutMs": 50}),
		dshtest.Bash("test -s $DSH_SESSION_JSONL && echo ${DSH_SESSION_JSONL:+$DSH_SHELL} $TERM ${DEEPSEEK_API_KEY-none} 100%s"),
	).Results()
	for i, want := range []string{
		"out\n[stderr]\nerr\n[exit code: 3]", "(no output)", "(no output)\n[killed by signal: SIGKILL]", "inside",
		"(no output)\n[timed out after 50ms]\n[killed by signal: SIGTERM]", "1 dumb none 100%s\n",
	} {
		if results[i] != want {
			t.Errorf("got %q, want %q", results[i], want)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	results := world(t).Task(
		dshtest.Bash(" "), dshtest.Bash(strings.Repeat(":", 200_000)), escalated("true", "danger-full-access", ""),
		dshtest.Call("bash", dshtest.Args{"command": "true", "workdir": "nowhere"}),
		dshtest.Call("bash", dshtest.Args{"command": "true", "timeoutMs": -1}),
	).Results()
	for i, want := range []string{"command is empty", "put it in a file", "justification", "nowhere", "timeoutMs"} {
		dshtest.Contains(t, results[i], want)
	}
}

func TestLongOutputIsSpilledWhereCommandsCanReadIt(t *testing.T) {
	w := world(t)
	w.Configure("bash-sandbox", dshtest.Args{"maxOutputBytes": 1000})
	results := w.Task(dshtest.Bash("seq 100000"), dshtest.From(func(r *dshtest.Request) dshtest.Reply {
		return dshtest.Bash("seq 100000 | cmp - " + regexp.MustCompile(`/[^\]]+`).FindString(r.LastResult()) + " && echo whole")
	})).Results()
	if len(results[0]) > 1300 || !strings.HasSuffix(results[0], "\n100000\n") || results[1] != "whole\n" {
		t.Errorf("got %q", results)
	}
}

func TestAChildLeftBehindKeepsWorking(t *testing.T) {
	results := world(t).Task(
		dshtest.Bash("mkfifo in; (read line <in; seq 100000; echo $line >out; sleep 600) &"),
		dshtest.Bash("echo alive >in; until test -s out; do sleep 0.01; done; cat out"),
	).Results()
	dshtest.Contains(t, results[1], "alive")
}

func TestNoChildOutlivesAKill(t *testing.T) {
	for _, mode := range []string{"workspace-write", "danger-full-access"} {
		t.Run(mode, func(t *testing.T) {
			w := world(t)
			if err := syscall.Mkfifo(w.Path("held"), 0o600); err != nil {
				t.Fatal(err)
			}
			run := w.With("--permission", mode).StartTask(dshtest.Bash("(setsid sleep 600 >held &); sleep 600"))
			held, err := os.Open(w.Path("held"))
			if err != nil {
				t.Fatal(err)
			}
			defer held.Close()
			run.Signal(os.Kill)
			if _, err := io.ReadAll(held); err != nil { // ends when the detached child does
				t.Error(err)
			}
		})
	}
}

func TestEscalationCoversOneApprovedCall(t *testing.T) {
	w := world(t)
	w.Binary = dshtest.Build(t, "./testdata/approving")
	w.Insert("user", "user")
	run := w.With("--json").StartTask(
		escalated("touch ../a", "danger-full-access", "please"), dshtest.Bash("touch ../b"),
		escalated("touch ../c", "danger-full-access", "now"), escalated("touch d", "workspace-write", ""),
		dshtest.Bash("echo waiting; until test -e seen; do sleep 0.01; done"),
	)
	run.WaitFor("live output", func() bool { return strings.Contains(run.Stderr(), "live: waiting") })
	w.Write("seen", "")
	results := run.Wait().Results()
	if !w.Exists("../a") || w.Exists("../b") || w.Exists("../c") || !w.Exists("d") || len(run.Events("approval/asked")) != 2 {
		t.Errorf("got %q", results)
	}
	dshtest.Contains(t, results[1], "[sandbox: file access denied under workspace-write mode]", "sandbox_permissions")
	dshtest.Contains(t, results[2], "denied")
}

func TestBuildToolsWorkUnasked(t *testing.T) {
	dshtest.Require(t, "npm")
	dshtest.Require(t, "go")
	w := world(t)
	w.Write("go.mod", "module m\ngo 1.21\n")
	w.Write("m.go", "package m\n")
	w.Write("package.json", "{}")
	w.Write("package/package.json", `{"name": "dep", "version": "1.0.0"}`)
	results := w.Task(
		dshtest.Bash("go build . && echo built"),
		dshtest.Bash("tar czf dep.tgz package && npm install --offline --no-audit --no-update-notifier ./dep.tgz"),
	).Results()
	if results[0] != "built\n" || !w.Exists("node_modules/dep/package.json") || w.Exists(w.UserHome+"/.npm") {
		t.Errorf("got %q", results)
	}
}

func TestTheNetworkSetting(t *testing.T) {
	w := world(t)
	connect := dshtest.Bash(": </dev/tcp/" + strings.Replace(strings.TrimPrefix(w.Model.URL, "http://"), ":", "/", 1) + " && echo reached")
	dshtest.Contains(t, w.Task(connect).Results()[0], "reached")
	w.WriteHome("settings.yaml", "sandbox:\n  network: false\n")
	run := w.Task(connect)
	dshtest.Contains(t, run.Results()[0], "refused")
	dshtest.Contains(t, run.Last().Text(), "no network")
}

func TestAWatchedPatchCannotBeChangedNorItsKeyRead(t *testing.T) {
	w := world(t)
	w.Patches = append(w.Patches, w.Write("a.yml", "[]\n"), w.Write("b.yml", "# apiKey: dummy-inline\n"))
	results := w.Task(dshtest.Bash("echo '# x' >>a.yml; cat b.yml")).Results()
	dshtest.Lacks(t, w.Read("a.yml")+results[0], "# x", "dummy-inline")
}

func TestAKeyWithAnyNameIsKeptFromCommands(t *testing.T) {
	w := world(t)
	w.Env["MY_LLM"] = dshtest.APIKey
	delete(w.Env, "DEEPSEEK_API_KEY")
	w.Configure("llm-deepseek", dshtest.Args{"apiKeyEnv": "MY_LLM"})
	variables := w.Task(dshtest.Bash("env")).Results()[0]
	dshtest.Contains(t, variables, "DSH_HOME")
	dshtest.Lacks(t, variables, dshtest.APIKey)
}

// Without namespaces, as in most containers, a command needs someone's consent.
func TestAMissingProtectionAsks(t *testing.T) {
	w := world(t)
	w.WithoutNamespaces()
	run := w.With("--json").Task(dshtest.Bash("touch a"))
	if w.Exists("a") || len(run.Events("approval/asked")) != 1 {
		t.Errorf("got %q", run.Results())
	}
	dshtest.Contains(t, run.Results()[0], "secrets are unreadable", "dsh doctor")
	doctor := w.Run("doctor")
	dshtest.Contains(t, doctor.Stdout(), "ok    sandbox  writes stay", "FAIL  sandbox  can't ensure that secrets", "namespaces")
	if doctor.ExitCode() != 1 {
		t.Error(doctor)
	}
}
