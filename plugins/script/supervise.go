package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

const (
	// tick is the pace of the host's heartbeat. Silence is counted in ticks, so a machine's sleep is none.
	tick = 500 * time.Millisecond
	// stallTicks of silence end the host, and doubtTicks do once a call has been cancelled.
	stallTicks, doubtTicks = 15, 4

	// A plugin that causes crashLimit crashes within crashWindow is left off.
	crashLimit  = 3
	crashWindow = 5 * time.Minute
)

// crash is why a host ended, and the error of each call that was under way.
type crash struct {
	plugin string // the file to blame, if one is known
	cause  string
	name   string
}

func (c *crash) Error() string {
	if c.plugin == "" {
		return "the plugin host crashed: " + c.cause
	}
	return fmt.Sprintf("plugin %s crashed the plugin host: %s", cmp.Or(c.name, c.plugin), c.cause)
}

// doubt lasts from the cancellation of a call until the host has answered a ping or ended.
type doubt struct{ resolved chan struct{} }

func (h *host) probe() {
	d := &doubt{make(chan struct{})}
	if h.doubt.CompareAndSwap(nil, d) {
		go func() {
			_ = h.runtime.Ping(h.peer.Lifetime()) // its end resolves the doubt too
			h.doubt.Store(nil)
			close(d.resolved)
		}()
	}
}

// supervise serves the host until it ends or falls silent.
func (h *host) supervise() {
	ended := make(chan error, 1)
	go func() { ended <- h.peer.Serve() }()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-h.peer.Lifetime().Done():
			return
		case err := <-ended:
			if h.peer.Lifetime().Err() == nil {
				h.resolver.recover(h, h.autopsy(err))
			}
			return
		case <-ticker.C:
			if silence := h.silence.Add(1); h.stalled(silence) {
				h.resolver.recover(h, h.interrupt(time.Duration(silence)*tick))
				return
			}
		}
	}
}

func (h *host) stalled(silence int32) bool {
	if strings.Contains(os.Getenv("NODE_OPTIONS"), "--inspect") {
		return false // it may be at a breakpoint
	}
	if h.doubt.Load() != nil {
		return silence >= doubtTicks
	}
	return silence >= stallTicks && !h.excused.Load() && !h.peer.WithinDeadline()
}

// autopsy explains the end of a host that has closed its pipe.
func (h *host) autopsy(protocolErr error) *crash {
	h.reap()
	if told := h.crash.Load(); told != nil {
		return &crash{plugin: cmp.Or(told.plugin, h.peer.Suspect()), cause: told.cause}
	}
	cause := "Node ended with " + h.cmd.ProcessState.String()
	switch {
	case protocolErr != nil:
		cause = protocolErr.Error()
	case strings.Contains(cause, "abort") || h.cmd.ProcessState.ExitCode() == 134:
		cause += ", as it does when it runs out of memory"
	}
	select {
	case <-h.ready:
	default:
		cause += " before it was ready; is it version 20 or later?"
	}
	return &crash{plugin: h.peer.Suspect(), cause: cause}
}

