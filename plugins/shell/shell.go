// Package shell runs command lines and gives the model its bash tool (pwsh on
// Windows). Each command gets a new shell, a deadline and bounded output.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"sync"
	"time"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/kernel"
)

// Config is an executor row's config, and the settings section "shell".
type Config struct {
	Cwd            string  `json:"cwd,omitzero"`
	TimeoutMs      float64 `json:"timeoutMs"`
	MaxTimeoutMs   float64 `json:"maxTimeoutMs"`
	MaxOutputBytes int     `json:"maxOutputBytes"`
	MaxSpillBytes  int64   `json:"maxSpillBytes"`
	GraceMs        float64 `json:"graceMs"`
	PwshPath       string  `json:"pwshPath,omitzero"`
}

// Validate refuses limits that are not positive.
func (c Config) Validate() error {
	if min(c.TimeoutMs, c.MaxTimeoutMs, c.GraceMs, float64(c.MaxOutputBytes), float64(c.MaxSpillBytes)) <= 0 {
		return errors.New("timeoutMs, maxTimeoutMs, maxOutputBytes, maxSpillBytes and graceMs must be positive")
	}
	return nil
}

// A dialect is one kind of shell.
type dialect struct {
	name     string
	native   bool // on this system; the other's rows do nothing
	programs []string
	options  []string
}

var (
	bash = dialect{"bash", runtime.GOOS != "windows", []string{"bash"}, []string{"-c", "--"}}
	pwsh = dialect{"pwsh", runtime.GOOS == "windows", []string{"pwsh", "powershell"}, []string{"-NoLogo", "-NoProfile", "-NonInteractive", "-Command"}}
)

// The providers of the service shell. The local ones confine nothing.
var (
	BashSandbox = executorRow(bash, "sandbox", machine.Sandbox)
	PwshSandbox = executorRow(pwsh, "sandbox", machine.Sandbox)
	BashLocal   = executorRow(bash, "local")
	PwshLocal   = executorRow(pwsh, "local")
)

func executorRow(d dialect, kind string, needs ...kernel.Dep) *kernel.Plugin {
	return kernel.Define(kernel.Spec[Config]{
		Name:     "@deepseek-ai/dsh-" + d.name + "-" + kind,
		Needs:    append(needs, machine.Subprocess),
		Defaults: Config{TimeoutMs: 60_000, MaxTimeoutMs: 600_000, MaxOutputBytes: 64_000, MaxSpillBytes: 64 << 20, GraceMs: 3000},
		Setup: func(c *kernel.Context, row Config) error {
			if !d.native && kind == "sandbox" {
				return nil
			}
			config, err := settings.Bind(c, "shell", row)
			if err != nil {
				return err
			}
			e := &executor{c: c, dialect: d, config: config, processes: machine.Subprocess.Get(c)}
			e.sandbox, _ = machine.Sandbox.Declared(c)
			e.program = sync.OnceValues(e.findProgram)
			return machine.Shell.Provide(c, e)
		},
	})
}

const (
	// progressEvery paces live output, so that a flood costs listeners little.
	progressEvery = 100 * time.Millisecond
	// maxCommand is the longest argument that Linux passes to a program.
	maxCommand = 128<<10 - 1
)

type executor struct {
	c         *kernel.Context
	dialect   dialect
	config    func() *Config
	processes machine.Processes
	sandbox   machine.SandboxPolicy // nil for a local shell
	program   func() (string, error)
}

func (e *executor) findProgram() (path string, err error) {
	for _, name := range e.dialect.programs {
		if path, err = e.processes.ResolveExecutable(e.c.Lifetime(), name, nil); err == nil {
			break
		}
	}
	return path, err
}

func (e *executor) SandboxMode() machine.Mode {
	if e.sandbox == nil {
		return ""
	}
	return e.sandbox.Standing(nil).Mode
}

func (e *executor) Resolve(r machine.ShellRequest) (machine.ShellRequest, error) {
	switch {
	case r.TimeoutMs < 0 || r.StdoutMaxBytes < 0:
		return r, errors.New("timeoutMs and stdoutMaxBytes must be positive")
	case len(r.Command) > maxCommand:
		return r, fmt.Errorf("the command has %d bytes and the limit is %d: put it in a file and run that", len(r.Command), maxCommand)
	}
	config := e.config()
	r.Workdir = cmp.Or(r.Workdir, config.Cwd)
	r.TimeoutMs = min(cmp.Or(r.TimeoutMs, config.TimeoutMs), config.MaxTimeoutMs)
	r.StdoutMaxBytes = cmp.Or(r.StdoutMaxBytes, config.MaxOutputBytes)
	if e.sandbox == nil {
		r.Confined = machine.Confined{}
	} else if r.Policy == nil {
		r.Policy = new(e.sandbox.Standing(nil))
	}
	return r, nil
}

func (e *executor) Start(c *kernel.Context, request machine.ShellRequest) (machine.ShellProcess, error) {
	started, err := e.start(c, request)
	if err != nil {
		return nil, err
	}
	return started, nil
}

func (e *executor) start(c *kernel.Context, request machine.ShellRequest) (*command, error) {
	request, err := e.Resolve(request)
	if err != nil {
		return nil, err
	}
	config := e.config()
	program := config.PwshPath
	if program == "" || e.dialect.name != "pwsh" {
		if program, err = e.program(); err != nil {
			return nil, err
		}
	}
	env := map[string]string{"NO_COLOR": "1", "TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true"}
	maps.Copy(env, request.Env)
	maps.Copy(env, request.DshEnv)
	spill := &machine.SpillLimit{MaxBytes: config.MaxSpillBytes}
	process, err := e.processes.Spawn(c, machine.SpawnSpec{
		Argv: append(append([]string{program}, e.dialect.options...), request.Command),
		Cwd:  request.Workdir, Env: env, GraceMs: config.GraceMs, Confined: request.Confined,
		Stdio: machine.Stdio{
			Stdin:  machine.Stream{Data: request.Stdin},
			Stdout: machine.Stream{MaxBytes: request.StdoutMaxBytes, Spill: spill},
			Stderr: machine.Stream{MaxBytes: config.MaxOutputBytes, Spill: spill},
		},
	})
	return &command{c: e.c, request: request, process: process}, err
}

func (e *executor) Run(ctx context.Context, request machine.ShellRequest) (machine.ShellResult, error) {
	if err := context.Cause(ctx); err != nil {
		return machine.ShellResult{}, err
	}
	cmd, err := e.start(e.c, request)
	if err != nil {
		return machine.ShellResult{}, err
	}
	timeout := time.NewTimer(time.Duration(cmd.request.TimeoutMs * float64(time.Millisecond)))
	defer timeout.Stop()
	if request.NoTimeout {
		timeout.Stop()
	}
	var progress <-chan time.Time
	if request.OnOutput != nil {
		progress = time.Tick(progressEvery)
	}
	var timedOut, aborted bool
	for cancelled := ctx.Done(); ; {
		select {
		case <-progress:
			cmd.report()
		case <-timeout.C:
			timedOut = cmd.Kill()
		case <-cancelled:
			cancelled, aborted = nil, cmd.Kill()
		case <-cmd.process.Ended():
			cmd.report()
			result, err := cmd.Done(context.Background())
			result.TimedOut, result.Aborted = timedOut, aborted
			return result, err
		}
	}
}
