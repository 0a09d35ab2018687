package acp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

type args = dshtest.Args

func TestWithTheOfficialClient(t *testing.T) {
	t.Parallel()
	modules, _ := filepath.Abs("../../node_modules")
	if _, err := os.Stat(modules + "/@agentclientprotocol/sdk"); err != nil {
		dshtest.Skip(t, "run npm ci for @agentclientprotocol/sdk")
	}
	binary, w := dshtest.Binary(t), dshtest.New(t)
	w.Binary = dshtest.Require(t, "node")
	w.Write("a.txt", "old\n")
	outside := filepath.Join(w.Root, "outside.txt")
	w.Model.Script(
		dshtest.Call("read", args{"file_path": "a.txt"}),
		dshtest.Call("edit", args{"file_path": "a.txt", "old_string": "old", "new_string": "new"}),
		dshtest.Call("todo_write", args{"todos": []args{{"content": "Mend it", "status": "in_progress"}}}),
		dshtest.Call("bash", args{"command": "touch " + outside, "description": "d", "sandbox_permissions": "danger-full-access", "justification": "needed"}),
		dshtest.Call("mcp__My_server__echo", args{"message": "ping"}),
		dshtest.Call("ask_user_question", args{"questions": []args{{"id": "q", "question": "Which?", "options": []args{{"label": "Red"}, {"label": "Blue"}}}}}),
		dshtest.Stream(dshtest.Think("Hmm"), dshtest.Text("Done"), dshtest.Finish("stop")),
		dshtest.Stream(dshtest.Text("Waiting"), dshtest.Hang()),
		dshtest.Status(401, "bad key"),
		dshtest.Call("exit_plan_mode", args{"plan": "# The plan\nDo it."}), dshtest.Say("Planned"),
		dshtest.Say("Back"),
	)
	script, _ := filepath.Abs("testdata/client.mjs")
	run := w.Run(script, binary, modules+"/@modelcontextprotocol/server-everything/dist/index.js")
	if run.ExitCode() != 0 || w.Model.Unplayed() > 0 || !w.Exists(outside) {
		t.Fatal(run)
	}
	dshtest.Lacks(t, run.Stderr(), "Error handling")
	live, loaded, _ := strings.Cut(run.Stdout(), "RECONNECT")
	for _, seen := range []string{live, loaded} {
		dshtest.Contains(t, seen, "agent_thought_chunk", `"text":"Done"`, `"type":"diff"`, `"path":"`+w.Path("a.txt"), `"content":"Mend it"`,
			"Echo: ping", "available_commands_update", "usage_update", `{"stopReason":"end_turn"}`, "exit 0")
	}
	dshtest.Contains(t, live, `"allow-once"`, "needed", `{"stopReason":"cancelled"}`, `"error":"AUTH`, "switch_mode",
		`"currentModeId":"plan"`, `"currentModeId":"read-only"`)
	dshtest.Contains(t, loaded, "user_message_chunk", `"cwd":"`+w.Workspace, `session/resume {"error":"no such session`)
	dshtest.Contains(t, w.Model.Last().Text(), "from the editor", "Blue", "Again")
	if model := w.Model.Last().Model; model != "deepseek-v4-pro" {
		t.Errorf("the model is %s", model)
	}
}
