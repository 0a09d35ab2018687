package sdkserver_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/rpc"
)

const initialize = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{}}` + "\n"

func prompt(session, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%[1]q,"method":"session/prompt","params":{"sessionId":%[1]q,"contentBlocks":[{"type":"text","text":%q}]}}`+"\n", session, text)
}

func TestWithThePythonSDK(t *testing.T) {
	t.Parallel()
	packages, _ := filepath.Abs("../../bin/python")
	if _, err := os.Stat(packages); err != nil {
		dshtest.Skip(t, "run make bin/python for deepseek-harness-sdk")
	}
	binary, w := dshtest.Binary(t), dshtest.New(t)
	w.Binary, w.Env["PYTHONPATH"] = dshtest.Require(t, "python3"), packages
	widened := func(name string) dshtest.Reply {
		return dshtest.Call("bash", dshtest.Args{"command": "touch ../" + name, "description": "d", "sandbox_permissions": "danger-full-access", "justification": "j"})
	}
	w.Model.When(dshtest.Asked("child's task"), dshtest.Say("done"))
	w.Model.Script(
		dshtest.Bash("touch ../confined"), widened("unasked"),
		dshtest.Call("subagent", dshtest.Args{"description": "d", "prompt": "child's task", "run_in_background": false}), dshtest.Say("One"),
		widened("approved"), dshtest.Say("Two"),
		dshtest.Stream(dshtest.Text("Thr"), dshtest.Hang()),
	)
	script, _ := filepath.Abs("testdata/client.py")
	run := w.Run(script, binary, w.Patch("- {id: sdk-jsonrpc-server, config: {capabilities: {approvals: true}}}"))
	if run.ExitCode() != 0 || w.Exists("../confined") || w.Exists("../unasked") || !w.Exists("../approved") {
		t.Fatal(run)
	}
	dshtest.Contains(t, run.Stdout(), "One completed", "subagent.started", "subagent.finished", "cwd "+w.Workspace, "Two\naborted")
	dshtest.Contains(t, string(w.Model.Requests()[0].Body), `"max_tokens":777`)
	dshtest.Contains(t, w.Model.Last().Text("user"), "First", "Second")
}

func TestGoesOnAfterBadFrames(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Env["DSH_CWD"], w.Env["DSH_SESSION_ROOT"] = w.Workspace, filepath.Join(w.Root, "logs")
	run := w.Start() // as older SDKs do
	run.Send("not json\n[1]\n\n" + `{"jsonrpc":"2.0","id":7,"method":"nope"}` + "\n" + initialize + prompt("huge", strings.Repeat("x", rpc.MaxFrame)) + prompt("fine", "Hello"))
	run.WaitOutput(`"idle"`)
	run.WaitOutput(`"id":"fine"`) // a slow disk makes the receipt the later one
	run.CloseInput()
	if run.ExitCode() != 0 || !w.Exists("../logs") {
		t.Fatal(run)
	}
	dshtest.Contains(t, run.Stdout(), `"id":null,"error":{"code":-32700`, `"id":null,"error":{"code":-32600`, `"id":7,"error":{"code":-32601`,
		`"id":"huge","error":{"code":-32600`, `"id":"fine","result":{"messageId"`, dshtest.FinalText)
}

func TestAClientThatStopsReadingBlocksNoSession(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Model.When(dshtest.Asked("Flood"), dshtest.Bash("true"), dshtest.Stream(dshtest.Text(strings.Repeat("x", 1<<20)), dshtest.Finish("stop")))
	w.Model.When(dshtest.Asked("Touch"), dshtest.Bash("touch done"))
	server := w.Command("sdk")
	in, _ := server.StdinPipe()
	if _, err := server.StdoutPipe(); err != nil || server.Start() != nil {
		t.Fatal("the server did not start")
	}
	t.Cleanup(func() { _ = server.Process.Kill() })
	_, _ = io.WriteString(in, initialize+prompt("a", "Flood"+strings.Repeat(" x", 1<<19)))
	dshtest.Eventually(t, "the flood", func() bool { return w.Model.Unplayed() == 1 })
	_, _ = io.WriteString(in, "not json\n"+prompt("b", "Touch"))
	dshtest.Eventually(t, "the other session", func() bool { return w.Exists("done") })
	_, _ = io.WriteString(in, `{"jsonrpc":"2.0","id":"bye","method":"shutdown"}`+"\n")
	_ = in.Close()
	exit := make(chan error, 1)
	go func() { exit <- server.Wait() }()
	dshtest.Eventually(t, "the exit", func() bool { return len(exit) > 0 })
	if err := <-exit; err != nil {
		t.Error(err)
	}
}

func TestStartsARowListWithTheSpine(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	list := func(spine string) string {
		return w.Write("../rows.yml", `
- {id: server, name: '@deepseek-ai/dsh-sdk-jsonrpc-server'}
- {id: spine, name: '@deepseek-ai/dsh-agent-spine-demo', config: `+spine+`}
- {id: model, name: '@deepseek-ai/dsh-llm-deepseek'}
- {id: subprocess, name: '@deepseek-ai/dsh-subprocess-local'}
- {id: bash, name: '@deepseek-ai/dsh-bash-local'}
`)
	}
	w.Env["DSH_CORDIS_CONFIG"] = list(`{persona: You are a parrot., workspaceContext: false, toolJobs: false, skills: {enabled: false}}`)
	w.Model.Script(dshtest.Bash("touch ran"))
	run := w.Start()
	run.Send(strings.Replace(initialize, "{}", `{"provider":"deepseek-official","model":"deepseek-flash"}`, 1) + prompt("a", "Hello"))
	run.WaitOutput(`"idle"`)
	dshtest.Contains(t, run.Last().Text("system"), "parrot")
	if len(run.Last().Tools) != 1 || !w.Exists("ran") {
		t.Error(run)
	}
	list(`{toolBash: {nonsense: 1}}`)
	dshtest.Contains(t, w.Run().Stderr(), "tool-bash", "nonsense")
}

func TestInitializeRefusesAnUnknownProviderAlone(t *testing.T) {
	t.Parallel()
	run := dshtest.New(t).Start("sdk")
	run.Send(strings.Replace(initialize, "{}", `{"provider":"nope"}`, 1))
	run.WaitOutput("there is no model provider")
}
