package terminal

import (
	"bufio"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"runtime"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/scrollback"
	"github.com/dsh/dsh/kernel"
)

// pwshHost reads lines of a mark and a command in base64. After a command's output it prints the mark and a status.
//
//go:embed host.ps1
var pwshHost string

// PersistentPwsh gives the model a pwsh tool with one PowerShell for each agent.
// It talks through pipes, as there are no terminals on Windows.
var PersistentPwsh = kernel.Define(kernel.Spec[PersistentConfig]{
	Name:     "@deepseek-ai/dsh-tool-pwsh-persistent",
	Needs:    []kernel.Dep{machine.Subprocess, tool.Service, machine.Sandbox},
	Defaults: persistentDefaults,
	Setup: func(c *kernel.Context, config PersistentConfig) error {
		p := &powerShells{c}
		return offerShell(c, config, "pwsh", keeper[powerShell]{p.prepare, p.converse, p.discard})
	},
})

type powerShells struct{ c *kernel.Context }

type powerShell struct {
	process machine.Process // nil if there is none
	output  *bufio.Reader
	policy  machine.Policy
	end     kernel.Dispose
}

func (*powerShells) discard(_ *tool.Call, shell *powerShell) {
	shell.end()
	*shell = powerShell{}
}

func (p *powerShells) converse(ctx context.Context, call *tool.Call, shell *powerShell, command string) (output, ending string, err error) {
	stop := context.AfterFunc(ctx, shell.end)
	output, status := shell.exchange(command)
	switch {
	case !stop():
		return output, "", ctx.Err()
	case status == "0":
		return output, "", nil
	case status != "":
		return output, "[exit code: " + status + "]", nil
	}
	exit, err := shell.process.Done(ctx)
	if err != nil {
		return output, "", err
	}
	output += shell.process.Collected().Stderr.ReadFrom(0).Text
	p.discard(call, shell)
	return output, shellEnded(exited(exit)), nil
}

func (p *powerShells) prepare(ctx context.Context, call *tool.Call, shell *powerShell) (note string, err error) {
	confined, variables, err := confine(ctx, p.c, call)
	if err != nil {
		return "", err
	}
	if shell.process != nil {
		if shell.policy.Mode == confined.Policy.Mode {
			return "", nil
		}
		p.discard(call, shell)
		note = fmt.Sprintf(modeChanged, confined.Policy.Mode)
	}
	env := map[string]string{"TERM": "dumb", "NO_COLOR": "1", "GIT_EDITOR": "true", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
	maps.Copy(env, variables)
	program := "pwsh"
	if _, err := exec.LookPath(program); err != nil && runtime.GOOS == "windows" {
		program = "powershell"
	}
	process, err := machine.Subprocess.Get(p.c).Spawn(p.c, machine.SpawnSpec{
		Argv: []string{program, "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", pwshHost}, Cwd: call.Cwd(), Confined: confined, Env: env,
		Stdio: machine.Stdio{Stdin: machine.Stream{Pipe: true}, Stdout: machine.Stream{Pipe: true}, Stderr: machine.Stream{MaxBytes: 4 << 10}},
	})
	if err != nil {
		return "", err
	}
	shell.process, shell.output, shell.policy = process, bufio.NewReader(process.Stdout()), *confined.Policy
	shell.end = call.Agent.Ctx().Defer("PowerShell", func() {
		process.Terminate()
		process.ClosePipe("stdin")
		process.ClosePipe("stdout")
	})
	return note, nil
}

// exchange runs a command. The status is "" if the shell has ended.
func (s *powerShell) exchange(command string) (output, status string) {
	mark := rand.Text()
	answer := scrollback.Buffer{Limit: maxAnswer}
	_, err := fmt.Fprintln(s.process.Stdin(), mark, base64.StdEncoding.EncodeToString([]byte(command)))
	for held := ""; err == nil && status == ""; {
		var part []byte
		part, err = s.output.ReadSlice('\n')
		text := held + string(part)
		if errors.Is(err, bufio.ErrBufferFull) { // the end of this part may be the start of the mark
			cut := len(text) - 2*len(mark)
			answer.Add(text[:cut])
			held, err = text[cut:], nil
			continue
		}
		text, status, _ = strings.Cut(text, mark)
		answer.Add(text)
		held = ""
	}
	return strings.ReplaceAll(answer.Advance(new(0)), "\r\n", "\n"), strings.TrimSpace(status)
}
