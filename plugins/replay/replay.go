// Package replay plays a stored session's model replies against today's
// plugins, and shows where the tools' results differ.
//
// It asks no model and needs no key. Tools work in a copy of the workspace,
// within the sandbox and with every approval refused, whatever the log says,
// and the sandbox keeps the real workspace read-only.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/kernel"
)

const help = `Usage: dsh replay [flags] ID|FILE [FOLDER]

Plays a session's model replies against today's plugins, in a copy of its
workspace or of FOLDER, and fails if a tool's result differs. It needs no key.

`

// Command is dsh replay.
var Command = launch.Command{
	Name:    "replay",
	Summary: "run a session again with today's plugins, and compare",
	Plugin: kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "dsh:replay",
		Needs: []kernel.Dep{agent.Service, llm.Service, machine.Sandbox},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			return launch.Run(c, func(ctx context.Context, run *launch.Launch, args []string) error {
				return replay(ctx, c, run, args)
			})
		},
	}),
}

func replay(ctx context.Context, c *kernel.Context, run *launch.Launch, args []string) error {
	flags := pflag.NewFlagSet("dsh replay", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	keep := flags.Bool("keep", false, "keep the copy, and say where it is")
	if err := flags.Parse(args); errors.Is(err, pflag.ErrHelp) {
		_, err = fmt.Fprint(run.Stdout, help, launch.FlagHelp(flags))
		return err
	} else if err != nil || flags.NArg() < 1 || flags.NArg() > 2 {
		return fmt.Errorf("%w; see dsh replay --help", cmp.Or(err, errors.New("give a session's id or a log file, and at most one folder")))
	}
	recorded, err := load(ctx, c, flags.Arg(0))
	if err != nil {
		return err
	}
	work, err := newScratch(ctx, cmp.Or(flags.Arg(1), recorded.Header().Cwd), recorded.Header().Cwd)
	if err != nil {
		return err
	}
	if *keep {
		run.Report("the copy is " + work.copy)
	} else {
		defer func() { _ = os.RemoveAll(work.top) }() // it is in the temporary folder
	}
	if history, ok := undo.Service.Lookup(c); ok && recorded.stored && flags.NArg() == 1 {
		notes, err := history.Before(ctx, recorded.History, work.copy)
		if err != nil {
			notes = append(notes, "the files could not be put back as they were: "+err.Error())
		}
		for _, note := range notes {
			run.Report(note)
		}
	}
	p := &player{c: c, work: work, tapes: map[string]*tape{}}
	calls, err := p.play(ctx, recorded)
	if err != nil {
		return err
	}
	return report(run.Stdout, work, calls)
}
