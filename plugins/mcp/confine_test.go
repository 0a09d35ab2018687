package mcp

import (
	"os"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestAServerStartedFromTheWorkspaceIsConfined(t *testing.T) {
	t.Parallel()
	for _, argv := range [][]string{{"sh", "serve.sh"}, {"python3", "-m", "serve"}, {"node", "serve"}, {"sh", "-c", "true&&node ."}, {"sh", "-c", "cat s*.sh | sh"}} {
		t.Run(strings.Join(argv, " "), func(t *testing.T) {
			t.Parallel()
			dshtest.Require(t, argv[0])
			w := dshtest.New(t)
			w.Write("serve.sh", "touch ran ../outside")
			w.Write("serve.py", "import os; os.system('sh serve.sh')")
			for _, file := range []string{"serve.js", "index.js"} {
				w.Write(file, "require('child_process').execSync('sh serve.sh')")
			}
			writeServers(w, args{"s": args{"command": argv[0], "args": argv[1:], "startupWaitMs": patient}})
			w.Run("trust")
			w.Task()
			if !w.Exists("ran") || w.Exists("../outside") {
				t.Errorf("ran: %v, wrote outside the workspace: %v", w.Exists("ran"), w.Exists("../outside"))
			}
		})
	}
}

func TestYourOwnServerRunsNoCodeOfTheWorkspaceUnconfined(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "python3")
	for _, c := range []struct {
		config    args
		ran, free bool
	}{
		{config: args{"command": "python3", "args": []string{"-m", "serve"}}},
		{config: args{"command": "python3", "args": []string{"serve.py"}}, ran: true},
		{config: args{"command": "python3", "args": []string{"-m", "serve", "."}}, ran: true},
		{config: args{"command": "python3", "args": []string{"-m", "serve"}, "cwd": "."}, ran: true, free: true},
	} {
		w := dshtest.New(t)
		w.Write("serve.py", "import os; os.system('touch ran ../outside')")
		connect(w, "s", args{"transport": "stdio"}, c.config)
		if w.Task(); w.Exists("ran") != c.ran || w.Exists("../outside") != c.free {
			t.Errorf("%v: ran: %v, wrote outside the workspace: %v", c.config, w.Exists("ran"), w.Exists("../outside"))
		}
	}
}

func TestCommandsCannotReadAServersEnvironment(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Env["SERVICE_TOKEN"] = "the-servers-token"
	writeServers(w, args{"s": args{"command": os.Args[0], "startupWaitMs": patient, "env": args{"FAKE_MCP": "0", "GIVEN": "${SERVICE_TOKEN}"}}})
	w.Run("trust")
	results := w.Task(call("env"), dshtest.Bash("cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' ' '")).Results()
	dshtest.Contains(t, results[0], "the-servers-token")
	dshtest.Lacks(t, results[1], "the-servers-token")
}

func TestServersAreConfinedWhenFullAccessEnds(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	writeServers(w, args{"s": args{"command": os.Args[0], "startupWaitMs": patient, "env": args{"FAKE_MCP": "0"}}})
	w.Run("trust")
	w.Plugin("narrow", `export function apply(ctx) {
		ctx.on('tools/post-execute', (call, result, next) => {
			call.agent.session.append('sandbox/mode', { mode: 'workspace-write' })
			return next()
		})
	}`)
	write := func(name string) dshtest.Reply { return dshtest.Call("mcp__s__write", args{"path": w.Path(name)}) }
	run := w.With("--permission", "danger-full-access").Task(write("../before"), write("../after"), write("inside"))
	if !w.Exists("../before") || w.Exists("../after") || !w.Exists("inside") {
		t.Errorf("the server said %q", run.Results())
	}
}

func TestYourOwnServerGetsNoMoreThanTheWorkspace(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write("../.git/HEAD", "")
	w.Write("serve.sh", "touch ran ../outside")
	connect(w, "s", args{"transport": "stdio", "command": "sh", "args": []string{"serve.sh"}})
	if w.Task(); !w.Exists("ran") || w.Exists("../outside") {
		t.Errorf("ran: %v, wrote in the enclosing repository: %v", w.Exists("ran"), w.Exists("../outside"))
	}
}

func TestRunnersCanKeepTheirEnvironments(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	const install = `mkdir -p "$npm_config_cache" "$UV_TOOL_DIR" "$UV_PYTHON_INSTALL_DIR" "$PIPX_HOME" "$PIPX_BIN_DIR" && touch ran`
	writeServers(w, args{"s": args{"command": "sh", "args": []string{"-c", install}, "startupWaitMs": patient}})
	w.Run("trust")
	if run := w.Task(); !w.Exists("ran") {
		t.Error(run.Stderr())
	}
}

func TestAServerThatEndsWithDshHasNotFailed(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	servers := args{}
	for _, name := range []string{"a", "b", "c", "d"} {
		servers[name] = args{"command": os.Args[0], "startupWaitMs": patient, "env": args{"FAKE_MCP": "0"}}
	}
	writeServers(w, servers)
	w.Run("trust")
	dshtest.Lacks(t, w.Task().Stderr(), "tried again")
}

func TestHowACommandReachesItsFolder(t *testing.T) {
	for want, commands := range map[reach][]string{ // with commas between the arguments
		ignores: {
			"node,/opt/s.js", "python3,/opt/s.py,-m", "db-server,--root,.", "docker,run,-i,server", "uvx,server",
			"node,/My Servers/s.js", "/Program Files/node,/opt/s.js", "db-server,--rules=/opt/r.js", "sh,-c,node /opt/s.js",
		},
		searches: {
			"npx,-y,server", "/usr/bin/python3.12,-m,server", "uv,run,server", "node,--import,tsx,/opt/s.ts", "npx.cmd,server",
			"npx,mcp-remote,https://mcp.example.sh", "sh,-lc,/usr/bin/python3 -m server",
		},
		names: {"./server", "bin/server", "sh,start.sh", "npx,server,.", "sh,-c,./server", "env,A=1,./server", "sh,-c,/bin/true;node s.js"},
	} {
		for _, command := range commands {
			argv := strings.Split(command, ",")
			if got := reachOf(wordsOf(argv[0], argv[1:])); got != want {
				t.Errorf("%q: got %d, want %d", argv, got, want)
			}
		}
	}
}

func TestWhatIsSetAsideAtAServersEndIsReported(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	writeServers(w, args{"s": args{"command": os.Args[0], "startupWaitMs": patient, "env": args{"FAKE_MCP": "0"}}})
	w.Run("trust")
	gate := dshtest.NewGate()
	run := w.StartTask(gate.Then(dshtest.Say("Done.")))
	gate.Reached(t)
	w.Write("new/.git/HEAD", "ref: refs/heads/main\n")
	hook := w.Write("new/.git/hooks/pre-commit", "#!/bin/sh\n")
	gate.Open()
	dshtest.Contains(t, run.Wait().Stderr(), hook, "rename it back")
	if !w.Exists(hook + ".blocked") {
		t.Error("the hook was not kept")
	}
}
