package kernel_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/dsh/dsh/kernel"
)

func TestAnErasedListenerHasNoNextOnlyIfThatIsTheDefault(t *testing.T) {
	c := kernel.New(slog.Default()).Root()
	event := kernel.Waterfall[int, string]{Name: "e", Default: "default"}
	expect := func(last kernel.Next[string], want string) {
		t.Helper()
		if got, err := event.Run(t.Context(), c, 0, last); got != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
	expect(nil, "default")
	event.Describe().Listen(c, func(ctx context.Context, _ any, next kernel.Next[any]) (any, error) {
		if next == nil {
			return "no next", nil
		}
		return next(ctx)
	})
	expect(nil, "no next")
	expect(func(context.Context) (string, error) { return "last", nil }, "last")
	event.On(c, func(ctx context.Context, _ int, next kernel.Next[string]) (string, error) {
		inner, err := next(ctx)
		return "around " + inner, err
	})
	expect(nil, "around default")
}
