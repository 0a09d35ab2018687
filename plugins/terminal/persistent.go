package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/terminal"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/scrollback"
	"github.com/dsh/dsh/kernel"
)

const (
	maxCommand = 128 << 10
	// maxAnswer bounds what is held of one command's output.
	maxAnswer = 1 << 20

	modeChanged = "[this is a new shell, as the sandbox mode is now %s]\n"
)

// PersistentConfig is the config of a tool that keeps its shell.
type PersistentConfig struct {
	BackendType    string `json:"backendType"`
	TimeoutMs      int    `json:"timeoutMs"`
	MaxOutputChars int    `json:"maxOutputChars"`
	Description    string `json:"description,omitzero"`
}

var persistentDefaults = PersistentConfig{BackendType: "shell", TimeoutMs: 300_000, MaxOutputChars: 16_000}

// Validate refuses limits that are not positive.
func (c PersistentConfig) Validate() error {
	if min(c.TimeoutMs, c.MaxOutputChars) <= 0 {
		return errors.New("timeoutMs and maxOutputChars must be positive")
	}
	return nil
}

type commandArgs struct {
	Command string `json:"command"`
}

func (args commandArgs) check(call *tool.Call) error {
	switch {
	case call.Agent == nil:
		return errors.New("the shell belongs to an agent, and this call has none")
	case strings.TrimSpace(args.Command) == "" || strings.ContainsRune(args.Command, 0):
		return tool.InvalidArgs("command is empty or holds a NUL character")
	case len(args.Command) > maxCommand:
		return tool.InvalidArgs("the command has %d bytes and the limit is %d: put it in a file and run that", len(args.Command), maxCommand)
	}
	return nil
}

// PersistentBash gives the model a bash tool with one shell for each agent.
var PersistentBash = kernel.Define(kernel.Spec[PersistentConfig]{
	Name:     "@deepseek-ai/dsh-tool-bash-persistent",
	Needs:    []kernel.Dep{terminal.Service, tool.Service, machine.Sandbox},
	Defaults: persistentDefaults,
	Setup: func(c *kernel.Context, config PersistentConfig) error {
		p := &persistent{c: c, config: config, terminals: terminal.Service.Get(c)}
		return offerShell(c, config, "bash", keeper[keptShell]{p.prepare, p.converse, p.discard})
	},
})

// keeper runs commands in one kind of shell. S is what it knows of an agent's shell; the zero value is none.
type keeper[S any] struct {
	// prepare makes sure of a live shell under this call's policy, and says if the old one had to go.
	prepare func(ctx context.Context, call *tool.Call, shell *S) (note string, err error)
	// converse runs a command, and returns its output and a line about any failure.
	converse func(ctx context.Context, call *tool.Call, shell *S, command string) (output, ending string, err error)
	discard  func(call *tool.Call, shell *S)
}

// offerShell registers a tool that runs each agent's commands in turn, in a shell of that agent's own.
func offerShell[S any](c *kernel.Context, config PersistentConfig, name string, kind keeper[S]) error {
	var shells session.Local[struct {
		sync.Mutex
		shell S
	}]
	run := func(ctx context.Context, call *tool.Call, args commandArgs) (string, error) {
		if err := args.check(call); err != nil {
			return "", err
		}
		kept := shells.Of(call.Agent.Session())
		kept.Lock()
		defer kept.Unlock()
		note, err := kind.prepare(ctx, call, &kept.shell)
		if err != nil {
			return "", err
		}
		limited, cancel := context.WithTimeout(ctx, ms(config.TimeoutMs))
		defer cancel()
		output, ending, err := kind.converse(limited, call, &kept.shell, args.Command)
		if err != nil {
			kind.discard(call, &kept.shell)
			if ctx.Err() != nil || limited.Err() == nil {
				return "", err
			}
			ending = fmt.Sprintf("[timed out after %dms; the next call gets a new shell]", config.TimeoutMs)
		}
		return note + config.answer(output, ending), nil
	}
	_, err := tool.Service.Get(c).Register(c, tool.Define(tool.Spec[commandArgs, string]{
		Name: name, Description: cmp.Or(config.Description, briefing.Line(descriptions, name)), Effects: tool.SandboxedEffects, Run: run,
		CallCard: func(args commandArgs) *tool.Card { return &tool.Card{Card: tool.TerminalCard, Title: args.Command} },
	}))
	return err
}

