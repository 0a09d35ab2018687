package kernel

import (
	"cmp"
	"container/list"
	"context"
	"log/slog"
	"slices"
)

// State is where a fiber is in its lifecycle. The numbers are Cordis's.
type State int

// The states of a fiber.
const (
	Pending State = iota
	Loading
	Active
	Failed
	Disposed
	Unloading
)

func (s State) String() string {
	return [...]string{"pending", "loading", "active", "failed", "disposed", "unloading"}[s]
}

// Options says how a plugin is mounted.
type Options struct {
	// ID names the fiber in messages. The default is the plugin's name.
	ID string
	// Config is anything that [DecodeConfig] takes, or a [ConfigFunc].
	Config any
	// Needs adds to the plugin's own.
	Needs []Dep
	// Position, if positive, fixes the order among siblings. The default is the order of mounting.
	Position int
	// Required marks a plugin that the user configured. Until it has run, it
	// might be a policy: see [Context.AwaitPolicies].
	Required bool
}

// Fiber is a mounted plugin. It keeps its identity and place across restarts.
type Fiber struct {
	kernel   *Kernel
	id       string
	parent   *Context // nil for the root
	extra    []Dep
	required bool
	fork     bool // has no plugin and lives once

	// The kernel's lock guards the rest.
	plugin   *Plugin
	config   any
	needs    []string
	position int
	element  *list.Element // among the parent's effects
	revision int           // grows with each request to start again
	state    State
	life     *life
	err      error
	halted   bool // err came from Fail, so only Restart or Update clears it
	disposed bool
	driven   bool
	queued   bool
	unproven bool // has not been seen settled and active with its present plugin and config
	policy   bool // it or a descendant has registered a policy
	// outreaches says that such a policy concerns more than the scope in which it is mounted.
	outreaches bool
}

// Mount adds a child plugin, which starts when its services are provided and is
// disposed with c.
func (c *Context) Mount(plugin *Plugin, options Options) *Fiber {
	k := c.Kernel()
	f := &Fiber{
		kernel: k, id: cmp.Or(options.ID, plugin.Name), parent: c,
		extra: options.Needs, required: options.Required, position: options.Position,
	}
	k.update(func() {
		if f.attach() {
			f.configure(plugin, options.Config)
			k.review(f)
		}
	})
	return f
}

// Fork returns a child context that is active at once, sees c's services, and
// ends with c or when its own fiber is disposed.
func (c *Context) Fork(id string, scope *Scope) *Context {
	k := c.Kernel()
	f := &Fiber{kernel: k, id: id, parent: c, fork: true}
	l := newLife(f, nil)
	k.update(func() {
		if f.attach() {
			f.life, f.state = l, Active
			return
		}
		l.leaving = true
		l.closed.Store(true)
		l.cancel(ErrClosed)
	})
	return &Context{life: l, scope: scope, values: c.values}
}

// attach makes f an effect of its parent, unless the parent is unloading.
func (f *Fiber) attach() bool {
	parent := f.parent.life
	if parent.leaving {
		f.disposed, f.state = true, Disposed
		return false
	}
	parent.positions++
	if f.position <= 0 {
		f.position = parent.positions
	}
	f.element = parent.effects.PushBack(&effect{child: f, undo: f.disposeAndWait})
	return true
}

// disposeAndWait unloads f on the caller's goroutine, as a new one costs more than most unloadings.
func (f *Fiber) disposeAndWait() {
	var leaving *life
	f.kernel.update(func() {
		if !f.disposed {
			f.disposed = true
			leaving = f.kernel.move(f)
		}
	})
	if leaving != nil {
		leaving.unload()
	}
	f.kernel.mu.Lock()
	defer f.kernel.mu.Unlock()
	_ = f.kernel.await(context.Background(), func() bool { return f.state == Disposed })
}

