// Package terminal provides persistent terminals: the service, a bash on a
// PTY, the terminal_* tools, and a bash tool that keeps its shell. A terminal
// is confined as a command is, and its output is bounded plain text.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/terminal"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

const maxPerOwner = 16

// Registry provides the service terminals.
var Registry = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-terminal",
	Needs: []kernel.Dep{machine.Sandbox},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		r := &registry{c: c, backends: kernel.NewTable[terminal.Backend](c, kernel.TableOptions{Kind: "terminal type"})}
		c.Defer("terminals", func() {
			for _, t := range r.pick(func(*record) bool { return true }) {
				t.release()
			}
		})
		agent.InUse.On(c, func(_ context.Context, s agent.Subject) (bool, error) { return r.HasOwnerActivity(s.Agent), nil })
		return terminal.Service.Provide(c, r)
	},
})

type registry struct {
	c        *kernel.Context
	backends *kernel.Table[terminal.Backend]

	mu      sync.Mutex
	count   int
	records []*record
}

type record struct {
	terminal.Snapshot
	owner   agent.Agent
	session terminal.Session // nil while it opens
	release kernel.Dispose
}

func fail(code, format string, args ...any) error {
	return tool.Errorf("TerminalError", code, format, args...)
}

func (r *registry) RegisterBackend(c *kernel.Context, backend terminal.Backend) (kernel.Dispose, error) {
	if backend.Type == "" || backend.Spawn == nil {
		return nil, errors.New("a terminal backend needs a type and a spawn function")
	}
	return r.backends.Add(c.In(r.c.Scope()), backend.Type, backend)
}

func (r *registry) ListBackends() []string {
	types := []string{}
	for _, e := range r.backends.List(r.c.Scope()) {
		types = append(types, e.Name)
	}
	return types
}

func (r *registry) Spawn(ctx context.Context, owner agent.Agent, request terminal.SpawnRequest) (spawned terminal.Spawned, err error) {
	backend := r.backends.Get(r.c.Scope(), request.Type)
	switch {
	case owner == nil || owner.Ctx().Lifetime().Err() != nil:
		return spawned, fail("OWNER_NOT_LIVE", "a terminal needs a live agent")
	case backend == nil:
		return spawned, fail("NO_BACKEND", "there is no terminal type %q; the types are: %s", request.Type, cmp.Or(strings.Join(r.ListBackends(), ", "), "none"))
	}
	spec, err := r.admit(ctx, owner, request)
	if err != nil {
		return spawned, err
	}
	t, err := r.reserve(spec)
	if err != nil {
		return spawned, err
	}
	spec.SessionID = t.SessionID
	var session terminal.Session
	if err := backend.Owner.Call(func() (err error) { session, err = backend.Value.Spawn(ctx, spec); return err }); err != nil {
		r.forget(t)
		return spawned, err
	}
	release := owner.Ctx().Defer("terminal "+t.SessionID, func() {
		r.forget(t)
		if err := session.Close(context.Background(), "closed"); err != nil {
			r.c.Log().Warn("a terminal could not be closed", "terminal", t.SessionID, "error", err)
		}
	})
	r.mu.Lock()
	t.session, t.release = session, release
	r.mu.Unlock()
	return terminal.Spawned{Snapshot: t.snapshot(), Motd: session.Motd()}, nil
}

// admit confines a terminal as a command of the same call would be.
func (r *registry) admit(ctx context.Context, owner agent.Agent, request terminal.SpawnRequest) (terminal.SpawnSpec, error) {
	call := cmp.Or(machine.ActorOf(ctx).Call, &tool.Call{Name: "terminal_open", Arguments: tool.ParseArguments(""), Agent: owner})
	spec := terminal.SpawnSpec{SpawnRequest: request, Owner: owner}
	if !filepath.IsAbs(spec.Cwd) {
		spec.Cwd = filepath.Join(call.Cwd(), spec.Cwd)
	}
	var err error
	spec.Confined, spec.DshEnv, err = confine(ctx, r.c, call)
	return spec, err
}

