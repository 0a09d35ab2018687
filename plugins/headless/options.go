package headless

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/opening"
)

const help = `Usage: dsh run [flags] [task ...]

Runs one task to its end and prints the answer. Standard input is the task, or
is added to it; write - among the words to wait for input that is slow to start.

`

// options is the command line. Patches may read it as ctx.headlessStartup.
type options struct {
	Task string `json:"task"`
	JSON bool   `json:"json"`
	opening.Choice
	usage.Limits

	awaitInput bool
	flags      *pflag.FlagSet
	problem    error
}

func parse(args []string) *options {
	o := &options{flags: pflag.NewFlagSet("dsh run", pflag.ContinueOnError)}
	f := o.flags
	f.SortFlags, f.Usage = false, func() {}
	f.SetOutput(io.Discard)
	o.Declare(f)
	f.BoolVar(&o.JSON, "json", false, "print the log's events, one a line, instead of the answer")
	f.IntVar(&o.MaxSteps, "max-steps", 0, "fail rather than make more than `n` steps")
	f.IntVar(&o.MaxTokens, "max-tokens", 0, "stop once `n` tokens of input and output are used")
	f.Float64Var(&o.MaxCost, "max-cost", 0, "stop once this many US `dollars` are spent")
	o.problem = f.Parse(args)
	o.awaitInput = slices.Contains(f.Args(), "-")
	o.Task = strings.TrimSpace(strings.Join(slices.DeleteFunc(f.Args(), func(word string) bool { return word == "-" }), " "))
	switch {
	case o.problem != nil:
		o.problem = fmt.Errorf("%w; see dsh run --help, and put -- before a task that starts with a dash", o.problem)
	case o.Continue && f.Changed("resume"):
		o.problem = errors.New("use --continue or --resume, not both")
	case f.Changed("resume") && o.Resume == "":
		o.problem = errors.New("--resume needs an id; dsh sessions list shows them")
	case f.Changed("max-steps") && o.MaxSteps < 1:
		o.problem = errors.New("--max-steps must be at least 1")
	case f.Changed("max-tokens") && o.MaxTokens < 1:
		o.problem = errors.New("--max-tokens must be at least 1")
	case f.Changed("max-cost") && (o.MaxCost == 0 || o.Validate() != nil):
		o.problem = errors.New("--max-cost must be an amount above 0, such as 0.50")
	}
	return o
}
