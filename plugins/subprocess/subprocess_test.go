//go:build unix

package subprocess

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

func open(t *testing.T) (machine.Processes, *kernel.Context) {
	t.Parallel()
	k := kernel.New(slog.Default())
	t.Cleanup(func() { _ = k.Close(context.Background()) })
	if err := k.Root().Mount(Plugin, kernel.Options{}).Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	processes, _ := machine.Subprocess.Lookup(k.Root())
	return processes, k.Root()
}

func TestPipesTalkUntilTheOwnerUnloads(t *testing.T) {
	processes, root := open(t)
	spec, err := jsonx.Convert[machine.SpawnSpec](map[string]any{"argv": []string{"cat"}, "stdio": map[string]string{"stdin": "pipe", "stdout": "pipe", "stderr": "ignore"}})
	if err != nil {
		t.Fatal(err)
	}
	owner := root.Fork("owner", nil)
	p, err := processes.Spawn(owner, spec)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(p.Stdin(), "ping")
	if line, _ := bufio.NewReader(p.Stdout()).ReadString('\n'); line != "ping\n" {
		t.Errorf("got %q", line)
	}
	owner.Fiber().Dispose()
	if exit, _ := p.Done(t.Context()); exit.Signal == nil || *exit.Signal != "SIGTERM" {
		t.Errorf("got %+v", exit)
	}
}

func TestOutputIsWholeThoughAChildKeepsThePipe(t *testing.T) {
	processes, root := open(t)
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			input := strings.Repeat(fmt.Sprintln(i), 100_000)
			p, err := processes.Spawn(root, machine.SpawnSpec{
				Argv:  []string{"sh", "-c", "sleep 600 & cat; exit 3"},
				Stdio: machine.Stdio{Stdin: machine.Stream{Data: input}, Stdout: machine.Stream{MaxBytes: len(input)}},
			})
			if err != nil {
				t.Fatal(err)
			}
			exit, _ := p.Done(t.Context())
			if text := p.Collected().Stdout.ReadFrom(0).Text; text != input || *exit.ExitCode != 3 {
				t.Errorf("got %d bytes and code %d", len(text), *exit.ExitCode)
			}
		})
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	processes, root := open(t)
	for want, spec := range map[string]machine.SpawnSpec{
		"no-such-program": {Argv: []string{"no-such-program"}},
		"no such folder":  {Argv: []string{"true"}, Cwd: "/no/such"},
		"NUL":             {Argv: []string{"echo", "\x00"}},
		"row sandbox":     {Argv: []string{"true"}, Confined: machine.Confined{Policy: &machine.Policy{Mode: machine.ReadOnly}}},
	} {
		if _, err := processes.Spawn(root, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
