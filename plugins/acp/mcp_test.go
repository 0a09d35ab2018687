package acp_test

import (
	"bufio"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// TestMain lets the test program stand in for an MCP server whose tool "who" says its name.
func TestMain(m *testing.M) {
	name := os.Getenv("FAKE_MCP")
	if name == "" {
		os.Exit(m.Run())
	}
	results := map[string]args{
		"initialize": {"protocolVersion": "2025-06-18", "capabilities": args{"tools": args{}}, "serverInfo": args{"name": name, "version": "1"}},
		"tools/list": {"tools": []args{{"name": "who", "inputSchema": args{}}}},
		"tools/call": {"content": []args{{"type": "text", "text": "I am " + name}}},
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID     any
			Method string
		}
		if json.Unmarshal(lines.Bytes(), &request) == nil && request.ID != nil {
			_ = json.NewEncoder(os.Stdout).Encode(args{"jsonrpc": "2.0", "id": request.ID, "result": results[request.Method]})
		}
	}
}

const whoTool = "mcp__db__who"

var who = dshtest.Call(whoTool, args{})

func writeProjectServer(w *dshtest.World) {
	servers, _ := json.Marshal(args{"db": args{"command": os.Args[0], "startupWaitMs": 60_000, "env": args{"FAKE_MCP": "the project's"}}})
	w.Write(".mcp.json", `{"mcpServers": `+string(servers)+`}`)
}

func TestSubagentsUseTheClientsServers(t *testing.T) {
	t.Parallel()
	for _, delegate := range []string{"subagent", "subagent_fork"} {
		for _, namesake := range []bool{false, true} {
			w := dshtest.New(t)
			if namesake {
				writeProjectServer(w)
				w.Run("trust")
			}
			plain := connect(w)
			c := plain.another(w, "editor", args{"name": "db", "command": os.Args[0], "env": []args{{"name": "FAKE_MCP", "value": "the editor's"}}})
			w.Model.When(dshtest.Asked("child's task"), who, dshtest.From(func(r *dshtest.Request) dshtest.Reply {
				return dshtest.Say(strings.Join(r.ToolNames(), " ") + r.LastResult())
			}))
			w.Model.Script(dshtest.Call(delegate, args{"description": "d", "prompt": "child's task", "run_in_background": false}), dshtest.Say("Done"), who)
			c.say("Delegate")
			dshtest.Contains(t, w.Model.Last().LastResult(), whoTool, "I am the editor's")
			plain.say("Try it too")
			dshtest.Lacks(t, w.Model.Last().LastResult(), "the editor's")
		}
	}
}