// answer is a command's output within the limit, and the line about any failure.
func (c PersistentConfig) answer(output, ending string) string {
	if chars := []rune(output); len(chars) > c.MaxOutputChars {
		half := c.MaxOutputChars / 2
		output = string(chars[:half]) + "\n[output truncated]\n" + string(chars[len(chars)-half:])
	}
	if ending != "" {
		output = strings.TrimSuffix(cmp.Or(output, "(no output)"), "\n") + "\n" + ending
	}
	return cmp.Or(output, "(no output)")
}

// persistent keeps a bash in a terminal.
type persistent struct {
	c         *kernel.Context
	config    PersistentConfig
	terminals terminal.Terminals
}

type keptShell struct{ id string }

func (p *persistent) prepare(ctx context.Context, call *tool.Call, kept *keptShell) (note string, err error) {
	policy, err := machine.Sandbox.Get(p.c).ForCall(ctx, call, machine.Escalation{})
	if err != nil {
		return "", err
	}
	open := p.terminals.List(call.Agent)
	if i := slices.IndexFunc(open, func(s terminal.Snapshot) bool { return s.SessionID == kept.id }); i >= 0 {
		if open[i].Status.Kind == terminal.Running {
			if open[i].Mode == policy.Mode {
				return "", nil
			}
			note = fmt.Sprintf(modeChanged, policy.Mode)
		}
		p.discard(call, kept)
	}
	spawned, err := p.terminals.Spawn(machine.WithActor(ctx, machine.Actor{Call: call}), call.Agent, terminal.SpawnRequest{Type: p.config.BackendType})
	if err != nil {
		return "", err
	}
	kept.id = spawned.SessionID
	if _, err = p.typeIn(ctx, call, kept.id, "DSH_PROMPT=; stty -echo; set +o history\n"); err != nil {
		p.discard(call, kept)
	}
	return note, err
}

func (p *persistent) discard(call *tool.Call, kept *keptShell) {
	_, _ = p.terminals.Kill(p.c.Lifetime(), call.Agent, kept.id, "the shell is replaced") // it is forgotten either way
	kept.id = ""
}

func (p *persistent) typeIn(ctx context.Context, call *tool.Call, id, text string) (terminal.SendResult, error) {
	op, err := p.terminals.StartSend(call.Agent, id, terminal.SendRequest{Text: text, Patient: true})
	if err != nil {
		return terminal.SendResult{}, err
	}
	return await(ctx, op, func(string) {})
}

func (p *persistent) converse(ctx context.Context, call *tool.Call, kept *keptShell, command string) (output, ending string, err error) {
	mark := rand.Text()
	answer := scrollback.Buffer{Limit: maxAnswer}
	for input := script(command, mark); ; input = "" {
		result, err := p.typeIn(ctx, call, kept.id, input)
		if result.Truncated {
			answer.Add("[output truncated]\n")
		}
		answer.Add(result.Viewport)
		output = answer.Advance(new(0))
		if _, after, ok := strings.Cut(output, mark+"<"); ok {
			output = after
		}
		output, status, _ := strings.Cut(output, mark+">")
		status, _, finished := strings.Cut(status, "\n")
		switch {
		case err != nil || finished && status == "0":
			return output, "", err
		case finished:
			return output, "[exit code: " + status + "]", nil
		case result.Status.Kind == terminal.Exited:
			return output, shellEnded(result.Status), nil
		}
	}
}

func shellEnded(status terminal.Status) string {
	return "[the shell " + statusText(status) + "; the next call gets a new one]"
}

// script spells a command in short lines of harmless characters, and runs it between marks.
// The last mark has a line of its own, as some errors abandon the rest of a line.
func script(command, mark string) string {
	var text strings.Builder
	text.WriteString("__dsh_status=1 __dsh_command=\n")
	for chunk := range slices.Chunk([]byte(command), 240) {
		text.WriteString("__dsh_command+=$'")
		for _, b := range chunk {
			if b < ' ' || b > '~' || strings.IndexByte(`'\!`, b) >= 0 {
				fmt.Fprintf(&text, `\%03o`, b)
			} else {
				text.WriteByte(b)
			}
		}
		text.WriteString("'\n")
	}
	fmt.Fprintf(&text, "builtin printf '%%s<' %s >/dev/tty; eval -- \"$__dsh_command\" </dev/null; __dsh_status=$?\n", mark)
	fmt.Fprintf(&text, "builtin printf '%%s>%%s\\n' %s $__dsh_status >/dev/tty\n", mark)
	return text.String()
}
