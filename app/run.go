package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/envfile"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/loader"
)

const (
	shutdownLimit = 5 * time.Second
	// A plugin that hung while starting is unlikely to stop, and has been waited for long enough.
	shutdownAfterHang = 500 * time.Millisecond
)

// ending is a request to end the process. The first one counts.
type ending struct {
	code  int
	err   error
	grace time.Duration
}

type arguments []string

func (a arguments) Get() []string { return slices.Clone(a) }

// run starts the tree and returns the exit code once it has unloaded.
func (l *launcher) run(s *source) int {
	for _, warning := range envfile.Load(l.Cwd, l.Home) {
		report(l.Stderr, warning)
	}
	log := newLogger(l.Stderr, os.Getenv("DSH_LOG"))
	k := kernel.New(log)
	endings := make(chan ending, 1)
	end := func(e ending) {
		select {
		case endings <- e:
		default:
		}
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}

	ctx, stop := context.WithCancel(context.Background())
	created := make(chan struct{})
	go func() {
		defer close(created)
		s.createProfile()
	}()
	go func() {
		began := time.Now()
		exit := func(code int) { end(ending{code: code, grace: shutdownLimit}) }
		err := k.Root().Call(func() error { return s.start(ctx, k.Root(), log, exit, endings) })
		if err != nil && time.Since(began) >= loader.StartLimit {
			end(ending{1, err, shutdownAfterHang})
		} else if err != nil {
			end(ending{1, err, shutdownLimit})
		}
	}()

	var e ending
	select {
	case e = <-endings:
	case received := <-signals:
		e = ending{code: s.codeFor(received), grace: shutdownLimit}
	}
	if stop(); e.err != nil {
		report(l.Stderr, e.err.Error())
	}
	l.shutDown(k, e.grace, signals)
	<-created
	return e.code
}

// start mounts the rows and the subcommand, and announces that they are ready.
func (s *source) start(ctx context.Context, root *kernel.Context, log *slog.Logger, exit func(int), endings chan ending) error {
	tree, err := loader.New(root, loader.Options{
		Compose: s.compose, Plugins: s.plugins, Skip: s.skips, Tolerant: s.command != nil,
		Home: s.Home, ProfileDir: s.ProfileDir, BaseDir: s.dir, Args: s.args, Log: log,
	})
	err = errors.Join(err,
		launch.Service.Provide(root, &s.Launch),
		launch.CmdlineArgs.Provide(root, arguments(s.args)),
		launch.AppExit.Provide(root, exit))
	if err == nil && (s.command == nil || !s.command.Standalone) {
		err = tree.Start(ctx)
	}
	if err == nil && s.command != nil {
		err = startCommand(ctx, root, s.command, tree)
	}
	if err != nil || ctx.Err() != nil || len(endings) > 0 {
		return err
	}
	tree.Watch()
	launch.Ready.Emit(root, kernel.Args{})
	return nil
}

func startCommand(ctx context.Context, root *kernel.Context, command *launch.Command, tree launch.Loader) error {
	fiber := root.Mount(command.Plugin, kernel.Options{ID: command.Name})
	if err := fiber.Wait(ctx); err != nil || fiber.State() == kernel.Active {
		return err
	}
	faults := []error{fmt.Errorf("%s %s", command.Name, fiber.Inspect().Fault())}
	for _, row := range tree.Rows() {
		if row.Fiber != nil && row.Fiber.State() == kernel.Failed {
			faults = append(faults, fmt.Errorf("row %s %s", row.ID, row.Fiber.Inspect().Fault()))
		}
	}
	return errors.Join(faults...)
}

// codeFor follows the shell's convention, except that SIGTERM is how a server
// is meant to end. A task or a command that it cuts short has not succeeded.
func (s *source) codeFor(received os.Signal) int {
	if received == syscall.SIGTERM && s.command == nil && !s.runsTask.Load() {
		return 0
	}
	number, _ := received.(syscall.Signal)
	return 128 + int(number)
}

// shutDown unloads the tree, unless that takes too long or another signal arrives.
func (l *launcher) shutDown(k *kernel.Kernel, grace time.Duration, signals <-chan os.Signal) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	closed := make(chan error, 1)
	go func() { closed <- k.Close(ctx) }()
	select {
	case <-signals:
	case err := <-closed:
		if err != nil && grace == shutdownLimit {
			names := laggards(k.Root().Fiber().Inspect())
			report(l.Stderr, fmt.Sprintf("gave up after %v on plugins that had not stopped: %s", grace, strings.Join(names, ", ")))
		}
	}
}

// laggards names the innermost fibers that are still on their way.
func laggards(info kernel.Info) (names []string) {
	for _, child := range info.Children {
		names = append(names, laggards(child)...)
	}
	if len(names) == 0 && (info.State == kernel.Loading || info.State == kernel.Unloading) {
		return []string{info.ID}
	}
	return names
}
