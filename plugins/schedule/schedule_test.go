package schedule_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/dsh/dsh/dshtest"
)

func create(args dshtest.Args) dshtest.Reply {
	args["prompt"] = "WATER"
	return dshtest.Call("schedule_create", args)
}

func world(t *testing.T) *dshtest.World {
	t.Parallel()
	w := dshtest.New(t)
	w.Insert("reminders", "@deepseek-ai/dsh-schedule")
	return w
}

func TestASecondRowChangesNothing(t *testing.T) {
	w := world(t)
	w.Insert("again", "@deepseek-ai/dsh-schedule")
	dshtest.Contains(t, w.Task(create(dshtest.Args{"after_seconds": 600})).Results()[0], "schedule-1")
}

func TestAnOverdueReminderFiresOnceAfterARestart(t *testing.T) {
	w := world(t)
	first := w.StartTask(create(dshtest.Args{"after_seconds": 1}), dshtest.Hang())
	first.WaitRequests(2)
	due := time.Now().Add(time.Second)
	first.Signal(os.Kill)
	first.Wait()
	dshtest.Eventually(t, "the reminder's time", func() bool { return time.Now().After(due) })
	for range 2 {
		if n := strings.Count(w.With("--continue").Task().Last().Text("user"), "Your reminder schedule-1"); n != 1 {
			t.Errorf("the reminder has fired %d times", n)
		}
	}
}

func TestFiresWhileIdle(t *testing.T) {
	w := world(t)
	w.Prompt = "/loop 1h wait" // keeps the process alive
	run := w.Task(create(dshtest.Args{"after_seconds": 1}), dshtest.Say("set"), dshtest.Call("stop_loop", dshtest.Args{}))
	dshtest.Contains(t, run.Last().Text("user"), "WATER")
}

func TestRules(t *testing.T) {
	local := func(date, clock string) dshtest.Args {
		return dshtest.Args{"at": dshtest.Args{"date": date, "time": clock, "time_zone": "Europe/Paris"}}
	}
	remove := dshtest.Call("schedule_delete", dshtest.Args{"id": "schedule-1"})
	results := world(t).Task(
		create(dshtest.Args{}), create(dshtest.Args{"every_seconds": 5}), create(dshtest.Args{"at": "2001-01-01T00:00:00Z"}),
		create(local("2090-03-26", "02:30")), create(local("2090-07-01", "09:00")), create(dshtest.Args{"every_seconds": 300}),
		remove, remove, dshtest.Call("schedule_list", dshtest.Args{}),
	).Results()
	for i, want := range []string{
		"invalid_selector", "frequency_too_high", "not_future", "skip", "2090-07-01T07:00:00.000Z", `"kind":"every"`,
		`"deleted":true`, "schedule_not_found", `[{"id":"schedule-2"`,
	} {
		dshtest.Contains(t, results[i], want)
	}
}
