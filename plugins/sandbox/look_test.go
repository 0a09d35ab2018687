//go:build linux

package sandbox

import (
	"testing"
	"time"

	"github.com/dsh/dsh/core/machine"
)

func TestALookTakenAheadServesOnlyItsOwnCommand(t *testing.T) {
	r := newRig(t, "ws", "true")
	s := r.commands.(*confiner)
	before := *s.look(s.places(), r.policy)
	r.user("mkdir user/.ssh; echo key >user/.ssh/id")

	s.ahead.Store(&before)
	before.ended = before.ended.Add(-lookLife)
	r.denied("cat ~/.ssh/id")

	before.ended = time.Now().Add(time.Hour)
	s.ahead.Store(&before)
	if s.lookNow(machine.Policy{Mode: machine.ReadOnly}) == &before {
		t.Error("it served another policy")
	}
	s.ahead.Store(&before)
	if first, second := s.lookNow(r.policy), s.lookNow(r.policy); first != &before || second == &before {
		t.Errorf("it should serve exactly once; the first: %t, the second: %t", first == &before, second == &before)
	}
}
