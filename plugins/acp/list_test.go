package acp_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestPagesListEachSessionOnceInWhateverOrderTheyAreAskedFor(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	for i := range 250 {
		w.WriteHome(fmt.Sprintf("sessions/--app--/s%d/session.jsonl", i),
			fmt.Sprintf(`{"type":"session","version":0,"id":"s%d","createdAt":%[1]d,"cwd":"/app","delegationDepth":0}`+"\n", i))
	}
	c := connect(w)
	for round, cursors := range [][]string{{"", "100", "200"}, {"200", "", "100"}, {"100", "", "200"}} {
		before, seen := len(c.Stdout()), map[string]int{}
		for _, cursor := range cursors {
			id := fmt.Sprint(round, "-", cursor)
			c.Send(c.frame(id, "session/list", args{"cwd": "/app", "cursor": cursor}))
			c.WaitOutput(fmt.Sprintf(`"id":%q,"result"`, id))
		}
		ids := regexp.MustCompile(`"sessionId":"s\d+"`).FindAllString(c.Stdout()[before:], -1)
		for _, id := range ids {
			seen[id]++
		}
		if len(ids) != 250 || len(seen) != 250 {
			t.Errorf("the cursors %q gave %d sessions, of which %d differ", cursors, len(ids), len(seen))
		}
	}
}
