package terminal

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/terminal"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

//go:embed tools.md
var descriptions string

// ToolConfig is the config of the terminal_* tools.
type ToolConfig struct {
	EnableRunInBackground bool `json:"enableRunInBackground"`
	MaxResultBytes        int  `json:"maxResultBytes"`
}

// Validate refuses a limit that leaves no room for output.
func (c ToolConfig) Validate() error {
	if c.MaxResultBytes < 64 {
		return errors.New("maxResultBytes must be at least 64")
	}
	return nil
}

// Tools gives the model the terminal_* tools.
var Tools = kernel.Define(kernel.Spec[ToolConfig]{
	Name:     "@deepseek-ai/dsh-tool-terminal",
	Needs:    []kernel.Dep{terminal.Service, tool.Service, machine.Sandbox},
	Defaults: ToolConfig{EnableRunInBackground: true, MaxResultBytes: 256 << 10},
	Setup: func(c *kernel.Context, config ToolConfig) error {
		t := &toolSet{c, config, terminal.Service.Get(c)}
		for _, d := range []*tool.Definition{t.open(), t.send(), t.read(), t.signal(), t.close(), t.list()} {
			d.Description = briefing.Line(descriptions, d.Name)
			if _, err := tool.Service.Get(c).Register(c, d); err != nil {
				return err
			}
		}
		return nil
	},
})

type toolSet struct {
	c         *kernel.Context
	config    ToolConfig
	terminals terminal.Terminals
}

type target struct {
	ID string `json:"sessionId"`
}

// checkCall applies the policy of one call, which plan mode may have narrowed.
func (t *toolSet) checkCall(ctx context.Context, call *tool.Call, id string) error {
	policy, err := machine.Sandbox.Get(t.c).ForCall(ctx, call, machine.Escalation{})
	for _, open := range t.terminals.List(call.Agent) {
		if open.SessionID == id && err == nil {
			return checkMode(open, policy)
		}
	}
	return err
}

// frame ends output with a status line, within the limit.
func (t *toolSet) frame(output string, truncated bool, status string) string {
	const note = "[output truncated to its end]\n"
	output = strings.TrimSuffix(cmp.Or(output, "(no output)"), "\n") + "\n" + status
	if truncated || len(output) > t.config.MaxResultBytes {
		return note + cut.Tail(output, t.config.MaxResultBytes-len(note))
	}
	return output
}

func statusText(s terminal.Status) string {
	text := s.Kind
	if s.Signal != nil {
		text += " by " + *s.Signal
	} else if s.ExitCode != nil {
		text += fmt.Sprint(" with code ", *s.ExitCode)
	}
	if len(s.SetAside) > 0 {
		text += "; the sandbox set aside " + strings.Join(s.SetAside, ", ")
	}
	return text
}

func (t *toolSet) open() *tool.Definition {
	return tool.Define(tool.Spec[terminal.SpawnRequest, terminal.Spawned]{
		Name: "terminal_open", Effects: tool.SandboxedEffects,
		Run: func(ctx context.Context, call *tool.Call, request terminal.SpawnRequest) (terminal.Spawned, error) {
			return t.terminals.Spawn(machine.WithActor(ctx, machine.Actor{Call: call}), call.Agent, request)
		},
		Text: func(_ terminal.SpawnRequest, s terminal.Spawned) string {
			return t.frame(s.Motd, false, "[opened terminal "+s.SessionID+"]")
		},
	})
}

type sendArgs struct {
	target
	Text   string `json:"text"`
	Submit *bool  `json:"submit,omitzero" jsonschema:"Press Enter after it; default true."`
}

type sendValue struct {
	Kind string `json:"kind"`
	terminal.SendResult
}

