package acp_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// questions waits for n requests for permission, and returns their ids.
func (c *client) questions(n int) (ids []string) {
	c.WaitFor("questions", func() bool {
		ids = nil
		for line := range strings.Lines(c.Stdout()) {
			var message struct {
				ID     json.RawMessage
				Method string
			}
			if json.Unmarshal([]byte(line), &message) == nil && message.Method == "session/request_permission" {
				ids = append(ids, string(message.ID))
			}
		}
		return len(ids) >= n
	})
	return ids
}

func (c *client) answer(id, option string) {
	c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"outcome":{"outcome":"selected","optionId":%q}}}`+"\n", id, option))
}

// delegating has a subagent run each command, all at once.
func delegating(w *dshtest.World, commands ...string) dshtest.Reply {
	var calls []dshtest.ToolCall
	for i, command := range commands {
		task := fmt.Sprintf("child %d's task", i)
		w.Model.When(dshtest.Asked(task), dshtest.Bash(command), dshtest.From(func(r *dshtest.Request) dshtest.Reply { return dshtest.Say(r.LastResult()) }))
		calls = append(calls, dshtest.ToolCall{Name: "subagent", Args: args{"description": "d", "prompt": task, "run_in_background": false}})
	}
	return dshtest.Calls(calls...)
}

func TestApprovalsForAlwaysThatComeTogetherAreAllKept(t *testing.T) {
	t.Parallel()
	const each = 4
	w := dshtest.New(t)
	settings := w.WriteHome("settings.yaml", "rules: {ask: [bash]}")
	clients := []*client{connect(w), connect(w)}
	var rules []string
	for i, c := range clients {
		for j := range each {
			command := fmt.Sprintf("echo %d-%d", i, j)
			rules = append(rules, "bash("+command+")")
			w.Model.When(dshtest.Asked(command), dshtest.Bash(command))
			c.Send(c.another(w, "new "+command).prompt(fmt.Sprint(j), command))
		}
		c.questions(each)
	}
	for _, c := range clients {
		for _, id := range c.questions(each) {
			c.answer(id, "allow-always")
		}
	}
	for _, c := range clients {
		for j := range each {
			c.WaitOutput(stopped(fmt.Sprint(j), "end_turn"))
		}
	}
	dshtest.Contains(t, w.Read(settings), rules...)
}

func TestAnApprovalSettlesTheOpenQuestionsThatItCovers(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "rules: {ask: [bash]}")
	w.Model.When(dshtest.Asked("Elsewhere"), dshtest.Bash("echo same"))
	w.Model.Script(delegating(w, "echo same", "echo same", "echo same"), dshtest.Bash("echo same"))
	c := connect(w)
	other := c.another(w, "other")
	c.Send(other.prompt("b", "Elsewhere"))
	c.questions(1)
	c.Send(c.prompt("a", "Delegate"))
	ids := c.questions(4)
	c.answer(ids[1], "allow-session")
	c.WaitOutput(stopped("a", "end_turn"))
	if results := strings.Join(w.Model.Last().Results(), ""); strings.Count(results, "same") != 4 {
		t.Error(results)
	}
	dshtest.Lacks(t, c.Stdout(), `"status":"failed"`)
	c.answer(ids[0], "reject-once")
	c.WaitOutput("approval was refused")
}

func TestASettledQuestionGivesWayToTheObjectionThatItHid(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "rules: {ask: [bash]}")
	w.Plugin("second", `export function apply(ctx) {
  ctx.on('tools/pre-execute', async (call, next) => {
    const decision = await next()
    return call.name === 'bash' && decision.kind === 'allow' ? { kind: 'ask', reason: 'a second opinion' } : decision
  }, { prepend: true })
}`)
	w.Model.Script(delegating(w, "echo same", "echo same"))
	c := connect(w)
	c.Send(c.prompt("a", "Delegate"))
	c.answer(c.questions(2)[0], "allow-session")
	c.answer(c.questions(3)[2], "reject-once")
	c.WaitOutput(stopped("a", "end_turn"))
	dshtest.Contains(t, strings.Join(w.Model.Last().Results(), ""), "same", "refused (a second opinion)")
}

func TestAnotherProjectsHooksPutNoQuestionAgain(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "rules: {ask: [bash]}")
	w.Write(w.Root+"/other/.claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}}`)
	w.Model.Script(dshtest.Bash("true"))
	c := connect(w)
	c.Send(c.prompt("a", "One"))
	question := c.questions(1)[0]
	c.ask("other", "session/new", args{"cwd": w.Root + "/other"})
	c.answer(question, "allow-once")
	c.WaitOutput(stopped("a", "end_turn"))
}

func TestACrashOfThePluginHostIsToldTruly(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", "rules: {ask: [bash(echo)]}")
	w.Plugin("passing", `export const inject = ['commands']
export function apply(ctx) {
  ctx.on('approval/request', (_, next) => next())
  ctx.on('tools/execute', (_, next) => next())
  ctx.commands.register({ name: 'crash', description: 'd', handler: () => process.exit(3) })
}`)
	c := connect(w)
	other := c.another(w, "other")
	w.Model.When(dshtest.Asked("Do what asks"), dshtest.Bash("echo asked"))
	w.Model.When(dshtest.Asked("Do what lasts"), dshtest.Bash("touch began; sleep 600"))
	c.Send(c.prompt("a", "Do what asks") + other.prompt("b", "Do what lasts"))
	c.questions(1)
	c.WaitFor("the command", func() bool { return w.Exists("began") })
	c.Send(c.another(w, "third").prompt("c", "/crash"))
	c.WaitOutput("the asking failed: plugin passing crashed")
	c.WaitOutput("may have had effects")
	dshtest.Lacks(t, c.Stdout(), "nobody to ask")
}
