// Command exposing is dsh with a Go plugin whose service and event are not in core.
package main

import (
	"context"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/kernel"
)

// Doubler is the service.
type Doubler interface {
	Double(ctx context.Context, n int) (int, error)
}

var (
	exposed = kernel.Key[Doubler]{Name: "doubler"}
	hidden  = kernel.Key[Doubler]{Name: "hiddenDoubler"}
	doubled = kernel.Event[int]{Name: "doubler/doubled"}
)

type doubler struct{ c *kernel.Context }

func (d doubler) Double(_ context.Context, n int) (int, error) {
	doubled.Emit(d.c, n)
	return 2 * n, nil
}

func main() {
	app.Main(app.With(kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name: "doubler", Exposes: []kernel.Point{exposed, doubled},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			if err := hidden.Provide(c, doubler{c}); err != nil {
				return err
			}
			return exposed.Provide(c, doubler{c})
		},
	})))
}