func (t *toolSet) send() *tool.Definition {
	status := func(_ sendArgs, v sendValue) string {
		return fmt.Sprintf("[wait: %s; shell: %s]", v.WaitReason, statusText(v.Status))
	}
	return tool.Define(tool.Spec[sendArgs, sendValue]{
		Name: "terminal_send", Effects: tool.SandboxedEffects, Background: t.config.EnableRunInBackground, Detaches: true,
		Run: func(ctx context.Context, call *tool.Call, args sendArgs) (sendValue, error) {
			if err := t.checkCall(ctx, call, args.ID); err != nil {
				return sendValue{}, err
			}
			if err := call.Detach(); err != nil {
				return sendValue{}, err
			}
			request := terminal.SendRequest{Text: args.Text, Submit: args.Submit == nil || *args.Submit, Patient: call.InBackground()}
			op, err := t.terminals.StartSend(call.Agent, args.ID, request)
			if err != nil {
				return sendValue{}, err
			}
			result, err := await(ctx, op, func(text string) { tool.Progress.Emit(t.c, tool.Partial{Call: call, Text: text}) })
			return sendValue{"foreground", result}, err
		},
		Text:    func(args sendArgs, v sendValue) string { return t.frame(v.Viewport, v.Truncated, status(args, v)) },
		Closing: status,
		CallCard: func(args sendArgs) *tool.Card {
			return &tool.Card{Card: tool.TerminalCard, Title: args.Text, Description: "in terminal " + args.ID}
		},
	})
}

func (t *toolSet) read() *tool.Definition {
	type args struct {
		target
		terminal.ReadRequest
	}
	return tool.Define(tool.Spec[args, terminal.Lines]{
		Name: "terminal_read", Effects: tool.NoEffects, Parallel: true,
		Run: func(_ context.Context, call *tool.Call, a args) (terminal.Lines, error) {
			return t.terminals.Read(call.Agent, a.ID, a.ReadRequest)
		},
		Text: func(_ args, l terminal.Lines) string {
			return t.frame(l.Text, l.Truncated, fmt.Sprintf("[lines %d to %d from the newest, of %d]", l.LineBegin, l.LineEnd, l.TotalLines))
		},
	})
}

func (t *toolSet) signal() *tool.Definition {
	type args struct {
		target
		Signal string `json:"signal" enum:"SIGINT,SIGTERM,SIGKILL,SIGTSTP,SIGHUP"`
	}
	return tool.Define(tool.Spec[args, terminal.Delivery]{
		Name: "terminal_signal", Effects: tool.SandboxedEffects,
		Run: func(ctx context.Context, call *tool.Call, a args) (terminal.Delivery, error) {
			if err := t.checkCall(ctx, call, a.ID); err != nil {
				return terminal.Delivery{}, err
			}
			return t.terminals.Signal(ctx, call.Agent, a.ID, a.Signal)
		},
		Text: func(a args, _ terminal.Delivery) string { return "Sent " + a.Signal + " to terminal " + a.ID + "." },
	})
}

func (t *toolSet) close() *tool.Definition {
	type value struct {
		target
		Outcome string `json:"outcome"`
	}
	return tool.Define(tool.Spec[target, value]{
		Name: "terminal_close", Effects: tool.SandboxedEffects,
		Run: func(ctx context.Context, call *tool.Call, a target) (value, error) {
			_, err := t.terminals.Kill(ctx, call.Agent, a.ID, "closed by the model")
			return value{a, "closed"}, err
		},
		Text: func(a target, _ value) string { return "Closed terminal " + a.ID + "." },
	})
}

func (t *toolSet) list() *tool.Definition {
	return tool.Define(tool.Spec[struct{}, []terminal.Snapshot]{
		Name: "terminal_list", Effects: tool.NoEffects, Parallel: true,
		Run: func(_ context.Context, call *tool.Call, _ struct{}) ([]terminal.Snapshot, error) {
			return t.terminals.List(call.Agent), nil
		},
		Text: func(_ struct{}, list []terminal.Snapshot) string {
			lines := make([]string, len(list))
			for i, s := range list {
				lines[i] = strings.TrimSpace(fmt.Sprintf("%s [%s, %s, %s] %s", s.SessionID, s.Type, s.Mode, statusText(s.Status), s.Name))
			}
			return cmp.Or(strings.Join(lines, "\n"), "(no terminals)")
		},
	})
}
