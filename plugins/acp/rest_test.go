package acp_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// hasLeft reports whether a session has left memory, as only then can another process open it.
func hasLeft(w *dshtest.World, session string) bool {
	other := w.With("--resume", session)
	other.Prompt = "/jobs"
	return other.Attempt().ExitCode() == 0
}

func TestASessionThatHasUsedItsClientsServerStays(t *testing.T) {
	t.Parallel()
	server, _ := filepath.Abs("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	if _, err := os.Stat(server); err != nil {
		dshtest.Skip(t, "run npm ci for @modelcontextprotocol/server-everything")
	}
	w := dshtest.New(t)
	w.WriteHome("cordis.patch.yml", "- {id: acp, config: {idleMs: 20}}")
	c := connect(w)
	c.Send(c.prompt("stored", "Hello"))
	c.WaitOutput(stopped("stored", "end_turn"))
	c.Send(c.frame("close", "session/close", args{}))
	c.WaitOutput(`"id":"close"`)
	servers := []args{{"name": "s", "command": dshtest.Require(t, "node"), "args": []string{server}}}
	c.Send(c.frame("load", "session/load", args{"cwd": w.Workspace, "mcpServers": servers}))
	c.WaitOutput(`"id":"load"`)
	dshtest.Eventually(t, "it to leave with its server unused", func() bool { return hasLeft(w, c.session) })
	n := 0
	dshtest.Eventually(t, "the server to come back with it", func() bool {
		n++
		w.Model.Script(dshtest.Call("mcp__s__echo", args{"message": "ping"}))
		c.Send(c.prompt(strconv.Itoa(n), "Use it"))
		c.WaitOutput(stopped(strconv.Itoa(n), "end_turn"))
		return strings.Contains(c.Stdout(), "Echo: ping")
	})
	// A younger session's leaving shows that this one has had its chance.
	before := len(c.Stdout())
	c.Send(c.frame("younger", "session/new", args{"cwd": w.Workspace}))
	c.WaitOutput(`"id":"younger"`)
	_, answer, _ := strings.Cut(c.Stdout()[before:], `"id":"younger"`)
	younger := &client{c.Process, regexp.MustCompile(`"sessionId":"([^"]+)"`).FindStringSubmatch(answer)[1]}
	c.Send(younger.prompt("last", "Hello"))
	c.WaitOutput(stopped("last", "end_turn"))
	dshtest.Eventually(t, "the younger session to leave", func() bool { return hasLeft(w, younger.session) })
	if hasLeft(w, c.session) {
		t.Error("it has left, and its server's state with it")
	}
}

func TestAnIdleSessionLeavesAndComesBackAsItWas(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("cordis.patch.yml", "- {id: acp, config: {idleMs: 20}}")
	w.Model.Script(dshtest.Say("First answer"))
	c := connect(w)
	c.Send(c.prompt("a", "One"))
	c.WaitOutput(stopped("a", "end_turn"))
	c.Send(c.frame("model", "session/set_config_option", args{"configId": "model", "value": "deepseek-official/deepseek-v4-pro"}))
	c.Send(c.frame("mode", "session/set_mode", args{"modeId": "read-only"}))
	c.WaitOutput(`"id":"mode","result"`)
	dshtest.Eventually(t, "the session to leave", func() bool { return hasLeft(w, c.session) })
	w.Model.Script(dshtest.Say("Second answer"))
	c.Send(c.frame("stop", "session/cancel", args{}) + c.prompt("b", "Two"))
	c.WaitOutput(stopped("b", "end_turn"))
	dshtest.Contains(t, w.Model.Last().Model+w.Model.Last().Text(), "deepseek-v4-pro", "First answer", "read-only")
	c.Send(c.frame("close", "session/close", args{}))
	c.WaitOutput(`"id":"close","result"`)
	c.Send(c.prompt("c", "Three"))
	c.WaitOutput("no such session is open")
	dshtest.Contains(t, c.Stdout(), "Second answer", `"id":"stop","result"`)
}
