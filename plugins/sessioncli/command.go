// Package sessioncli is `dsh sessions`: it lists, shows, searches, exports, forks
// and removes the sessions of whichever store is mounted. Stored text is printed as text,
// never as escape sequences.
package sessioncli

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
)

//go:embed usage.txt
var usage string

// Command is `dsh sessions`.
var Command = launch.Command{
	Name:    "sessions",
	Summary: "list, show, search, export, fork and remove stored sessions",
	Plugin: kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name: "dsh:sessions",
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			return launch.Run(c, func(ctx context.Context, run *launch.Launch, args []string) error {
				cmd := &command{c: c, cwd: run.Cwd, out: bufio.NewWriterSize(run.Stdout, 64<<10)}
				err := cmd.run(ctx, args)
				return errors.Join(err, cmd.out.Flush())
			})
		},
	}),
}

// command is one run. A failed write to out is reported when it is flushed.
type command struct {
	c     *kernel.Context
	cwd   string
	out   *bufio.Writer
	store session.Store
	flags *pflag.FlagSet
	args  []string
}

func (cmd *command) run(ctx context.Context, args []string) (err error) {
	verbs := map[string]func(context.Context) error{
		"list": cmd.list, "show": cmd.show, "search": cmd.search, "export": cmd.export, "fork": cmd.fork, "rm": cmd.remove,
	}
	name := "list"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		name, args = args[0], args[1:]
	}
	verb, ok := verbs[name]
	if !ok {
		hint := suggest.Hint(name, slices.Sorted(maps.Keys(verbs)))
		return fmt.Errorf("sessions has the commands list, show, search, export, fork and rm, and no %q%s", name, hint)
	}
	if cmd.store, err = session.StoreOf(cmd.c); err != nil {
		return fmt.Errorf("%w; see dsh doctor", err)
	}
	cmd.flags, cmd.args = pflag.NewFlagSet(name, pflag.ContinueOnError), args
	cmd.flags.SetOutput(io.Discard)
	cmd.flags.Usage = func() { fmt.Fprint(cmd.out, usage) }
	return verb(ctx)
}

// named parses the flags and reads the one session that the arguments name.
func (cmd *command) named(ctx context.Context) (*session.History, error) {
	id, err := cmd.id(ctx)
	if err != nil {
		return nil, err
	}
	return cmd.store.Read(ctx, id)
}

func (cmd *command) id(ctx context.Context) (string, error) {
	if err := cmd.flags.Parse(cmd.args); err != nil {
		return "", err
	}
	if cmd.flags.NArg() != 1 {
		return "", fmt.Errorf("sessions %s takes one session's id; see dsh sessions list", cmd.flags.Name())
	}
	return cmd.store.Resolve(ctx, cmd.flags.Arg(0))
}

func (cmd *command) fork(ctx context.Context) error {
	turn := cmd.flags.Int("turn", 0, "")
	source, err := cmd.named(ctx)
	if err != nil {
		return err
	}
	source.Repair()
	var boundary *int
	if cmd.flags.Changed("turn") {
		if boundary, err = endOf(source.Log(), *turn); err != nil {
			return err
		}
	}
	child, err := driver.Fork(source.Log(), source.Header(), boundary, session.NewID())
	if err != nil {
		return err
	}
	if child.Header().SeedLength == 0 {
		return errors.New("the session has nothing to fork")
	}
	writer, err := cmd.store.Create(child.Header())
	if err != nil {
		return err
	}
	s := session.Open(cmd.c, child, writer)
	if err := cmp.Or(s.Commit(session.Synced), s.Close()); err != nil {
		return err
	}
	fmt.Fprintln(cmd.out, s.ID())
	return nil
}

func endOf(log session.Log, turn int) (*int, error) {
	last := 0
	for e := range log.Since(0, string(session.TurnEnd)) {
		end, _ := session.TurnEnd.Of(e)
		if last = end.Turn; last == turn {
			return &e.Seq, nil
		}
	}
	return nil, fmt.Errorf("the session has no turn %d; its last is %d", turn, last)
}

// remove deletes nothing unless every id names a session.
func (cmd *command) remove(ctx context.Context) error {
	if err := cmd.flags.Parse(cmd.args); err != nil {
		return err
	}
	if cmd.flags.NArg() == 0 {
		return errors.New("sessions rm takes the ids of the sessions to delete; see dsh sessions list")
	}
	var ids []string
	for _, given := range cmd.flags.Args() {
		id, err := cmd.store.Resolve(ctx, given)
		if err != nil {
			return err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	var errs []error
	for _, id := range ids {
		if err := cmd.store.Remove(ctx, id); err != nil {
			errs = append(errs, err)
		} else {
			fmt.Fprintln(cmd.out, "Removed", oneLine(id))
		}
	}
	return errors.Join(errs...)
}
