package mcp

import (
	"os"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// unenforced is a world without namespaces, as most containers are, whose trusted project has two servers.
func unenforced(t *testing.T) *dshtest.World {
	w := dshtest.New(t)
	w.WithoutNamespaces()
	server := args{"command": os.Args[0], "startupWaitMs": patient, "env": args{"FAKE_MCP": "0"}}
	writeServers(w, args{"s": server, "other": server})
	w.Run("trust")
	return w.With("--json")
}

func answering(w *dshtest.World, outcome string) {
	w.Plugin("user", `export function apply(ctx) { ctx.on('approval/request', async () => '`+outcome+`') }`)
}

func offers(request *dshtest.Request) bool { return request.Tool("mcp__s__pid") != nil }

func TestWithoutASandboxTheUserIsAskedOnce(t *testing.T) {
	t.Parallel()
	for outcome, starts := range map[string]bool{"allowed-once": true, "rejected": false} {
		w := unenforced(t)
		answering(w, outcome)
		run := w.Task(call("pid"), call("pid"))
		asked := run.Events("approval/asked")
		if len(asked) != 1 || offers(run.Requests()[0]) != starts {
			t.Fatalf("%s: %v", outcome, run)
		}
		dshtest.Contains(t, asked[0].Line, `\"other\", \"s\"`, "secrets are unreadable")
	}
}

func TestWithoutASandboxAnUnattendedRunSaysWhatToDo(t *testing.T) {
	t.Parallel()
	w := unenforced(t)
	w.Write("serve.sh", "touch ran")
	connect(w, "own", args{"transport": "stdio", "command": "sh", "args": []string{"serve.sh"}})
	run := w.Task(call("pid"))
	if offers(run.Last()) || w.Exists("ran") || strings.Count(run.Stderr(), `"s" is not started`) != 1 {
		t.Error(run)
	}
	dshtest.Contains(t, run.Stderr(), `"own" is not started`, "nobody to ask", "--permission danger-full-access")
	if run := w.With("--permission", "danger-full-access").Task(); !offers(run.Last()) || !w.Exists("ran") {
		t.Error(run)
	}
}

func TestWithoutASandboxARefusedServerRunsOnlyUnderFullAccess(t *testing.T) {
	t.Parallel()
	w := unenforced(t)
	w.Plugin("toggle", `export function apply(ctx) {
		const modes = ['danger-full-access', 'workspace-write']
		ctx.on('tools/post-execute', (call, result, next) => {
			call.agent.session.append('sandbox/mode', { mode: modes.shift() })
			return next()
		})
	}`)
	look := dshtest.Call("glob", args{"pattern": "*"})
	run := w.Task(look, call("pid"))
	if requests := run.Requests(); offers(requests[0]) || !offers(requests[1]) || offers(requests[2]) {
		t.Error(run)
	}
}
