// Package doctor is `dsh doctor`: it says what works on this machine, and for
// what does not, why. It contacts no server and prints no secret.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/internal/envfile"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/keyuse"
	"github.com/dsh/dsh/kernel"
)

// Command is `dsh doctor`.
var Command = launch.Command{
	Name:    "doctor",
	Summary: "check the home, the plugins, the shell and the sandbox",
	Plugin: kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name: "dsh:doctor",
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			return launch.Run(c, func(ctx context.Context, run *launch.Launch, args []string) error {
				return examine(ctx, c, run, args)
			})
		},
	}),
}

const usage = "Usage: dsh doctor\n\nChecks the home, the plugins, the shell and the sandbox. Exits 1 if a check fails.\n"

// The verdicts. Only a failure changes the exit code.
const (
	ok   = "ok"
	note = "note"
	fail = "FAIL"
)

type exam struct {
	c        *kernel.Context
	out      io.Writer
	failures int
}

func examine(ctx context.Context, c *kernel.Context, run *launch.Launch, args []string) error {
	flags := pflag.NewFlagSet("doctor", pflag.ContinueOnError)
	flags.Usage = func() { fmt.Fprint(run.Stdout, usage) }
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("doctor takes no arguments, got %q", flags.Arg(0))
	}
	fmt.Fprintf(run.Stdout, "dsh %s on %s/%s\n", run.Version, runtime.GOOS, runtime.GOARCH)
	e := &exam{c: c, out: run.Stdout}
	e.home(run.Home)
	e.plugins()
	e.key(ctx)
	if names := envfile.Ignored(); len(names) > 0 {
		e.report(note, ".env", "a project may not set %s for dsh or its plugins", strings.Join(names, ", "))
	}
	e.programs(ctx)
	e.sandbox(ctx)
	if e.failures > 0 {
		return fmt.Errorf("%d of the checks failed", e.failures)
	}
	return nil
}

func (e *exam) report(verdict, subject, format string, args ...any) {
	if verdict == fail {
		e.failures++
	}
	fmt.Fprintf(e.out, "%-4s  %-8s %s\n", verdict, subject, inert.Text(fmt.Sprintf(format, args...)))
}

func (e *exam) home(dir string) {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(dir, ".doctor"); err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
	}
	if err != nil {
		e.report(fail, "home", "%s is not writable: %v", dir, err)
		return
	}
	e.report(ok, "home", "%s", dir)
}

func (e *exam) plugins() {
	loader, found := launch.LoaderService.Lookup(e.c)
	if !found {
		return
	}
	running := 0
	for _, row := range loader.Rows() {
		switch {
		case row.Fiber == nil:
		case row.Fiber.State() == kernel.Active:
			running++
		default:
			e.report(fail, "plugins", "row %s (%s) %s", row.ID, row.Place, row.Fiber.Inspect().Fault())
		}
	}
	e.report(ok, "plugins", "%d rows are running", running)
}

func (e *exam) key(ctx context.Context) {
	const name = keyuse.DeepSeekKey
	credentials, found := settings.CredentialService.Lookup(e.c)
	if !found {
		return
	}
	switch key, err := credentials.Resolve(ctx, name); {
	case err != nil:
		e.report(fail, "key", "%v", err)
	case key == nil:
		e.report(note, "key", "%s is not set; only the default provider needs it", name)
	default:
		e.report(ok, "key", "%s is set (%s)", name, key.Source)
	}
}

func (e *exam) programs(ctx context.Context) {
	processes, found := machine.Subprocess.Lookup(e.c)
	if !found {
		return
	}
	for _, program := range [][2]string{{"git", "projects kept in git need it"}, {"node", "only TypeScript plugins need it"}} {
		if path, err := processes.ResolveExecutable(ctx, program[0], nil); err != nil {
			e.report(note, program[0], "not on PATH; %s", program[1])
		} else {
			e.report(ok, program[0], "%s", path)
		}
	}
}

func (e *exam) sandbox(ctx context.Context) {
	policies, hasPolicy := machine.Sandbox.Lookup(e.c)
	confiner, hasConfiner := machine.Confinement.Lookup(e.c)
	if !hasPolicy || !hasConfiner {
		e.report(note, "sandbox", "the row sandbox or sandbox-policy is not running")
		e.shell(ctx, nil)
		return
	}
	policy := policies.Standing(nil)
	if presets, found := machine.Permissions.Lookup(e.c); found {
		if preset, err := presets.Resolve(presets.DefaultPreset()); err == nil {
			policy.Mode = preset.Sandbox
		}
	}
	if policy.Mode == machine.FullAccess {
		e.report(note, "sandbox", "new sessions have %s, and none of the protections below", policy.Mode)
		policy.Mode = machine.WorkspaceWrite
	} else {
		e.report(ok, "sandbox", "new sessions have %s; mechanism: %s", policy.Mode, confine.Mechanism())
	}
	gaps, err := confiner.Gaps(ctx, policy)
	if err != nil {
		e.report(fail, "sandbox", "%v", err)
		return
	}
	for _, protection := range []string{confine.Writes, confine.Secrets, confine.Git} {
		if !slices.ContainsFunc(gaps, func(gap machine.Gap) bool { return gap.Protection == protection }) {
			e.report(ok, "sandbox", "%s", protection)
		}
	}
	for _, gap := range gaps {
		e.report(fail, "sandbox", "can't ensure that %s, so commands ask first: %s", gap.Protection, gap.Reason)
	}
	e.shell(ctx, &policy)
}

// shell runs a command the way that the model's are run.
func (e *exam) shell(ctx context.Context, policy *machine.Policy) {
	shell, found := machine.Shell.Lookup(e.c)
	if !found {
		e.report(note, "shell", "no row provides one")
		return
	}
	result, err := shell.Run(ctx, machine.ShellRequest{Command: "echo ready", Confined: machine.Confined{Policy: policy, AcceptGaps: true}})
	switch {
	case err != nil:
		e.report(fail, "shell", "%v", err)
	case !strings.Contains(result.Stdout.Text, "ready"):
		e.report(fail, "shell", "`echo ready` failed: %q", result.Stderr.Text)
	case result.Sandbox == nil:
		e.report(note, "shell", "runs commands, and confines none")
	default:
		e.report(ok, "shell", "runs commands")
	}
}
