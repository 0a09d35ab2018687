package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/mcp"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

const (
	// connectLimit leaves time for a package runner to download the server.
	connectLimit = 2 * time.Minute
	// refreshWait is how long a request waits for lists that have changed.
	refreshWait = time.Second
	// refreshPause keeps a server that announces changes without end from spinning us.
	refreshPause = 50 * time.Millisecond
)

// origin is what differs between a row's server and a project's.
type origin struct {
	root     string
	project  *opened
	policy   *machine.Policy
	register func(*kernel.Context, *tool.Definition) (kernel.Dispose, error)
}

// server is one connection. Its goroutine alone connects and reads the lists.
type server struct {
	origin
	service *service
	c       *kernel.Context
	config  mcp.ServerConfig
	warned  sync.Map
	stale   chan struct{}
	tools   map[string]offered

	mu      sync.Mutex
	changed chan struct{} // closed and replaced at each update
	view    view
}

// view is a server as others see it.
type view struct {
	mcp.ServerStatus
	link    *link
	prompts []*sdk.Prompt
	// toolBytes is about what its tools add to a request.
	toolBytes int
	// announced counts the server's notices of change, and heeded those that the lists reflect.
	announced, heeded int
	// waitUntil is when requests stop waiting for a start or a refresh.
	waitUntil time.Time
	// gap is what its sandbox can't ensure. It is then held back, except while that is accepted.
	gap            string
	held, accepted bool
}

func milliseconds(ms, fallback float64) time.Duration {
	return time.Duration(min(cmp.Or(ms, fallback), 1<<31) * float64(time.Millisecond))
}

func (s *service) start(owner *kernel.Context, config mcp.ServerConfig, from origin) (*server, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	x := &server{
		origin: from, service: s, c: owner.Fork("mcp", owner.Scope()), config: config,
		stale: make(chan struct{}, 1), changed: make(chan struct{}),
	}
	x.view.ServerStatus = mcp.ServerStatus{Name: config.ServerName, Transport: config.Transport, Project: from.root, State: mcp.Connecting}
	x.view.waitUntil = time.Now().Add(x.startupWait())
	if _, err := s.servers.Add(x.c, from.root+config.ServerName, x); err != nil {
		x.Close()
		return nil, err
	}
	x.c.Go(x.run)
	return x, nil
}

func (x *server) startupWait() time.Duration { return milliseconds(x.config.StartupWaitMs, 8000) }
func (x *server) callLimit() time.Duration   { return milliseconds(x.config.ToolCallTimeoutMs, 60_000) }
func (x *server) Close()                     { x.c.Fiber().Dispose() }

func (x *server) Status() mcp.ServerStatus {
	now, _ := x.look()
	return now.ServerStatus
}

func (x *server) errorf(format string, args ...any) error {
	return fmt.Errorf("MCP server %q %w", x.config.ServerName, fmt.Errorf(format, args...))
}

// warn reports each kind of trouble once.
func (x *server) warn(format string, args ...any) {
	if _, again := x.warned.LoadOrStore(format, true); !again && x.c.Lifetime().Err() == nil {
		x.service.c.Log().Warn(x.errorf(format, args...).Error())
	}
}

func (x *server) look() (view, <-chan struct{}) {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.view, x.changed
}

func (x *server) update(change func(*view)) {
	x.mu.Lock()
	before := x.view.ServerStatus
	change(&x.view)
	after := x.view.ServerStatus
	close(x.changed)
	x.changed = make(chan struct{})
	x.mu.Unlock()
	if after != before {
		x.service.announce()
	}
}

// await returns the view once it meets the condition, or as it is when ctx ends.
func (x *server) await(ctx context.Context, met func(view) bool) view {
	for {
		now, changed := x.look()
		if met(now) {
			return now
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return now
		}
	}
}

func (x *server) settle(ctx context.Context) view {
	now, _ := x.look()
	announced := now.announced
	settled := func(v view) bool { return v.State != mcp.Connecting && (v.heeded >= announced || v.link == nil) }
	if settled(now) {
		return now
	}
	bounded, cancel := context.WithDeadline(ctx, now.waitUntil)
	defer cancel()
	if now = x.await(bounded, settled); now.State == mcp.Connecting && ctx.Err() == nil {
		x.warn("is not ready after %v; the work goes on, and its tools join when it is", x.startupWait())
	}
	return now
}

func (x *server) Ready(ctx context.Context) error {
	if now := x.settle(ctx); now.State != mcp.Connected {
		return x.errorf("is not connected: %s", cmp.Or(now.Error, "it has not answered yet"))
	}
	return nil
}

