package clock_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func world(t *testing.T, config dshtest.Args) *dshtest.World {
	w := dshtest.New(t)
	w.Insert("time-context", "@deepseek-ai/dsh-time-context", dshtest.Args{"config": config})
	return w
}

func TestTheModelIsToldTheTimeAsOftenAsAsked(t *testing.T) {
	t.Parallel()
	for interval, want := range map[int]int{0: 2, 3_600_000: 1} {
		w := world(t, dshtest.Args{"timeZone": "Asia/Shanghai", "refreshIntervalMs": interval})
		told := w.Task(dshtest.Call("glob", dshtest.Args{"pattern": "*"})).Last().Text("user")
		if strings.Count(told, "+08:00 (Asia/Shanghai)") != want || strings.Count(told, "after the last reading") != want-1 {
			t.Errorf("with an interval of %d it was told:\n%s", interval, told)
		}
	}
}

func TestAnUnknownZoneIsNamed(t *testing.T) {
	t.Parallel()
	dshtest.Contains(t, world(t, dshtest.Args{"timeZone": "Asia/Shangai"}).Attempt().Stderr(), "timeZone", "Asia/Shangai")
}
