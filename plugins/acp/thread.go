package acp

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/rpc"
	"github.com/dsh/dsh/kernel"
)

// thread is the agent in a seat.
type thread struct {
	agent.Handle
	*server
	*seat
	feed   *driver.Feed
	view   *view
	models func() []llm.Model

	failure atomic.Pointer[llm.Failure]
	movedTo atomic.Pointer[string]
}

type opening struct {
	target
	Cwd        string      `json:"cwd"`
	Servers    []mcpServer `json:"mcpServers"`
	Additional []string    `json:"additionalDirectories"`
}

func (p opening) folder() (string, error) {
	if len(p.Additional) > 0 {
		return "", rpc.Invalid("additionalDirectories is not supported; list them under sandbox.writable in settings.yaml")
	}
	return driver.Folder(p.Cwd)
}

func (s *server) create(ctx context.Context, request *rpc.Request, p opening) (_ any, err error) {
	request.Yield()
	t := &thread{server: s, seat: &seat{servers: p.Servers, users: 1}}
	options := agent.CreateOptions{Start: t.start(agent.Options{Provider: s.config.Provider, Model: s.config.Model})}
	if options.Meta.Cwd, err = p.folder(); err != nil {
		return nil, err
	}
	if t.Handle, err = agent.Service.Get(s.c).Create(ctx, t.home(), options); err != nil {
		return nil, err
	}
	t.id = t.Agent.ID()
	t.prepare()
	state := t.state()
	state["sessionId"] = t.id
	t.register()
	request.After = func() { t.follow(); t.release() } // the client drops updates for an id that it has not been given
	return state, nil
}

func (s *server) reopen(withHistory bool) rpc.Handler {
	return rpc.Method(func(ctx context.Context, request *rpc.Request, p opening) (any, error) {
		request.Yield()
		if _, err := p.folder(); err != nil {
			return nil, err
		}
		t, err := s.resume(ctx, p)
		if err != nil {
			return nil, err
		}
		defer t.release()
		if withHistory {
			t.feed.Then(t.view.showHistory)
			if err := t.feed.CatchUp(ctx); err != nil {
				return nil, err
			}
		}
		request.After = func() { t.feed.Then(t.view.showCommands) }
		return t.state(), nil
	})
}

// resume holds a session that is open or stored.
func (s *server) resume(ctx context.Context, p opening) (*thread, error) {
	place, err := s.seat(p.SessionID)
	if err != nil {
		thread, err := s.behind(ctx, p.SessionID)
		if err != nil {
			return nil, err
		}
		place = &seat{id: p.SessionID, servers: p.Servers, stored: thread.last}
	}
	return s.hold(ctx, place)
}

func (t *thread) resume(ctx context.Context, stored string, options agent.Options) (err error) {
	if t.Handle, err = driver.Resume(ctx, t.home(), stored, t.start(options)); err != nil {
		return err
	}
	t.prepare()
	t.register()
	t.c.Go(t.run)
	return nil
}

func (t *thread) start(options agent.Options) agent.Start {
	return agent.Start{Options: options, Setup: func(_ context.Context, own *kernel.Context) error {
		a := agent.Of(own)
		agent.Failed.On(own, func(fault agent.Fault) {
			if fault.Agent == a {
				t.failure.Store(fault.Error)
			}
		})
		undo.Moved.On(own, func(move undo.Move) {
			if rewind, _ := undo.Rewound.Of(a.Session().Latest(string(undo.Rewound))); move.Agent == a && !rewind.Redo {
				t.noteFork(t.id, move.SessionID)
			}
			t.movedTo.Store(&move.SessionID)
		})
		if questions, ok := human.QuestionService.Lookup(t.c); ok {
			if _, err := questions.RegisterProvider(own, t.server); err != nil {
				return err
			}
		}
		return t.connect(own, a.Session().Header().Cwd)
	}}
}

func (t *thread) prepare() {
	log := t.Agent.Session()
	t.feed = driver.NewFeed(log, log.Seq())
	t.view = &view{thread: t, mode: t.mode(), model: t.Agent.Model(), calls: map[string]session.Call{}, output: map[string]*output{}}
	t.models = sync.OnceValue(t.listModels)
}

func (t *thread) register() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seats[t.id], t.threads[t.id] = t.seat, t
}

func (t *thread) follow() {
	t.feed.Then(t.view.showCommands)
	t.c.Go(t.run)
}

func (t *thread) run(context.Context) { t.feed.Run(t.lasting, t.view.show) }

// followRewind goes on in the session that a rewind has forked, under the same id.
func (t *thread) followRewind(ctx context.Context) error {
	fork := t.movedTo.Swap(nil)
	if fork == nil {
		return nil
	}
	t.moving.Lock()
	defer t.moving.Unlock()
	if t.thread(t.id) != t { // the client has closed it meanwhile
		return nil
	}
	next := &thread{server: t.server, seat: t.seat}
	if err := next.resume(ctx, *fork, t.Agent.Options()); err != nil {
		return err
	}
	return t.Dispose(ctx)
}
