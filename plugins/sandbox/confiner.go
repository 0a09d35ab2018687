package sandbox

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/kernel"
)

// ConfinerConfig has the keys by which DeepSeek Harness names an outside
// sandbox program. They are accepted and unused: the binary is its own.
type ConfinerConfig struct {
	RunnerCommand           []string `json:"runnerCommand,omitzero"`
	RunnerFailureSignatures []string `json:"runnerFailureSignatures,omitzero"`
	ProbeTimeoutMs          float64  `json:"probeTimeoutMs,omitzero"`
}

// Confiner provides the service sandbox. It starts nothing until the first command.
var Confiner = kernel.Define(kernel.Spec[ConfinerConfig]{
	Name:  "@deepseek-ai/dsh-sandbox-local",
	Needs: []kernel.Dep{launch.Service},
	Setup: func(c *kernel.Context, config ConfinerConfig) error {
		if len(config.RunnerCommand) > 0 {
			c.Log().Warn("runnerCommand is not used: dsh confines commands by itself")
		}
		defaults := &PolicyConfig{Network: true}
		s := &confiner{c: c, defaults: &policies{c: c, run: launch.Service.Get(c), config: func() *PolicyConfig { return defaults }}}
		s.running = map[*machine.Started]func() []string{}
		c.Defer("confined processes", s.close)
		tool.Execute.On(c, s.lookAhead, kernel.Prepend)
		return machine.Confinement.Provide(c, s)
	},
})

type confiner struct {
	c        *kernel.Context
	defaults *policies // for when another plugin provides sandboxPolicy
	runner   confine.Runner
	whole    atomic.Bool // a sandbox has started here with no gap
	ahead    atomic.Pointer[look]

	mu         sync.Mutex
	running    map[*machine.Started]func() []string // with their reviews
	unfinished []unfinished
}

// unfinished is a command that left a process behind.
type unfinished struct {
	started *machine.Started
	review  func() []string
}

// close does the last reviews itself, as the helper could tell nobody what it set aside.
func (s *confiner) close() {
	s.mu.Lock()
	for _, command := range s.unfinished {
		command.started.RevokeWill()
	}
	running := maps.Clone(s.running)
	s.mu.Unlock()
	for started := range running {
		started.RevokeWill()
	}
	s.runner.Close()
	for _, review := range running {
		review()
	}
	s.reviewAgain()
}

// reviewAgain sets aside what such processes have created since. It precedes
// each command, which would take whatever it finds for the user's.
func (s *confiner) reviewAgain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, command := range s.unfinished {
		command.review()
		command.started.RevokeWill()
	}
	s.unfinished = nil
}

func (s *confiner) places() *places {
	service, _ := machine.Sandbox.Lookup(s.c)
	if ours, ok := service.(*policies); ok {
		return ours.places()
	}
	return s.defaults.places()
}

// prepare gives a policy's layout and the variables that go with it.
func (p *places) prepare(policy machine.Policy) (l layout, env map[string]string) {
	env = scratchEnv()
	if policy.Mode == machine.WorkspaceWrite {
		env = p.cacheEnv()
	}
	return p.layout(policy), env
}

func (s *confiner) Gaps(_ context.Context, policy machine.Policy) ([]machine.Gap, error) {
	if policy.Mode == machine.FullAccess {
		return nil, nil
	}
	p := s.places()
	l, _ := p.prepare(policy)
	return s.runner.Gaps(p.box(policy, l))
}

func (s *confiner) Admit(ctx context.Context, call *tool.Call, policy machine.Policy) (machine.Confined, error) {
	confined := machine.Confined{Policy: &policy}
	if policy.Mode == machine.FullAccess || s.whole.Load() {
		return confined, nil // Start still refuses, should a gap open
	}
	gaps, err := s.Gaps(ctx, policy)
	if err != nil || len(gaps) == 0 {
		s.whole.Store(err == nil)
		return confined, err
	}
	missing := confine.GapError(gaps).Error()
	if err := ask(ctx, s.c, call, machine.FullAccess, "Run although "+missing, "running this command"); err != nil {
		return confined, unavailable(missing + ", and " + err.Error())
	}
	confined.AcceptGaps = true
	return confined, nil
}

func unavailable(why string) error {
	return tool.Errorf("SandboxUnavailableError", machine.CodeSandboxUnavailable, "%s\nThe user can see why with `dsh doctor`, or go without a sandbox by --permission danger-full-access.", why)
}

func (s *confiner) Start(policy machine.Policy, command machine.Command) (*machine.Started, func() []string, error) {
	l := s.lookNow(policy)
	command.Box, command.Guards = l.box, l.guards
	command.Env = slices.DeleteFunc(slices.Clone(command.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return l.env[name] != ""
	})
	for name, value := range l.env {
		command.Env = append(command.Env, name+"="+value)
	}
	root, began := rootOf(policy), time.Now()
	if len(l.layout.writable) > 0 {
		command.Will = l.places.will(root, l.layout, began)
	}
	started, err := s.runner.Start(command)
	if gaps, ok := errors.AsType[confine.GapError](err); ok {
		s.whole.Store(false)
		err = unavailable(gaps.Error())
	}
	if err != nil {
		return nil, nil, err
	}
	return started, s.watch(started, func() []string {
		setAside := l.places.review(root, l.layout, began)
		for _, path := range setAside {
			s.c.Log().Warn(path + " appeared while " + filepath.Base(command.Path) + " or its background process was running in the sandbox, " +
				"and could run code outside it, so it was renamed to end in .blocked. If it is yours, rename it back")
		}
		return setAside
	}), nil
}

// watch returns the review for a process's end, which close does if that comes first.
func (s *confiner) watch(started *machine.Started, review func() []string) func() []string {
	once := sync.OnceValue(review)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[started] = once
	return func() []string {
		othersLeft := started.OthersLeft()
		setAside := once()
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.running, started); othersLeft {
			s.unfinished = append(s.unfinished, unfinished{started, review})
		} else {
			started.RevokeWill()
		}
		return setAside
	}
}

func (s *confiner) Denied(output string) bool {
	signs := []string{"read-only file system", "permission denied", "operation not permitted", "resource busy", "could not write config", "could not lock config"}
	if !s.places().config.Network {
		signs = append(signs, "network is unreachable", "could not resolve host", "failure in name resolution", "eai_again")
	}
	output = strings.ToLower(output)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}