// configure sets what the next run will be.
func (f *Fiber) configure(plugin *Plugin, config any) {
	k := f.kernel
	k.forgetNeeds(f)
	f.plugin, f.config, f.needs = plugin, config, nil
	for _, dep := range slices.Concat(plugin.Needs, f.extra) {
		if name := dep.ServiceName(); !slices.Contains(f.needs, name) {
			f.needs = append(f.needs, name)
		}
	}
	k.recordNeeds(f)
	k.doubt(f)
}

// request applies a change unless f is disposed, and acts on it.
func (f *Fiber) request(change func()) {
	f.kernel.update(func() {
		if !f.disposed {
			change()
			f.kernel.review(f)
		}
	})
}

func (f *Fiber) renew() {
	f.revision++
	f.err, f.halted = nil, false
}

// Dispose asks for f to unload for good.
func (f *Fiber) Dispose() { f.request(func() { f.disposed = true }) }

// Restart asks for f to unload and start again, also after a failure.
func (f *Fiber) Restart() { f.request(f.renew) }

// Update asks for f to unload and start again with this plugin and config.
func (f *Fiber) Update(plugin *Plugin, config any) {
	f.request(func() {
		f.renew()
		f.configure(plugin, config)
	})
}

// Fail asks for f to unload and stay failed until it is restarted or updated.
func (f *Fiber) Fail(cause error) {
	f.request(func() {
		f.revision++
		f.err, f.halted = cause, true
	})
}

// Move gives f a new position among its siblings, without a restart.
func (f *Fiber) Move(position int) {
	f.request(func() {
		if f.position != position {
			f.position = position
			f.kernel.orderEpoch.Add(1)
			slices.SortStableFunc(f.kernel.queue, compareInTree)
		}
	})
}

// Wait returns when f has acted on every request, with its error if it failed.
// A fiber that lacks a service is pending and has nothing to act on.
//
// The caller may be the Setup that holds the turn, or something that it waits
// for, so Wait passes the turn on.
func (f *Fiber) Wait(ctx context.Context) error {
	k := f.kernel
	k.mu.Lock()
	defer k.mu.Unlock()
	if f.busy() && k.turn != nil && k.turn != f.life {
		k.turn = nil
		k.advance()
	}
	if err := k.await(ctx, func() bool { return !f.busy() }); err != nil {
		return err
	}
	if f.state == Failed {
		return f.err
	}
	return nil
}

func (f *Fiber) busy() bool { return f.driven || f.queued }

// ID names the fiber in messages.
func (f *Fiber) ID() string { return f.id }

// State is the fiber's present state.
func (f *Fiber) State() State {
	f.kernel.mu.Lock()
	defer f.kernel.mu.Unlock()
	return f.state
}

// Plugin returns what the fiber runs and the config that it was given.
func (f *Fiber) Plugin() (*Plugin, any) {
	f.kernel.mu.Lock()
	defer f.kernel.mu.Unlock()
	return f.plugin, f.config
}

// Parent is the fiber that mounted f, or nil for the root.
func (f *Fiber) Parent() *Fiber {
	if f.parent == nil {
		return nil
	}
	return f.parent.Fiber()
}

func (f *Fiber) logger() *slog.Logger { return f.kernel.log.With("plugin", f.id) }

// Path is the fiber's place in the tree. Paths compare in tree order.
func (f *Fiber) Path() []int {
	f.kernel.mu.Lock()
	defer f.kernel.mu.Unlock()
	return f.appendPath(nil)
}

func (f *Fiber) appendPath(path []int) []int {
	if f.parent == nil {
		return path
	}
	return append(f.Parent().appendPath(path), f.position)
}

func (f *Fiber) children() []*Fiber {
	if f.life == nil {
		return nil
	}
	var children []*Fiber
	for element := f.life.effects.Front(); element != nil; element = element.Next() {
		if child := element.Value.(*effect).child; child != nil {
			children = append(children, child)
		}
	}
	return children
}
