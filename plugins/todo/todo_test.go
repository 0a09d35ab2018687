package todo_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestTheListIsCheckedAndLogged(t *testing.T) {
	t.Parallel()
	write := func(second string) dshtest.Reply {
		return dshtest.Call("todo_write", dshtest.Args{"todos": []dshtest.Args{
			{"content": " a ", "status": "completed"}, {"content": second, "status": "in_progress"},
		}})
	}
	run := dshtest.New(t).With("--json").Task(write("b"), write("a"))
	dshtest.Contains(t, run.Results()[0], "0 pending, 1 in progress, 1 completed")
	dshtest.Contains(t, run.Results()[1], "repeats")
	if events := run.Events("todo/write"); len(events) != 1 || !strings.Contains(events[0].Line, `"content":"a"`) {
		t.Errorf("logged %v", events)
	}
}
