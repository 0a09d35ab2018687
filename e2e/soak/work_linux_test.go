package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/rpc"
)

// TestMain lets the test program stand in for an MCP server.
func TestMain(m *testing.M) {
	if os.Getenv("SOAK_MCP") == "" {
		os.Exit(m.Run())
	}
	answer := func(result args) rpc.Handler {
		return func(context.Context, *rpc.Request) (any, error) { return result, nil }
	}
	rpc.New(os.Stdin, os.Stdout).Serve(context.Background(), rpc.Methods{
		"initialize": answer(args{"protocolVersion": "2025-06-18", "capabilities": args{"tools": args{}}, "serverInfo": args{"name": "s", "version": "1"}}),
		"tools/list": answer(args{"tools": []args{{"name": "ping", "inputSchema": args{"type": "object"}}}}),
		"tools/call": answer(args{"content": blocks("pong")}),
	})
}

// savedPlugin takes hold of what plugins commonly do: agents, their contexts, logs and calls.
const savedPlugin = `import { writeFileSync } from 'node:fs'
export const inject = ['tools', 'systemPrompt']
export function apply(ctx, config) {
  const seen = new WeakMap()
  ctx.tools.register({ name: 'mine', description: 'd', parameters: { type: 'object' }, execute: (_, exec) => 'saved %[1]d. ' + exec.agent.session.events.length })
  ctx.systemPrompt.section({ name: 'mine', order: 1, text: () => 'Be brief.' })
  ctx.on('tools/pre-execute', (exec, next) => next())
  ctx.on('agent/pre-step', (step, next) => next())
  ctx.on('agent/created', ({ agent }) => { agent.ctx.on('tools/result', () => agent.id) })
  ctx.on('session/event', (session, event) => { seen.set(session, event) })
  writeFileSync(config.file, '%[1]d with ' + config.n)
}`

const rows = `%s
- {id: undo, config: {maxStoreBytes: 8000000}}
- insert:
  - {id: gauge, name: gauge, config: {addressFile: %[2]s/go-gauge}}
  - {id: host-gauge, name: ./gauge.ts, config: {addressFile: %[2]s/host-gauge}}
  - {id: mine, name: ./mine.ts, config: {file: %[2]s/loaded, n: %[3]d}}
  - id: server
    name: '@deepseek-ai/dsh-mcp-client'
    config: {serverName: s, transport: stdio, command: %[4]q, env: {SOAK_MCP: '%[5]d'}, startupWaitMs: 60000}
`

// subject is one long-lived dsh, and the means to keep it busy.
type subject struct {
	kind
	t          *testing.T
	w          *dshtest.World
	front      front
	pid, round int
}

func startSubject(t *testing.T, k kind) *subject {
	s := &subject{kind: k, t: t, w: dshtest.New(t)}
	s.w.Binary, s.w.Env["DSH_TOOLS_MODE"] = dshtest.Build(t, "./testdata/gauged"), "both"
	if *profiles != "" {
		s.w.Env["GODEBUG"] = "memprofilerate=1024"
	}
	gauge, err := os.ReadFile("testdata/gauge.ts")
	check(t, err)
	s.w.WriteHome("gauge.ts", string(gauge))
	for _, name := range []string{"go-gauge", "host-gauge", "loaded"} {
		s.w.Write("../"+name, "")
	}
	s.savePlugin()
	s.savePatch()
	s.front = k.start(s)
	s.awaitLoaded(0)
	s.await("the gauges", func() bool { return s.w.Read("../go-gauge") != "" && s.w.Read("../host-gauge") != "" })
	return s
}

func (s *subject) await(what string, condition func() bool) {
	s.t.Helper()
	dshtest.Eventually(s.t, what, condition)
}

func (s *subject) savePlugin() { s.w.WriteHome("mine.ts", fmt.Sprintf(savedPlugin, s.round)) }

// savePatch changes the plugin's config, and every other time the MCP server's.
func (s *subject) savePatch() {
	program, err := filepath.Abs(os.Args[0])
	check(s.t, err)
	s.w.WriteHome("cordis.patch.yml", fmt.Sprintf(rows, s.patch, s.w.Root, s.round, program, s.round/2))
}

func (s *subject) awaitLoaded(config int) {
	s.await("the plugin", func() bool { return s.w.Read("../loaded") == fmt.Sprint(s.round, " with ", config) })
}

