package packages

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/packages"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
)

//go:embed usage.txt
var usage string

// Command is `dsh plugin`. Only inspect starts the rows, so the rest can mend a broken profile.
var Command = launch.Command{
	Name: "plugin", Summary: "add, remove, inspect and create plugins", Standalone: true,
	NeedsRows: func(args []string) bool { return parseCommand(args).verb == "inspect" },
	Plugin: kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "dsh:plugin",
		Needs: []kernel.Dep{launch.LoaderService},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			return launch.Run(c, func(ctx context.Context, run *launch.Launch, args []string) error {
				cmd := parseCommand(args)
				cmd.c, cmd.run = c, run
				err := cmd.execute(ctx)
				_, unprinted := io.WriteString(run.Stdout, cmd.out.String())
				return errors.Join(err, unprinted)
			})
		},
	}),
}

type command struct {
	verb    string
	args    []string
	json    bool
	options packages.Options
	flags   *pflag.FlagSet
	problem error

	c       *kernel.Context
	run     *launch.Launch
	service packages.Packages
	out     strings.Builder
}

func parseCommand(args []string) *command {
	cmd := &command{flags: pflag.NewFlagSet("dsh plugin", pflag.ContinueOnError)}
	f := cmd.flags
	f.SetOutput(io.Discard)
	f.BoolVar(&cmd.options.AllowScripts, "allow-scripts", false, "run install scripts without asking")
	ignore := f.Bool("ignore-scripts", false, "skip install scripts without asking")
	f.BoolVar(&cmd.options.Copy, "copy", false, "install a folder as it is now, not as a link")
	f.BoolVar(&cmd.options.NoTrial, "no-trial", false, "don't start the plugin once to see that it works")
	f.BoolVar(&cmd.json, "json", false, "print JSON")
	f.BoolP("workspace-root", "w", false, "") // pnpm wants it, so plugins' instructions have it
	f.String("reporter", "", "")              // and plugins that install others pass this
	_ = errors.Join(f.MarkHidden("workspace-root"), f.MarkHidden("reporter"))
	if cmd.problem = f.Parse(args); f.NArg() > 0 {
		cmd.verb, cmd.args = f.Arg(0), f.Args()[1:]
	}
	if *ignore {
		cmd.options.AllowScripts = false
	} else {
		cmd.options.Consent = cmd.askAboutScripts
	}
	return cmd
}

// pnpmVerbs are other names for ours, as DeepSeek Harness passes the words on to pnpm.
var pnpmVerbs = [][2]string{{"install", "add"}, {"i", "add"}, {"link", "add"}, {"rm", "remove"}, {"uninstall", "remove"}, {"up", "update"}, {"upgrade", "update"}, {"ls", "list"}}

func (cmd *command) execute(ctx context.Context) error {
	if errors.Is(cmd.problem, pflag.ErrHelp) || cmd.problem == nil && cmd.verb == "" {
		cmd.out.WriteString(usage + launch.FlagHelp(cmd.flags))
		return nil
	}
	if cmd.problem != nil {
		return fmt.Errorf("%w; see dsh plugin --help", cmd.problem)
	}
	if cmd.verb == "install" && len(cmd.args) == 0 {
		cmd.verb = "update"
	}
	if i := slices.IndexFunc(pnpmVerbs, func(pair [2]string) bool { return pair[0] == cmd.verb }); i >= 0 {
		cmd.verb = pnpmVerbs[i][1]
	}
	verbs := map[string]struct {
		run   func(context.Context) error
		needs string
	}{
		"add": {cmd.add, "a folder, a tarball, a git URL or an npm name"}, "update": {cmd.add, ""}, "remove": {cmd.remove, "a package's name"},
		"enable": {cmd.setEnabled, "a bundle's name or a row's id"}, "disable": {cmd.setEnabled, "a bundle's name or a row's id"},
		"check": {cmd.check, "a plugin's folder or file"}, "list": {cmd.list, ""}, "inspect": {cmd.inspect, ""}, "new": {cmd.scaffold, "a name for the folder"}, "types": {cmd.writeTypes, ""},
	}
	switch verb, ok := verbs[cmd.verb]; {
	case !ok:
		return fmt.Errorf("plugin has no command %q%s\ndsh plugin --help lists them", cmd.verb, suggest.Hint(cmd.verb, slices.Sorted(maps.Keys(verbs))))
	case verb.needs != "" && len(cmd.args) == 0:
		return fmt.Errorf("%s needs %s", cmd.verb, verb.needs)
	case cmd.verb == "inspect", cmd.verb == "check":
		return verb.run(ctx)
	default:
		if err := cmd.startService(ctx); err != nil {
			return err
		}
		return verb.run(ctx)
	}
}

