package shell

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

//go:embed tool.md
var description string

// ToolConfig is a tool row's config.
type ToolConfig struct {
	EnableRunInBackground bool `json:"enableRunInBackground"`
}

// The rows that give the model a shell.
var (
	BashTool = toolRow(bash)
	PwshTool = toolRow(pwsh)
)

type arguments struct {
	Command     string  `json:"command"`
	Description string  `json:"description,omitzero" jsonschema:"What it does, in a few words, for the user."`
	TimeoutMs   float64 `json:"timeoutMs,omitzero" jsonschema:"Default 60000, at most 600000."`
	Workdir     string  `json:"workdir,omitzero" jsonschema:"Default: the working folder."`
	machine.Escalation
}

type value struct {
	Kind string `json:"kind"`
	machine.ShellResult
}

func toolRow(d dialect) *kernel.Plugin {
	return kernel.Define(kernel.Spec[ToolConfig]{
		Name:     "@deepseek-ai/dsh-tool-" + d.name,
		Needs:    []kernel.Dep{tool.Service, machine.Shell},
		Defaults: ToolConfig{EnableRunInBackground: true},
		Setup: func(c *kernel.Context, config ToolConfig) error {
			shell := machine.Shell.Get(c)
			if ours, ok := kernel.Undecorated(shell).(*executor); ok && ours.dialect.name != d.name || !ok && !d.native {
				return nil
			}
			effects := tool.SandboxedEffects
			if shell.SandboxMode() == "" {
				effects = tool.AnyEffects
			}
			_, err := tool.Service.Get(c).Register(c, tool.Define(tool.Spec[arguments, value]{
				Name:        d.name,
				Description: strings.ReplaceAll(strings.TrimSpace(description), "{{shell}}", d.name),
				Effects:     effects,
				Background:  config.EnableRunInBackground,
				Detaches:    true,
				Run: func(ctx context.Context, call *tool.Call, args arguments) (value, error) {
					return run(ctx, c, call, args)
				},
				Text:       func(_ arguments, v value) string { return render(v.ShellResult) },
				Closing:    func(_ arguments, v value) string { return closing(v.ShellResult) },
				Meta:       func(_ arguments, v value) any { return v.Exit },
				CallCard:   callCard,
				ResultCard: resultCard,
			}))
			return err
		},
	})
}

func run(ctx context.Context, c *kernel.Context, call *tool.Call, args arguments) (value, error) {
	request, err := requestFor(ctx, c, call, args)
	if err == nil {
		err = call.Detach()
	}
	if err != nil {
		return value{}, err
	}
	request.NoTimeout = call.InBackground()
	request.OnOutput = func(text string) { tool.Progress.Emit(c, tool.Partial{Call: call, Text: text}) }
	result, err := machine.Shell.Get(c).Run(ctx, request)
	if result.Aborted {
		err = tool.Errorf("AbortError", tool.CodeAborted, "the command was cancelled; its output so far:\n%s", render(result))
	}
	return value{"foreground", result}, err
}

// requestFor turns a call into a request, asking the user where that is needed.
func requestFor(ctx context.Context, c *kernel.Context, call *tool.Call, args arguments) (r machine.ShellRequest, err error) {
	if strings.TrimSpace(args.Command) == "" {
		return r, tool.InvalidArgs("command is empty")
	}
	r = machine.ShellRequest{Command: args.Command, TimeoutMs: args.TimeoutMs, Workdir: args.Workdir}
	if !filepath.IsAbs(r.Workdir) {
		r.Workdir = filepath.Join(call.Cwd(), r.Workdir)
	}
	shell := machine.Shell.Get(c)
	if r, err = shell.Resolve(r); err != nil {
		return r, tool.InvalidArgs("%v", err)
	}
	if variables, ok := machine.ShellEnv.Lookup(c); ok {
		if r.DshEnv, err = variables.Collect(call); err != nil {
			return r, err
		}
	}
	sandbox, ok := machine.Sandbox.Lookup(c)
	if !ok || shell.SandboxMode() == "" {
		return r, nil
	}
	policy, err := sandbox.ForCall(ctx, call, args.Escalation)
	r.Policy = &policy
	if confiner, ok := machine.Confinement.Lookup(c); ok && err == nil {
		r.Confined, err = confiner.Admit(ctx, call, policy)
	}
	return r, err
}

// render gives the model's text: the output, then a line for each thing that went wrong.
func render(r machine.ShellResult) string {
	var text strings.Builder
	add := func(format string, args ...any) {
		if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
		fmt.Fprintf(&text, format, args...)
	}
	if r.Stdout.Text != "" {
		add("%s", streamText(r.Stdout))
	}
	if r.Stderr.Text != "" {
		add("[stderr]\n%s", streamText(r.Stderr))
	}
	if text.Len() == 0 {
		add("(no output)")
	}
	for _, path := range r.SetAside {
		add("[sandbox: %s could have code run outside the sandbox, and was set aside with the ending .blocked]", path)
	}
	if r.Sandbox != nil && r.Sandbox.Denied {
		add("%s", r.Sandbox.Mode.Denial())
	}
	if r.TimedOut {
		add("[timed out after %.0fms]", r.TimeoutMs)
	}
	if r.Signal != nil {
		add("[killed by signal: %s]", *r.Signal)
	} else if r.ExitCode != nil && *r.ExitCode != 0 {
		add("[exit code: %d]", *r.ExitCode)
	}
	return text.String()
}

// closing is render for a model that has read the output as it came.
func closing(r machine.ShellResult) string {
	var text string
	for _, stream := range []machine.Output{r.Stdout, r.Stderr} {
		if stream.SpillPath != "" {
			text += "[output is saved in " + stream.SpillPath + "]\n"
		}
	}
	r.Stdout, r.Stderr = machine.Output{}, machine.Output{}
	_, notes, _ := strings.Cut(render(r), "\n") // the first line says that there is no output
	return text + notes
}

func streamText(o machine.Output) string {
	switch {
	case !o.Truncated:
		return o.Text
	case o.SpillPath == "":
		return "[output truncated to its end]\n" + o.Text
	case o.SpillCut:
		return "[output truncated to its end; its start is in " + o.SpillPath + "]\n" + o.Text
	}
	return "[output truncated to its end; all of it is in " + o.SpillPath + "]\n" + o.Text
}

func callCard(args arguments) *tool.Card {
	return &tool.Card{Card: tool.TerminalCard, Title: args.Command, Description: args.Description, Cwd: args.Workdir}
}

func resultCard(_ arguments, shown tool.Shown) *tool.Card {
	if shown.IsError {
		return nil
	}
	card := &tool.Card{Card: tool.TerminalCard}
	for _, block := range shown.Content {
		card.Output += block.Text
	}
	var exit machine.Exit
	if jsonx.Unmarshal(shown.Meta, &exit) != nil {
		return card
	}
	if card.ExitCode = exit.ExitCode; exit.Signal != nil {
		card.Signal = *exit.Signal
	} else if exit.ExitCode != nil { // the card shows it by itself
		card.Output = strings.TrimSuffix(card.Output, fmt.Sprintf("[exit code: %d]", *exit.ExitCode))
	}
	return card
}