// confine says how a process that a call starts is confined, and gives its DSH_ variables.
func confine(ctx context.Context, c *kernel.Context, call *tool.Call) (confined machine.Confined, env map[string]string, err error) {
	policy, err := machine.Sandbox.Get(c).ForCall(ctx, call, machine.Escalation{})
	confined.Policy = &policy
	if confiner, ok := machine.Confinement.Lookup(c); ok && err == nil {
		confined, err = confiner.Admit(ctx, call, policy)
	}
	if variables, ok := machine.ShellEnv.Lookup(c); ok && err == nil {
		env, err = variables.Collect(call)
	}
	return confined, env, err
}

func (r *registry) reserve(spec terminal.SpawnSpec) (*record, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	owned := 0
	for _, t := range r.records {
		if t.owner != spec.Owner {
			continue
		}
		if owned++; spec.Name != "" && t.Name == spec.Name {
			return nil, fail("DUPLICATE_NAME", "terminal %s has the name %q already", t.SessionID, t.Name)
		}
	}
	if owned >= maxPerOwner {
		return nil, fail("TOO_MANY_SESSIONS", "%d terminals are open, which is the limit: close one", owned)
	}
	r.count++
	t := &record{owner: spec.Owner, Snapshot: terminal.Snapshot{SessionID: fmt.Sprint("pty-", r.count), Name: spec.Name, Type: spec.Type, Mode: spec.Policy.Mode}}
	r.records = append(r.records, t)
	return t, nil
}

func (r *registry) forget(t *record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.records = slices.DeleteFunc(r.records, func(other *record) bool { return other == t })
}

func (r *registry) pick(chosen func(*record) bool) []*record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.records), func(t *record) bool { return t.session == nil || !chosen(t) })
}

func (r *registry) find(owner agent.Agent, id string) (*record, error) {
	if found := r.pick(func(t *record) bool { return t.owner == owner && t.SessionID == id }); len(found) > 0 {
		return found[0], nil
	}
	return nil, fail("NO_SESSION", "you have no terminal %q", id)
}

// findForInput is find for what makes the terminal act.
func (r *registry) findForInput(owner agent.Agent, id string) (*record, error) {
	t, err := r.find(owner, id)
	if err != nil {
		return nil, err
	}
	return t, checkMode(t.Snapshot, machine.Sandbox.Get(r.c).Standing(owner))
}

// checkMode keeps a terminal from being a way around a policy that has narrowed since it opened.
func checkMode(t terminal.Snapshot, now machine.Policy) error {
	if t.Mode.Exceeds(now.Mode) {
		return fail(machine.CodeSandboxDenied, "terminal %s was opened under %s mode, and takes no input under %s mode: open a new one", t.SessionID, t.Mode, now.Mode)
	}
	return nil
}

func (t *record) snapshot() terminal.Snapshot {
	s := t.Snapshot
	s.Pid, s.Status = t.session.Pid(), t.session.Status()
	return s
}

func (r *registry) List(owner agent.Agent) []terminal.Snapshot {
	list := []terminal.Snapshot{}
	for _, t := range r.pick(func(t *record) bool { return t.owner == owner }) {
		list = append(list, t.snapshot())
	}
	return list
}

func (r *registry) HasOwnerActivity(owner agent.Agent) bool { return len(r.List(owner)) > 0 }

func (r *registry) StartSend(owner agent.Agent, id string, request terminal.SendRequest) (terminal.Send, error) {
	t, err := r.findForInput(owner, id)
	if err != nil {
		return nil, err
	}
	return t.session.StartSend(request)
}

func (r *registry) Read(owner agent.Agent, id string, request terminal.ReadRequest) (terminal.Lines, error) {
	t, err := r.find(owner, id)
	if err != nil {
		return terminal.Lines{}, err
	}
	return t.session.Read(request)
}

func (r *registry) Signal(ctx context.Context, owner agent.Agent, id, signal string) (terminal.Delivery, error) {
	t, err := r.findForInput(owner, id)
	if err != nil {
		return terminal.Delivery{}, err
	}
	return t.session.Signal(ctx, signal)
}

func (r *registry) Kill(ctx context.Context, owner agent.Agent, id, reason string) (bool, error) {
	t, err := r.find(owner, id)
	if err != nil {
		return false, err
	}
	defer t.release()
	return true, t.session.Close(ctx, reason)
}