// keepUp connects, and connects again, until the attempts are used up.
func (x *server) keepUp(ctx context.Context) {
	retry := x.config.Reconnect
	first, longest := milliseconds(retry.InitialDelayMs, 500), milliseconds(retry.MaxDelayMs, 30_000)
	attempts, delay := 0, first
	for {
		uptime, err := x.serve(ctx)
		if x.c.Kernel().Root().Fiber().State() == kernel.Unloading {
			return // dsh is ending, and the row that runs the process may have gone first
		}
		if x.policy != nil && x.config.Transport == mcp.Stdio {
			err = fmt.Errorf("%w (it runs in the sandbox; a row of your own with a cwd does not)", err)
		}
		if uptime > longest { // a server that crashes at once does not earn new attempts
			attempts, delay = 0, first
			x.warned.Clear()
		}
		if attempts++; ctx.Err() != nil || attempts > cmp.Or(retry.MaxAttempts, 10) || retry.Enabled != nil && !*retry.Enabled {
			if ctx.Err() == nil {
				x.warn("has failed and is not tried again: %v", err)
			}
			x.offer(nil)
			x.update(func(v *view) {
				v.State, v.Error, v.link, v.prompts, v.Tools, v.Prompts, v.toolBytes = mcp.Failed, err.Error(), nil, nil, 0, 0, 0
			})
			return
		}
		x.warn("is not connected and will be tried again: %v", err)
		x.update(func(v *view) { v.State, v.Error, v.link = mcp.Reconnecting, err.Error(), nil })
		pause(ctx, min(delay, longest))
		delay = min(2*delay, longest)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// serve holds one connection until it ends, and says why it did.
func (x *server) serve(ctx context.Context) (uptime time.Duration, _ error) {
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := time.AfterFunc(connectLimit, func() { cancel(fmt.Errorf("no answer within %v", connectLimit)) })
	defer patience.Stop()
	l, err := x.dial(ctx)
	if err != nil {
		return 0, err
	}
	defer l.close()
	defer context.AfterFunc(l.life, func() { cancel(l.refused()) })()
	if err := x.refresh(ctx, l); err != nil {
		return 0, l.explain(cmp.Or(context.Cause(ctx), err))
	}
	patience.Stop()
	began := time.Now()
	go func() { cancel(cmp.Or(l.session.Wait(), errors.New("it closed the connection"))) }()
	for {
		select {
		case <-ctx.Done():
			return time.Since(began), l.explain(context.Cause(ctx))
		case <-x.stale:
			if err := x.refresh(ctx, l); err != nil && ctx.Err() == nil {
				x.warn("keeps its earlier tools, as the new list could not be read: %v", l.explain(err))
			}
			pause(ctx, refreshPause)
		}
	}
}

func (x *server) listsChanged() {
	x.update(func(v *view) {
		if v.announced++; v.State == mcp.Connected && v.announced == v.heeded+1 {
			v.waitUntil = time.Now().Add(refreshWait)
		}
	})
	select {
	case x.stale <- struct{}{}:
	default:
	}
}

// ask sends a request, waiting for a server that is reconnecting. It is sent
// again only if the connection was found dead before the server could act on it.
func ask[P, R any](ctx context.Context, x *server, method func(*sdk.ClientSession, context.Context, P) (R, error), params P) (result R, err error) {
	bounded, cancel := context.WithTimeout(ctx, x.callLimit())
	defer cancel()
	var dead *link
	for {
		now := x.await(bounded, func(v view) bool { return v.State == mcp.Failed || v.link != nil && v.link != dead })
		if x.project != nil {
			x.service.heedTrust()
		}
		if x.project.withdrawn() {
			return result, x.errorf("has been stopped, as %s, its trust or the sandbox has changed", projectFile)
		}
		if now.link == nil || now.link == dead {
			return result, cmp.Or(context.Cause(ctx), x.errorf("is not connected: %s", now.Error))
		}
		result, err = method(now.link.session, bounded, params)
		switch {
		case err == nil:
			return result, nil
		case ctx.Err() != nil:
			return result, context.Cause(ctx)
		case bounded.Err() != nil:
			return result, tool.Errorf("ToolTimeoutError", tool.CodeTimeout, "%v", x.errorf("gave no answer within %v", x.callLimit()))
		case dead != nil || !errors.Is(err, sdk.ErrConnectionClosed) && !errors.Is(err, sdk.ErrSessionMissing):
			return result, x.errorf("failed: %v", now.link.explain(err))
		}
		dead = now.link
	}
}
