package schedule

import (
	"testing"
)

func TestMissedRepeatsCollapse(t *testing.T) {
	r := reminder{ScheduledAt: "2030-01-01T00:00:00.000Z", EverySeconds: 300}
	if got := r.after(instant("2030-01-01T01:02:00Z")).ScheduledAt; got != "2030-01-01T01:05:00.000Z" {
		t.Errorf("the next time is %s", got)
	}
}