func named(name string) func(*kernel.Plugin) bool {
	return func(p *kernel.Plugin) bool { return p.Name == name }
}

// startService mounts the two rows that the command needs, whatever the profile says.
func (cmd *command) startService(ctx context.Context) error {
	compiled := launch.LoaderService.Get(cmd.c).Plugins()
	for _, name := range []string{"@deepseek-ai/dsh-subprocess-local", Plugin.Name} {
		if err := cmd.c.Mount(compiled[slices.IndexFunc(compiled, named(name))], kernel.Options{ID: "plugin"}).Wait(ctx); err != nil {
			return err
		}
	}
	cmd.service, _ = packages.Service.Lookup(cmd.c)
	return nil
}

func (cmd *command) printf(format string, args ...any) {
	cmd.out.WriteString(inert.Text(fmt.Sprintf(format, args...)) + "\n")
}

func (cmd *command) printJSON(value any) error {
	text, err := jsonx.Indented(value)
	cmd.out.WriteString(string(inert.JSON(text)))
	return err
}

func (cmd *command) add(ctx context.Context) error {
	install := cmd.service.Add
	if cmd.verb == "update" {
		install = cmd.service.Update
	}
	installed, err := install(ctx, cmd.args, cmd.options)
	switch {
	case err != nil:
		return err
	case cmd.json:
		return cmd.printJSON(installed)
	}
	cmd.printf("%s", summary(installed, cmd.run.Profile))
	if cmd.verb == "add" && cmd.run.Profile == "headless" {
		cmd.printf("That is the profile of dsh run. For dsh, dsh web or dsh acp, add it with --profile tui, web or acp too.")
	}
	return nil
}

func summary(installed []packages.Package, profile string) string {
	var lines []string
	for _, p := range installed {
		lines = append(lines, fmt.Sprintf("Installed %s into profile %s.", strings.TrimSpace(p.Name+" "+p.Version), profile))
		for _, note := range p.Notes {
			lines = append(lines, "  Note: "+note)
		}
	}
	if lines == nil {
		return "Profile " + profile + " has no packages."
	}
	return strings.Join(lines, "\n")
}

func describeScripts(scripts []packages.Script) string {
	text := "These install scripts would run outside the sandbox:\n"
	for _, script := range scripts {
		text += fmt.Sprintf("  %s (%s): %q\n", script.Package, script.Event, script.Command)
	}
	return text
}

func (cmd *command) askAboutScripts(ctx context.Context, scripts []packages.Script) (bool, error) {
	if !term.IsTerminal(int(cmd.run.Stdin.Fd())) {
		return false, nil
	}
	fmt.Fprint(cmd.run.Stderr, inert.Text(describeScripts(scripts)), "Run them? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.run.Stdin).ReadString('\n') // no answer is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case said := <-answer:
		return said == "y" || said == "yes", nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

func (cmd *command) remove(ctx context.Context) error {
	err := cmd.service.Remove(ctx, cmd.args)
	if err == nil {
		cmd.printf("Removed %s from profile %s.", strings.Join(cmd.args, ", "), cmd.run.Profile)
	}
	return err
}

func (cmd *command) setEnabled(ctx context.Context) error {
	for _, name := range cmd.args {
		if err := cmd.service.SetEnabled(ctx, name, cmd.verb == "enable"); err != nil {
			return err
		}
		cmd.printf("%s is %sd in profile %s.", name, cmd.verb, cmd.run.Profile)
	}
	return nil
}

func (cmd *command) list(ctx context.Context) error {
	installed, err := cmd.service.List(ctx)
	switch {
	case err != nil:
		return err
	case cmd.json:
		return cmd.printJSON(installed)
	case len(installed) == 0:
		cmd.printf("%s", summary(nil, cmd.run.Profile))
	}
	table := tabwriter.NewWriter(&cmd.out, 0, 0, 2, ' ', 0)
	for _, p := range installed {
		state := "disabled"
		switch {
		case p.Problem != "":
			state = "broken: " + p.Problem
		case p.Enabled:
			state = "enabled"
		case !p.Bundle:
			state = "no bundle"
		}
		fmt.Fprintln(table, inert.Text(strings.Join([]string{p.Name, p.Version, state, p.Source}, "\t")))
	}
	return table.Flush()
}
