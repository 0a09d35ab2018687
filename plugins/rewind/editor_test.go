//go:build unix

package rewind_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/dsh/dsh/dshtest"
)

// editor drives dsh acp, for what must happen in one process.
type editor struct {
	*dshtest.Process
	world         *dshtest.World
	sent, replied int
}

func newEditor(w *dshtest.World) *editor { return &editor{Process: w.Start("acp"), world: w} }

// request returns a function that waits for the answer, and gives all output since the request.
func (e *editor) request(method string, params dshtest.Args) func() string {
	e.sent++
	id, from := fmt.Sprint("request-", e.sent), len(e.Stdout())
	frame, _ := json.Marshal(dshtest.Args{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	e.Send(string(frame) + "\n")
	return func() string {
		answer := regexp.MustCompile(`"id":"` + id + `".*\n`)
		e.WaitFor("the answer to "+id, func() bool { return answer.MatchString(e.Stdout()) })
		return e.Stdout()[from:]
	}
}

func (e *editor) open() (session string) {
	out := e.request("session/new", dshtest.Args{"cwd": e.world.Workspace})()
	return regexp.MustCompile(`"result":.*"sessionId":"([^"]+)"`).FindStringSubmatch(out)[1]
}

func (e *editor) begin(session, text string, replies ...dshtest.Reply) func() string {
	if len(replies) > 0 {
		e.world.Model.Script(replies...)
	}
	return e.request("session/prompt", dshtest.Args{"sessionId": session, "prompt": []dshtest.Args{{"type": "text", "text": text}}})
}

func (e *editor) say(session, text string, replies ...dshtest.Reply) string {
	return e.begin(session, text, replies...)()
}

// question waits for the next request for permission, and returns the means to answer it.
func (e *editor) question() func(option string) {
	var frame struct{ ID json.RawMessage }
	e.WaitFor("a question", func() bool {
		asked := 0
		for line := range strings.Lines(e.Stdout()) {
			if strings.Contains(line, "session/request_permission") {
				if asked++; asked > e.replied {
					return json.Unmarshal([]byte(line), &frame) == nil
				}
			}
		}
		return false
	})
	e.replied++
	return func(option string) {
		e.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"outcome":{"outcome":"selected","optionId":%q}}}`+"\n", frame.ID, option))
	}
}
