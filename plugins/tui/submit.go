package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/plugins/tui/transcript"
)

// shellTimeoutMs asks for as long as the shell's row allows: Esc is the real limit.
const shellTimeoutMs = 24 * 60 * 60 * 1000

// submit acts on a line: a shell command, a slash command or a message. While
// a turn runs, a message waits in the target queue.
func (m *model) submit(text string, target agent.Target) {
	u := m.u
	if command, ok := strings.CutPrefix(text, "!"); ok && strings.TrimSpace(command) != "" {
		u.start(text, func(ctx context.Context) error { return u.runShell(ctx, text, strings.TrimSpace(command)) })
	} else if name, input, ok := human.ParseCommand(text); ok {
		u.start("/"+name, func(ctx context.Context) error { return u.runCommand(ctx, name, input, target) })
	} else {
		u.inTurn(func(ctx context.Context) error { return u.say(ctx, text, target) })
	}
}

func (u *ui) say(ctx context.Context, text string, target agent.Target) error {
	u.switching.Lock()
	defer u.switching.Unlock()
	a, message := u.agent(), llm.UserText(text)
	if a.Status() == agent.Idle {
		target = agent.NextTurn
	}
	images, err := u.images(ctx, text)
	if err == nil {
		message.Content = append(message.Content, images...)
		err = a.Send(message, target, true)
	}
	if err != nil {
		u.draft(text)
	}
	return err
}

// runCommand prefers a picker to a bare command that has one, and a plugin's
// command to the interface's own, except that only our /help lists them all.
func (u *ui) runCommand(ctx context.Context, name, input string, target agent.Target) error {
	commands, ok := human.CommandService.Lookup(u.c)
	if !ok || name == "help" || commands.Find(u.agent(), name) == nil {
		own := u.ownCommands()
		if i := slices.IndexFunc(own, func(c ownCommand) bool { return c.name == name }); i >= 0 {
			return own[i].run(ctx, strings.TrimSpace(input))
		}
		return u.sayUnlessSlip(ctx, name, input, target)
	}
	if pick := u.pickers()[name]; pick != nil && strings.TrimSpace(input) == "" {
		chosen, err := pick(ctx)
		if err != nil {
			return err
		}
		input = strings.TrimRight(" "+chosen, " ")
	}
	images, err := u.images(ctx, input)
	if err == nil {
		_, err = driver.RunCommand(ctx, u.c, u.agent(), "/"+name+input, images)
	}
	return errors.Join(err, u.followRewind(context.WithoutCancel(ctx)))
}

// sayUnlessSlip sends a line that starts like a command, such as "/tmp is full". If it
// resembles one or is a lone word, it first returns to the editor: "/plna do it" must
// not do it, and "/undo" must not have the model undo things as it sees fit.
func (u *ui) sayUnlessSlip(ctx context.Context, name, input string, target agent.Target) error {
	var names []string
	for _, o := range u.commandOptions(ctx) {
		names = append(names, strings.TrimPrefix(o.label, "/"))
	}
	line, meant := "/"+name+input, suggest.Nearest(name, names)
	if ours := map[string]string{"undo": "rewind last", "redo": "rewind undo"}[name]; ours != "" && slices.Contains(names, "rewind") {
		meant = ours
	}
	if doubted := u.doubted.Swap(&line); meant == "" && strings.TrimSpace(input) != "" || doubted != nil && *doubted == line {
		return u.say(ctx, line, target)
	}
	if u.draft(line); meant == "" {
		return fmt.Errorf("there is no command /%s; /help lists them, and Enter sends it as a prompt", name)
	}
	return fmt.Errorf("there is no command /%s; did you mean /%s? Enter sends it as a prompt", name, meant)
}

// followRewind goes on in the session that a rewind has made, if one has.
func (u *ui) followRewind(ctx context.Context) error {
	moved := u.movedTo.Swap(nil)
	if moved == nil || moved.Agent != u.agent() {
		return nil
	}
	err := u.switchTo(ctx, u.likeNow(moved.SessionID), "The conversation now")
	if err == nil && moved.Prompt != nil {
		u.draft(llm.TextOf(moved.Prompt.Content))
	}
	return err
}

// runShell runs a command as the user, so outside the sandbox and the rules.
func (u *ui) runShell(ctx context.Context, id, command string) error {
	shell, ok := machine.Shell.Lookup(u.c)
	if !ok {
		return errors.New("!command needs a shell, and no plugin provides that service")
	}
	defer u.outputs.Drop(id)
	a := u.agent()
	result, err := shell.Run(ctx, machine.ShellRequest{
		Command: command, Workdir: agent.Cwd(a), TimeoutMs: shellTimeoutMs,
		Confined: machine.Confined{Policy: &machine.Policy{Mode: machine.FullAccess, WorkspaceRoot: agent.Cwd(a)}},
		OnOutput: func(text string) { u.outputs.Add(id, text, outputTail) },
	})
	if err != nil {
		return err
	}
	card := tool.Card{Card: tool.TerminalCard, Title: command, ExitCode: result.ExitCode}
	for _, stream := range []machine.Output{result.Stdout, result.Stderr} {
		if stream.Truncated {
			card.Output += "[the start is left out; see " + stream.SpillPath + "]\n"
		}
		card.Output += stream.Text
	}
	if result.Signal != nil {
		card.Signal = *result.Signal
	}
	return a.Inject(transcript.ShellMessage(card))
}

// takeBack returns the messages that wait to the editor.
func (u *ui) takeBack(context.Context) error {
	inbox := u.agent().Inbox()
	for _, message := range slices.Backward(typedIn(inbox)) {
		if removed, err := inbox.Remove(message.ID); err != nil {
			return err
		} else if removed {
			u.draft(llm.TextOf(message.Content))
		}
	}
	return nil
}

// interrupt stops the turn and the subagents, and returns what waits to the editor.
func (u *ui) interrupt(ctx context.Context) error {
	defer driver.Stop(u.agent())
	return u.takeBack(ctx)
}

func (u *ui) togglePlan(context.Context) error {
	mode, ok := plan.Service.Lookup(u.c)
	if !ok {
		return errors.New("plan mode is off in this profile")
	}
	_, err := mode.Set(u.agent(), !mode.Get(u.agent()).Active)
	u.refresh()
	return err
}
