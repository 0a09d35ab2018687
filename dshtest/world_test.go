package dshtest

import (
	"os"
	"testing"
)

func TestDrivesACustomProgram(t *testing.T) {
	t.Parallel()
	w := New(t)
	w.Binary = Require(t, "sh")
	p := w.Start("-c", `read line; echo "$line" > got; echo "{\"type\":\"home\",\"data\":{\"at\":\"$DSH_HOME\"}}"; read never`)
	p.Send("hello\n")
	p.WaitOutput("}}\n")
	Contains(t, w.Read("got"), "hello")
	if events := p.Events("home"); len(events) != 1 || events[0].Data["at"] != w.Home {
		t.Errorf("the events are %v", events)
	}
	p.Signal(os.Kill)
	if code := p.ExitCode(); code != -1 {
		t.Errorf("the exit code is %d", code)
	}
}
