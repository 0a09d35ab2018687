package halves

import (
	"context"
	"strconv"
	"testing"
)

func TestANewPageGetsTheLastOfEachNameAndAReturningOneWhatItMissed(t *testing.T) {
	unloaded, unload := context.WithCancel(t.Context())
	unload()
	e := &events{seq: 4, kept: []event{
		{Seq: 1, Name: "a", owner: t.Context()}, {Seq: 2, Name: "b", owner: t.Context()},
		{Seq: 3, Name: "gone", owner: unloaded}, {Seq: 4, Name: "a", owner: t.Context()},
	}}
	for after, want := range map[int64]string{0: "b2 a4 ", 2: "gone3 a4 ", 4: ""} {
		due, now := e.since(after)
		got := ""
		for _, event := range due {
			got += event.Name + strconv.FormatInt(event.Seq, 10) + " "
		}
		if got != want || now != 4 {
			t.Errorf("after %d: got %q up to %d, want %q", after, got, now, want)
		}
	}
}
