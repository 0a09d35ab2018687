package acp_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func stored(w *dshtest.World) (ids []string) {
	dirs, _ := filepath.Glob(filepath.Join(w.Home, "sessions/*/*"))
	for _, dir := range dirs {
		ids = append(ids, filepath.Base(dir))
	}
	return ids
}

func TestDeleteAfterARewind(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"open", "closed", "by the fork's id", "with the fork loaded since"} {
		w := dshtest.New(t)
		c := connect(w)
		c.say("One", "Two", "/rewind 2", "Three")
		forks := slices.DeleteFunc(stored(w), func(id string) bool { return id == c.session })
		if len(forks) != 1 {
			t.Fatalf("the forks are %q: %v", forks, c)
		}
		var want []string
		switch fork := (&client{c.Process, forks[0]}); how {
		case "closed":
			c.ask("close", "session/close", args{})
		case "by the fork's id":
			want, c = []string{c.session}, fork
		case "with the fork loaded since":
			c.ask("close", "session/close", args{})
			fork.ask("load", "session/load", args{"cwd": w.Workspace})
			fork.ask("close the fork", "session/close", args{})
			want = forks
		}
		c.ask("delete", "session/delete", args{})
		dshtest.Contains(t, c.Stdout(), `"id":"delete","result"`)
		if left := stored(w); !slices.Equal(left, want) {
			t.Errorf("%s: %q are left, want %q", how, left, want)
		}
	}
}

func TestDeleteTakesTheSubagentsToo(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Model.Script(dshtest.Call("subagent", args{"description": "d", "prompt": "child's task", "run_in_background": false}))
	c := connect(w)
	c.say("One")
	before := stored(w)
	c.ask("delete", "session/delete", args{})
	if left := stored(w); len(before) != 2 || len(left) > 0 {
		t.Errorf("of %q, %q are left", before, left)
	}
}

func TestCloseDuringARewindStaysClosed(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Plugin("slow", fmt.Sprintf(`import { existsSync, writeFileSync } from 'node:fs'
export function apply(ctx) {
  ctx.on('agent/preparing', async ({ agent }) => {
    if (!agent.session.header.parentSession) return
    writeFileSync(%q, '')
    while (!existsSync(%q)) await new Promise((wake) => setTimeout(wake, 5))
  })
}`, w.Path("../reached"), w.Path("../go")))
	c := connect(w)
	c.say("One", "Two")
	c.Send(c.prompt("rewind", "/rewind 2"))
	c.WaitFor("the fork to be opened", func() bool { return w.Exists("../reached") })
	c.Send(c.frame("close", "session/close", args{}))
	c.ask("read", "authenticate", args{})
	w.Write("../go", "")
	c.WaitOutput(`"id":"close"`)
	c.ask("after", "session/set_mode", args{"modeId": "read-only"})
	dshtest.Contains(t, c.Stdout(), "no such session is open")
}
