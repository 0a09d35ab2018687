package tools

import (
	"cmp"
	"context"

	"github.com/dsh/dsh/core/tool"
)

// flight is a call whose body may still be running.
type flight struct {
	*run
	landed chan struct{}
}

func (r *registry) ExecuteAll(ctx context.Context, batch tool.Batch) error {
	ctx, cancel := context.WithCancel(ctx)
	var flights []flight
	defer func() {
		cancel()
		for _, f := range flights {
			<-f.landed
		}
	}()
	// commitDownTo finishes the oldest calls until no more than n are in flight.
	commitDownTo := func(n int) error {
		for len(flights) > n {
			oldest := flights[0]
			<-oldest.landed
			flights = flights[1:]
			if err := batch.Commit(oldest.call, r.finish(ctx, oldest.run)); err != nil {
				return err
			}
		}
		return nil
	}

	limit := max(1, cmp.Or(batch.MaxParallel, r.config.MaxParallelSubCalls))
	for _, call := range batch.Calls {
		company := 0
		if len(batch.Calls) > 1 && r.mayOverlap(call) {
			company = limit - 1
		}
		if err := commitDownTo(company); err != nil {
			return err
		}
		if batch.Begin != nil {
			if err := batch.Begin(call); err != nil {
				return err
			}
		}
		flights = append(flights, r.launch(ctx, r.prepare(ctx, r.c, call), company > 0))
		if err := commitDownTo(company); err != nil {
			return err
		}
	}
	return commitDownTo(0)
}

func (r *registry) launch(ctx context.Context, run *run, overlap bool) flight {
	f := flight{run, make(chan struct{})}
	fly := func() {
		defer close(f.landed)
		r.dispatch(ctx, run)
	}
	if overlap {
		go fly()
	} else {
		fly()
	}
	return f
}
