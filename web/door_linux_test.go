package web_test

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// A server that the agent has started gets the cookie from the user's browser.
func TestTheCookieIsOfNoUseInTheSandbox(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	s := serve(t, w)
	c := signIn(t, s)
	ask := func(before string) string {
		return fmt.Sprintf(`%s node -e 'fetch("%s", {headers: {cookie: "%s=%s"}}).then((r) => console.log("status", r.status))'`,
			before, c.origin, c.cookie.Name, c.cookie.Value)
	}
	outside, _ := exec.Command("sh", "-c", ask("")).CombinedOutput()
	dshtest.Contains(t, string(outside), "status 200")

	w.Model.Script(dshtest.Bash(ask("")), dshtest.Bash(ask("setsid -f")+" | cat"), dshtest.Say("done"))
	c.call("session.create", args{"sessionId": "s"})
	c.prompt("s", "try it")
	s.WaitRequests(3)
	for _, result := range append(s.Results(), w.Task(dshtest.Bash(ask(""))).Results()...) {
		dshtest.Contains(t, result, "status 401")
	}
}
