package feedback_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestFeedbackIsLoggedAndNotSent(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Prompt = "/feedback too slow"
	run := w.With("--json").Task()
	if events := run.Events("feedback/record"); len(events) != 1 || events[0].Data["text"] != "too slow" || len(run.Requests()) > 0 {
		t.Errorf("got %s", run)
	}
}