// interrupt ends a silent host. On SIGINT Node prints the stack of what it is running.
func (h *host) interrupt(silence time.Duration) *crash {
	stuck := &crash{plugin: h.peer.Suspect(), cause: fmt.Sprintf("it kept the event loop busy for %v, as an endless loop does", silence)}
	stack := h.output.capture(func() {
		_ = h.cmd.Process.Signal(os.Interrupt) // reap kills it in any case
		h.reap()
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	innermost := len(stack)
	for _, file := range h.rows {
		if at := strings.Index(stack, file+"#"); at >= 0 && at < innermost {
			innermost, stuck.plugin = at, file
		}
	}
	return stuck
}

// recover starts every plugin of a dead host again, in a new one. Only then do
// the calls that were under way fail, so none of them can slip past a policy.
func (r *resolver) recover(h *host, cause *crash) {
	cause.name = h.nameOf(cause.plugin)
	release := r.c.Kernel().Hold()
	h.mu.Lock()
	rows := h.rows
	h.rows = nil
	h.mu.Unlock()

	r.mu.Lock()
	r.host = nil
	recovered := make(chan struct{})
	defer close(recovered)
	r.recovering = recovered
	recent := slices.DeleteFunc(r.crashes[cause.plugin], func(at time.Time) bool { return time.Since(at) > crashWindow })
	r.crashes[cause.plugin] = append(recent, time.Now())
	r.mu.Unlock()

	outcome := "its plugins start again"
	for c, file := range rows {
		switch fiber := c.Fiber(); {
		case file == cause.plugin && fiber.State() == kernel.Loading:
			fiber.Fail(cause)
		case len(recent)+1 >= crashLimit && (cause.plugin == "" || file == cause.plugin):
			fiber.Fail(fmt.Errorf("%w; after %d crashes it is left off until its file is saved", cause, crashLimit))
			outcome = fmt.Sprintf("after %d crashes the cause is left off until its file is saved", crashLimit)
		default:
			fiber.Restart()
		}
	}
	if len(rows) > 0 {
		r.run.Report(cause.Error() + "; " + outcome)
	}
	h.peer.Close(cause)
	h.pipes.close()
	release()

	r.c.Kernel().Pause(r.c.Lifetime())
	r.greetings.repeat(r.c.Lifetime())
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recovering == recovered {
		r.recovering = nil
	}
}

// forgive gives a saved file a clean record.
func (r *resolver) forgive(file string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.crashes, file)
	if r.host != nil {
		r.host.reported.Store(nil)
	}
}

// holdBackDuringRecovery keeps an agent from going on while a crash has taken
// tools or prompt sections away, so that the crash costs one result and no more.
func (r *resolver) holdBackDuringRecovery() {
	tool.PostExecute.On(r.c, func(ctx context.Context, outcome tool.Outcome, next kernel.Next[tool.Review]) (tool.Review, error) {
		if outcome.Call.Agent == nil || ctx.Value(recoveredKey{}) != nil || !r.awaitRecovery(ctx) {
			return next(ctx)
		}
		// The listeners of this dispatch went with the old host. Their successors may want to block the result.
		return tool.PostExecute.Run(context.WithValue(ctx, recoveredKey{}, true), r.c, outcome, nil)
	}, kernel.Prepend)
	agent.PreStep.On(r.c, func(ctx context.Context, step agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
		if ctx.Value(recoveredKey{}) != nil {
			return next(ctx)
		}
		if !r.awaitRecovery(ctx) {
			admission, err := next(ctx)
			if _, crashed := errors.AsType[*crash](err); !crashed {
				return admission, err
			}
			r.awaitRecovery(ctx)
		}
		return agent.PreStep.Run(context.WithValue(ctx, recoveredKey{}, true), r.c, step, func(context.Context) (agent.Admission, error) {
			return agent.Admission{Kind: agent.Enter, Messages: slices.Clone(step.Messages)}, nil
		})
	}, kernel.Prepend)
}

type recoveredKey struct{}

// awaitRecovery reports whether there was a crash to wait for.
func (r *resolver) awaitRecovery(ctx context.Context) bool {
	r.mu.Lock()
	h, recovering := r.host, r.recovering != nil
	r.mu.Unlock()
	if h != nil {
		if d := h.doubt.Load(); d != nil {
			select {
			case <-d.resolved:
			case <-ctx.Done():
			}
		}
	}
	if recovering = recovering || h != nil && h.peer.Lifetime().Err() != nil; recovering {
		r.c.Kernel().Pause(ctx)
		r.mu.Lock()
		recovered := r.recovering
		r.mu.Unlock()
		if recovered != nil {
			select {
			case <-recovered:
			case <-ctx.Done():
			}
		}
	}
	return recovering
}
