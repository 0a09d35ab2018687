package acp_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// revokeBefore has a shell revoke the trust while the model works on its reply.
func revokeBefore(t *testing.T, w *dshtest.World, c *client, first, reply dshtest.Reply) {
	t.Helper()
	gate := dshtest.NewGate()
	w.Model.Script(first, gate.Then(reply))
	c.Send(c.prompt("revoked", "Go on"))
	gate.Reached(t)
	w.Run("trust", "revoke")
	gate.Open()
}

func TestAShellsTrustReachesAnOpenSessionsServers(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	writeProjectServer(w)
	c := connect(w)
	w.Run("trust")
	revokeBefore(t, w, c, who, who)
	c.WaitOutput(stopped("revoked", "end_turn"))
	last := w.Model.Last()
	dshtest.Contains(t, last.Results()[0], "I am the project's")
	dshtest.Lacks(t, last.Results()[1], "I am")
	if last.Tool(whoTool) != nil {
		t.Error("the tool is still offered")
	}
}

func TestARevokeStopsAnIdleSessionsServers(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	writeProjectServer(w)
	w.Run("trust")
	c := connect(w)
	c.say("Hello")
	w.Run("trust", "revoke")
	c.WaitOutput(".mcp.json is not used")
}

func TestAShellsTrustReachesAnOpenSessionsHooksAndRules(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "rules: {ask: [write]}")
	w.Write(".dsh/permissions.yaml", "allow: [edit(*.txt)]")
	w.Write(".claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo ran >> hooked"}]}]}}`)
	c := connect(w)
	w.Run("trust")
	revokeBefore(t, w, c, dshtest.Write("a.txt", ""), dshtest.Calls(
		dshtest.ToolCall{Name: "read", Args: args{"file_path": "a.txt"}},
		dshtest.ToolCall{Name: "write", Args: args{"file_path": "b.txt", "content": ""}}))
	c.answer(c.questions(1)[0], "reject-once")
	c.WaitOutput(stopped("revoked", "end_turn"))
	if got := w.Read("hooked"); got != "ran\n" || w.Exists("b.txt") {
		t.Errorf("the hook wrote %q: %v", got, c)
	}
}