// get decodes a gauge's answer.
func (s *subject) get(gauge, path string, into any) {
	response, err := http.Get(s.w.Read("../"+gauge) + path)
	check(s.t, err)
	defer response.Body.Close()
	check(s.t, json.NewDecoder(response.Body).Decode(into))
}

type activity struct {
	Agents   []string
	Running  bool
	Commands int
}

func (s *subject) activity() (now activity) {
	s.get("go-gauge", "/activity", &now)
	return now
}

func (s *subject) awaitAgents(n int) (ids []string) {
	s.await(fmt.Sprint(n, " live agents"), func() bool { ids = s.activity().Agents; return len(ids) == n })
	return ids
}

// turn plays replies and then last, and returns the request that last answered.
func (s *subject) turn(prompt string, last dshtest.Reply, replies ...dshtest.Reply) *dshtest.Request {
	final := make(chan *dshtest.Request, 1)
	s.w.Model.Script(append(replies, func(x *dshtest.Exchange) { final <- x.Request; last(x) })...)
	s.front.send(prompt)
	s.await("the end of the turn", func() bool { return len(final) > 0 && !s.activity().Running })
	return <-final
}

func (s *subject) command(line string) {
	before := s.activity().Commands
	s.front.send(line)
	s.await(line, func() bool { return s.activity().Commands > before })
}

// work is one round: reloads, then a session that uses every kind of tool, leaves memory, comes back and is rewound.
func (s *subject) work() {
	s.round++
	s.savePlugin()
	s.awaitLoaded(s.round - 1)
	s.savePatch()
	s.awaitLoaded(s.round)
	s.w.Write("kept.txt", version(0))
	s.front.begin()
	s.useTools()
	if s.commands {
		s.command("/compact")
		s.command("/model deepseek-official/deepseek-v4-pro")
	}
	s.front.pause()
	// Without a second read, the edit works only if the session is as it was.
	const prompt = "a turn to take back"
	back := s.turn(prompt, dshtest.Say("edited"), dshtest.Call("edit", args{"file_path": "kept.txt", "old_string": "end", "new_string": "END"}))
	dshtest.Contains(s.t, s.w.Read("kept.txt"), "END")
	if s.commands {
		dshtest.Contains(s.t, back.Model, "deepseek-v4-pro")
		dshtest.Contains(s.t, back.Text(), dshtest.SideText)
		s.command("/rewind last --force")
		s.front.rewound(prompt)
		dshtest.Lacks(s.t, s.w.Read("kept.txt"), "END")
	}
	s.front.end()
	// The model would keep an hour's requests.
	for _, request := range slices.Concat(s.w.Model.Requests(), s.w.Model.SideRequests()) {
		*request = dshtest.Request{}
	}
	if s.t.Failed() {
		s.t.FailNow()
	}
}

func (s *subject) useTools() {
	job := dshtest.From(func(r *dshtest.Request) dshtest.Reply {
		return dshtest.Call("job_output", args{"job_id": jobID.FindString(r.LastResult()), "wait": true})
	})
	last := s.turn("work", streamed(strings.Repeat("Some words.\n\n", 200)),
		read("kept.txt"), write("kept.txt", version(s.round)), dshtest.Bash("head -1 kept.txt | tr v V"),
		dshtest.Call("grep", args{"pattern": "^end"}), dshtest.Call("mine", args{}), dshtest.Call("mcp__s__ping", args{}),
		dshtest.Call("run_code", args{"description": "d", "code": `return "code found " + JSON.stringify(await tools.glob({pattern: "*.txt"}))`}),
		delegating, read("kept.txt"), dshtest.Say("the child's answer"),
		dshtest.Call("bash", args{"command": "until [ -e go ]; do sleep 0.01; done; rm go; echo JOB | tr J j", "description": "d", "run_in_background": true}),
		func(x *dshtest.Exchange) { _ = os.WriteFile(s.w.Path("go"), nil, 0o600); job(x) }, // without the file, the job's output is missed below
	)
	dshtest.Contains(s.t, strings.Join(last.Results()[2:], "\n"),
		fmt.Sprintf("Version %06d", s.round), "kept.txt", fmt.Sprintf("saved %d.", s.round), "pong", "code found", "the child's answer", "jOB")
}

var jobID = regexp.MustCompile(`bash-\d+`)
