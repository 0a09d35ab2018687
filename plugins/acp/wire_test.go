package acp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/rpc"
)

// client writes frames by hand, for what a library would not send.
type client struct {
	*dshtest.Process
	session string
}

var sessionID = regexp.MustCompile(`"sessionId":"([^"]+)"`)

func connect(w *dshtest.World) *client {
	command := []string{"acp"}
	for _, patch := range w.Patches {
		command = append(command, "--patch", patch)
	}
	c := &client{Process: w.Start(command...)}
	c.Send(c.frame("new", "session/new", args{"cwd": w.Workspace}))
	c.WaitOutput("available_commands_update")
	c.session = sessionID.FindStringSubmatch(c.Stdout())[1]
	return c
}

func (c *client) frame(id, method string, params args) string {
	params["sessionId"] = c.session
	encoded, _ := json.Marshal(params)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`+"\n", id, method, encoded)
}

func (c *client) prompt(id, text string) string {
	return c.frame(id, "session/prompt", args{"prompt": []args{{"type": "text", "text": text}}})
}

// ask sends a request and waits for its answer.
func (c *client) ask(id, method string, params args) {
	c.Send(c.frame(id, method, params))
	c.WaitOutput(fmt.Sprintf(`"id":%q`, id))
}

// another opens a further session in the same process.
func (c *client) another(w *dshtest.World, id string, servers ...args) *client {
	c.ask(id, "session/new", args{"cwd": w.Workspace, "mcpServers": servers})
	_, answer, _ := strings.Cut(c.Stdout(), `"id":"`+id+`"`)
	return &client{c.Process, sessionID.FindStringSubmatch(answer)[1]}
}

// say sends prompts in turn, each under its text as the id.
func (c *client) say(texts ...string) {
	for _, text := range texts {
		c.Send(c.prompt(text, text))
		c.WaitOutput(stopped(text, "end_turn"))
	}
}

func stopped(id, reason string) string {
	return fmt.Sprintf(`"id":%q,"result":{"stopReason":%q}`, id, reason)
}

func TestAPromptMayFollowACancelAtOnce(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Model.Script(dshtest.Hang(), dshtest.Say("Second"), dshtest.Hang())
	c := connect(w)
	c.Send(c.prompt("a", "One"))
	c.WaitRequests(1)
	c.Send(c.prompt("early", "No") + c.frame("stop", "session/cancel", args{}) + c.prompt("b", "Two"))
	c.WaitOutput(`"id":"b"`)
	c.Send(c.prompt("c", "Three"))
	c.WaitRequests(3)
	c.Send(c.frame("close", "session/close", args{}))
	c.WaitOutput(`"id":"close"`)
	beforeClose, _, _ := strings.Cut(c.Stdout(), `"id":"close"`)
	dshtest.Contains(t, beforeClose, "still busy", stopped("a", "cancelled"), stopped("b", "end_turn"), stopped("c", "cancelled"))
}

func TestCancelStopsASubagentThatOutlivedItsTurn(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	reached, gone := dshtest.NewGate(), make(chan struct{})
	w.Model.When(dshtest.Asked("child's task"), func(x *dshtest.Exchange) {
		defer close(gone)
		reached.Wait()(x)
	})
	w.Model.Script(dshtest.Call("subagent", args{"description": "d", "prompt": "child's task", "run_in_background": true}), dshtest.Say("Started"))
	c := connect(w)
	c.Send(c.prompt("a", "One"))
	c.WaitOutput(stopped("a", "end_turn"))
	reached.Reached(t)
	c.Send(c.frame("stop", "session/cancel", args{}))
	c.WaitFor("the child to hang up", func() bool {
		select {
		case <-gone:
			return true
		default:
			return false
		}
	})
}

func TestGoesOnAfterBadFrames(t *testing.T) {
	t.Parallel()
	c := connect(dshtest.New(t))
	idLast := `{"method":"session/prompt","params":{"id":"inner","x":"` + strings.Repeat("x", rpc.MaxFrame) + `"}, "id": "last", "jsonrpc": "2.0"}` + "\r\n"
	c.Send("{\n[]\n\xff\n" + idLast + c.prompt("fine", "Hello"))
	c.WaitOutput(stopped("fine", "end_turn"))
	dshtest.Contains(t, c.Stdout(), `"id":null,"error":{"code":-32700`, `"id":null,"error":{"code":-32600`, `"id":"last","error":{"code":-32600`)
}

func TestColourCodesReachNoReader(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write("out.txt", "\x1b[31mFAIL\x1b[0m here\n")
	w.Model.Script(dshtest.Bash("cat out.txt"))
	c := connect(w)
	c.Send(c.prompt("a", "One"))
	c.WaitOutput(stopped("a", "end_turn"))
	for _, shown := range []*dshtest.Process{c.Process, w.Run("sessions", "show", c.session), w.Run("sessions", "export", c.session)} {
		dshtest.Contains(t, shown.Stdout(), "FAIL here")
	}
}

func TestASignalCancelsTheOpenPrompts(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		w := dshtest.New(t)
		w.Model.When(dshtest.Asked("Think long"), dshtest.Hang())
		w.Model.Script(dshtest.Bash("touch began; sleep 600"))
		c := connect(w)
		c.Send(c.another(w, "other").prompt("b", "Think long") + c.prompt("a", "Run long"))
		c.WaitRequests(2)
		c.WaitFor("the command", func() bool { return w.Exists("began") })
		c.Signal(signal)
		dshtest.Contains(t, c.Wait().Stdout(), stopped("a", "cancelled"), stopped("b", "cancelled"), `"status":"failed"`)
	}
}

func TestARetryIsPartedFromTheReplyThatBrokeOff(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Model.Script(dshtest.Stream(dshtest.Text("PARTIAL"), dshtest.Cut()), dshtest.Status(503, "busy"), dshtest.Say("Whole"))
	c := connect(w)
	c.say("Hello")
	var answer string
	for line := range strings.Lines(c.Stdout()) {
		var message struct {
			Params struct {
				Update struct {
					SessionUpdate string
					Content       struct{ Text string }
				}
			}
		}
		if json.Unmarshal([]byte(line), &message) == nil && message.Params.Update.SessionUpdate == "agent_message_chunk" {
			answer += message.Params.Update.Content.Text
		}
	}
	if answer != "PARTIAL\n\n*(This reply broke off and is discarded.)*\n\nWhole" {
		t.Errorf("the answer is %q", answer)
	}
}
