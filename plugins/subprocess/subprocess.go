// Package subprocess starts programs for other plugins. No child outlives dsh
// or inherits its keys, collected output takes bounded memory, and a child
// that is left behind holds nobody's wait open.
package subprocess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/internal/envfile"
	"github.com/dsh/dsh/kernel"
)

// Plugin provides the service subprocess.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "@deepseek-ai/dsh-subprocess-local",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		s := &service{c: c}
		c.Defer("child processes", s.runner.Close)
		return machine.Subprocess.Provide(c, s)
	},
})

type service struct {
	c      *kernel.Context
	runner confine.Runner
}

func (s *service) ResolveExecutable(_ context.Context, command string, env map[string]string) (string, error) {
	return find(command, "", env)
}

// find passes over relative entries of PATH, which would let a project supply the program.
func find(command, cwd string, env map[string]string) (string, error) {
	if filepath.Base(command) != command {
		if !filepath.IsAbs(command) {
			command = filepath.Join(cwd, command)
		}
		path, err := exec.LookPath(command)
		if err != nil {
			return "", fmt.Errorf("cannot run %s: %w", command, errors.Unwrap(err))
		}
		return filepath.Abs(path)
	}
	for _, dir := range filepath.SplitList(cmp.Or(env["PATH"], envfile.CommandPath(), "/usr/local/bin:/usr/bin:/bin")) {
		if filepath.IsAbs(dir) {
			if path, err := exec.LookPath(filepath.Join(dir, command)); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("cannot run %q: %w", command, exec.ErrNotFound)
}

func (s *service) Spawn(c *kernel.Context, spec machine.SpawnSpec) (machine.Process, error) {
	command, err := s.command(spec)
	if err != nil {
		return nil, err
	}
	p := newProcess(spec)
	defer p.closeChildEnds()
	var review func() []string
	if command.Files, err = p.open(s.c, spec); err == nil {
		p.started, review, err = s.start(command, spec.Policy)
	}
	if err != nil {
		p.closeOurEnds()
		return nil, err
	}
	release := c.Defer("process "+filepath.Base(command.Path), p.abandon)
	go p.wait(review, release)
	return p, nil
}

func (s *service) command(spec machine.SpawnSpec) (c machine.Command, err error) {
	if len(spec.Argv) == 0 {
		return c, errors.New("argv is empty")
	}
	if slices.ContainsFunc(spec.Argv, func(arg string) bool { return strings.ContainsRune(arg, 0) }) {
		return c, errors.New("a command cannot hold a NUL character")
	}
	c = machine.Command{Argv: spec.Argv, Terminal: spec.Terminal != nil, AcceptGaps: spec.AcceptGaps}
	if c.Dir, err = filepath.Abs(spec.Cwd); err != nil {
		return c, err
	}
	if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
		return c, fmt.Errorf("cannot run in %s: there is no such folder", c.Dir)
	}
	c.Env = environment(s.keyNames(), c.Dir, spec.Env)
	c.Path, err = find(spec.Argv[0], c.Dir, spec.Env)
	return c, err
}

func (s *service) start(command machine.Command, policy *machine.Policy) (*machine.Started, func() []string, error) {
	if policy == nil || policy.Mode == machine.FullAccess {
		started, err := s.runner.Start(command)
		return started, func() []string { return nil }, err
	}
	confiner, ok := machine.Confinement.Lookup(s.c)
	if !ok {
		return nil, nil, tool.Errorf("SandboxUnavailableError", machine.CodeSandboxUnavailable, "cannot run under %s mode: the row sandbox is not running", policy.Mode)
	}
	return confiner.Start(*policy, command)
}
