// Package acpagent delegates to any program that speaks the Agent Client
// Protocol. Each run is a process of its own, which inherits no keys and ends
// with the run. Our sandbox does not bind it.
package acpagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/internal/rpc"
	"github.com/dsh/dsh/kernel"
)

// stderrTail is how much of a failed program's error output is reported.
const stderrTail = 2 << 10

// Config is the config of the row subagent-acp.
type Config struct {
	ProviderName string   `json:"providerName"`
	Command      string   `json:"command"`
	Args         []string `json:"args,omitzero"`
	// Cwd is where the program works; by default, where the parent does.
	Cwd string `json:"cwd,omitzero"`
	// Permission answers the program's requests: reject or allow.
	Permission string            `json:"permission"`
	Env        map[string]string `json:"env,omitzero"`
	// DisposeEOFGraceMs is the time from the end of its input until it is asked to
	// end, and DisposeGraceMs the time from then until it is killed.
	DisposeEOFGraceMs float64 `json:"disposeEofGraceMs"`
	DisposeGraceMs    float64 `json:"disposeGraceMs"`
}

// Validate refuses a config that names no program.
func (c Config) Validate() error {
	switch {
	case c.Command == "" || c.ProviderName == "":
		return errors.New("command and providerName cannot be empty")
	case !slices.Contains([]string{"reject", "allow"}, c.Permission):
		return fmt.Errorf("permission must be reject or allow, got %q", c.Permission)
	case c.DisposeEOFGraceMs <= 0 || c.DisposeGraceMs <= 0:
		return errors.New("disposeEofGraceMs and disposeGraceMs must be above 0")
	}
	return nil
}

// Plugin is the row subagent-acp.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-subagent-acp",
	Needs:    []kernel.Dep{subagent.Service, machine.Subprocess},
	Defaults: Config{ProviderName: "acp", Permission: "reject", DisposeEOFGraceMs: 6000, DisposeGraceMs: 3000},
	Setup: func(c *kernel.Context, config Config) error {
		_, err := subagent.Service.Get(c).RegisterProvider(c, &subagent.Provider{
			Name: config.ProviderName,
			Start: func(ctx context.Context, request subagent.Request) (subagent.Run, error) {
				return start(ctx, c, config, request)
			},
		})
		return err
	},
})

func start(ctx context.Context, c *kernel.Context, config Config, request subagent.Request) (subagent.Run, error) {
	cwd, err := filepath.Abs(cmp.Or(config.Cwd, request.Parent.Session().Header().Cwd))
	if err != nil {
		return subagent.Run{}, err
	}
	process, err := machine.Subprocess.Get(c).Spawn(c, machine.SpawnSpec{
		Argv: append([]string{config.Command}, config.Args...), Cwd: cwd, Env: config.Env, GraceMs: config.DisposeGraceMs,
		Stdio: machine.Stdio{Stdin: machine.Stream{Pipe: true}, Stdout: machine.Stream{Pipe: true}, Stderr: machine.Stream{MaxBytes: stderrTail}},
	})
	if err != nil {
		return subagent.Run{}, fmt.Errorf("the agent %s can't be started: %w", config.Command, err)
	}
	k := &child{config: config, process: process, conn: rpc.New(process.Stdout(), process.Stdin())}
	ctx, stop := context.WithCancel(ctx)
	var result subagent.Result
	done := make(chan struct{})
	go k.conn.Serve(c.Lifetime(), k.methods())
	go func() {
		defer close(done)
		result = k.work(ctx, cwd, request.Prompt)
	}()
	dispose := sync.OnceFunc(func() {
		stop()
		<-done
		k.end()
	})
	return subagent.Run{
		ID: uuid.NewString(),
		Result: func(ctx context.Context) (subagent.Result, error) {
			select {
			case <-done:
				return result, nil
			case <-ctx.Done():
				return subagent.Result{}, ctx.Err()
			}
		},
		Dispose: func(context.Context) error { dispose(); return nil },
	}, nil
}

// end lets the program finish by itself, and then makes it.
func (k *child) end() {
	ctx, stop := context.WithTimeout(context.Background(), time.Duration(k.config.DisposeEOFGraceMs*float64(time.Millisecond)))
	defer stop()
	k.conn.Close(ctx)
	_ = k.process.Stdin().Close() // it may have gone already
	k.process.WaitForExit(ctx)
	k.process.Terminate()
	<-k.process.Ended()
	_ = k.process.Stdout().Close()
}
