// Package toolcli is `dsh tool`. It lists and calls tools as an agent in this
// folder would, through every policy, with no model and no key.
package toolcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/jsonfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/opening"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/kernel"
)

const (
	maxInput = 16 << 20
	usage    = `Usage: dsh tool [--profile NAME] [--patch FILE] list
       dsh tool [--profile NAME] [--patch FILE] call NAME [JSON | -]

A call passes the same policies and sandbox as the model's. Nobody is asked, so
one that needs approval is denied. A - reads the arguments from standard input.

`
)

// Command is `dsh tool`.
var Command = launch.Command{
	Name: "tool", Summary: "list the tools, or call one without a model",
	Plugin: kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "dsh:tool",
		Needs: []kernel.Dep{tool.Service, launch.LoaderService},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			return launch.Run(c, (&command{c: c, tools: tool.Service.Get(c)}).main)
		},
	}),
}

type command struct {
	c      *kernel.Context
	tools  tool.Tools
	run    *launch.Launch
	agent  agent.Agent // nil if the rows have no agents
	json   bool
	preset string
}

func (cmd *command) main(ctx context.Context, run *launch.Launch, args []string) error {
	cmd.run = run
	flags := pflag.NewFlagSet("dsh tool", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&cmd.json, "json", false, "print the schemas, or the whole result with its value")
	flags.StringVar(&cmd.preset, "preset", "", "be the agent with this `id`")
	err := flags.Parse(args)
	isCall := flags.Arg(0) == "call" && (flags.NArg() == 2 || flags.NArg() == 3)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		_, err = fmt.Fprint(run.Stdout, usage, launch.FlagHelp(flags))
		return err
	case err != nil:
		return fmt.Errorf("%w; see dsh tool --help", err)
	case !isCall && strings.Join(flags.Args(), " ") != "list" && flags.NArg() > 0:
		return errors.New(`type dsh tool list, or dsh tool call NAME '{"key": "value"}' with the JSON in quotes`)
	}
	for _, row := range launch.LoaderService.Get(cmd.c).Rows() {
		if row.Fiber != nil && row.Fiber.State() != kernel.Active {
			run.Report(fmt.Sprintf("row %s %s", row.ID, row.Fiber.Inspect().Fault()))
		}
	}
	if agents, ok := agent.Service.Lookup(cmd.c); ok {
		handle, err := agents.Create(ctx, cmd.c, agent.CreateOptions{
			CreateOptions: session.CreateOptions{Meta: session.Header{Cwd: run.Cwd}, Transient: true}, Start: agent.Start{Setup: cmd.choosePreset},
		})
		if err != nil {
			return err
		}
		cmd.agent = handle.Agent // it ends with the command
	}
	if isCall {
		return cmd.call(ctx, flags.Arg(1), cmp.Or(flags.Arg(2), "{}"))
	}
	return cmd.list()
}

func (cmd *command) choosePreset(ctx context.Context, own *kernel.Context) error {
	return opening.SelectPreset(ctx, cmd.c, agent.Of(own), cmd.preset)
}

func (cmd *command) list() error {
	schemas := cmd.tools.Schemas(cmd.agent)
	if cmd.json {
		return cmd.printJSON(schemas)
	}
	table := tabwriter.NewWriter(cmd.run.Stdout, 0, 0, 2, ' ', 0)
	for _, schema := range schemas {
		sentence, _, _ := strings.Cut(strings.Join(strings.Fields(schema.Description), " "), ". ")
		sentence, _ = textfile.Clip(sentence, 100)
		fmt.Fprintf(table, "%s\t%s\n", schema.Name, inert.Text(sentence))
	}
	return table.Flush()
}

func (cmd *command) call(ctx context.Context, name, text string) (err error) {
	data := []byte(text)
	if text == "-" {
		data, err = bounded.All(cmd.run.Stdin, maxInput)
		err = bounded.Blame("standard input", err)
	}
	call := &tool.Call{Name: name, Agent: cmd.agent}
	if err := cmp.Or(err, jsonfile.Decode("arguments", data, &call.Arguments)); err != nil {
		return err
	}
	result := cmd.tools.Execute(ctx, cmd.c, call)
	text = llm.TextOf(result.Content)
	if cmd.json {
		err = cmd.printJSON(result)
	} else if !result.IsError {
		_, err = fmt.Fprintln(cmd.run.Stdout, inert.Output(strings.TrimSuffix(text, "\n")))
	}
	if result.IsError {
		return errors.New(text)
	}
	return err
}

func (cmd *command) printJSON(value any) error {
	text, err := jsonx.Indented(value)
	if err == nil {
		_, err = cmd.run.Stdout.Write(inert.JSON(text))
	}
	return err
}
