package acp_test

import (
	"os"
	"path/filepath"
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

// outlast waits for a younger session to leave, which shows that c's has had its chance.
func outlast(t *testing.T, w *dshtest.World, c *client) {
	t.Helper()
	younger := c.another(w, "younger")
	younger.say("Hello from the younger")
	dshtest.Eventually(t, "the younger session to leave", func() bool { return hasLeft(w, younger.session) })
}

func TestWhatNoLogHoldsKeepsASessionUntilItEnds(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	const plugin = `export const inject = ['commands', 'budget']
export function apply(ctx) {
  let lift
  const command = (name, act) => ctx.commands.register({ name, description: name, handler: ({ agent }) => (act(agent), { kind: 'success', text: '' }) })
  command('limit', (agent) => (lift = ctx.budget.limit(agent, { maxSteps: 50 })))
  command('lift', () => lift())
  ctx.on('approval/request', () => 'allowed-once')
}`
	for name, steps := range map[string]struct{ begin, end []string }{
		"an armed goal": {[]string{"/plan", "/goal o"}, []string{"/goal pause"}}, // in plan mode it waits after one round
		"a budget":      {[]string{"/limit"}, []string{"/lift"}},
		"a creation":    {[]string{"/preset cordis", "Mount it"}, []string{"Unload it"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := dshtest.New(t)
			w.WriteHome("cordis.patch.yml", "- {id: acp, config: {idleMs: 20}}")
			w.Plugin("user", plugin)
			c := connect(w)
			if name == "a creation" {
				w.Model.Script(dshtest.Call("cordis_run", args{"name": "mine", "code": "export function apply() {}"}))
			}
			c.say(steps.begin...)
			outlast(t, w, c)
			if hasLeft(w, c.session) {
				t.Fatalf("it has left: %v", c)
			}
			w.Model.Script(dshtest.Call("cordis_stop", args{"name": "mine"}))
			c.say(steps.end...)
			dshtest.Eventually(t, "it to leave", func() bool { return hasLeft(w, c.session) })
		})
	}
}

func TestACreationOfAGlobalRowEndsWithItsSession(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Insert("creator", "@deepseek-ai/dsh-tool-cordis")
	w.Plugin("user", `export function apply(ctx) { ctx.on('approval/request', () => 'allowed-once') }`)
	w.Model.Script(dshtest.Call("cordis_run", args{"name": "mine", "code": "export function apply() {}"}))
	mounted := func() bool {
		sources, _ := os.ReadDir(filepath.Join(w.Home, ".creations"))
		return len(sources) > 0
	}
	c := connect(w)
	if c.say("Mount it"); !mounted() {
		t.Fatal(c)
	}
	c.ask("close", "session/close", args{})
	c.WaitFor("the creation to end", func() bool { return !mounted() })
}

func TestAChosenModelOutlastsTheProcess(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	c := connect(w)
	c.say("One")
	c.ask("model", "session/set_config_option", args{"configId": "model", "value": "deepseek-official/deepseek-v4-pro"})
	c.ask("close", "session/close", args{})
	dshtest.Contains(t, w.With("--resume", c.session).Task().Last().Model, "deepseek-v4-pro")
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
	outlast(t, w, c)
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

func TestNarrowerRightsOutlastAKill(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"read-only", "plan"} {
		w := dshtest.New(t)
		w.Configure("session-persistence-jsonl", args{"writeBatchMaxDelayMs": 60_000})
		c := connect(w)
		c.say("One")
		c.ask("narrow", "session/set_mode", args{"modeId": mode})
		c.Signal(os.Kill)
		c.Wait()
		w.With("--resume", c.session).Task(dshtest.Call("write", args{"file_path": "a", "content": "a"}))
		if w.Exists("a") {
			t.Errorf("the mode %s was lost", mode)
		}
	}
}
