package shell

import (
	"context"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/kernel"
)

// A command is a running shell.
type command struct {
	c       *kernel.Context
	request machine.ShellRequest
	process machine.Process

	mu             sync.Mutex
	killed         bool
	stdout, stderr int // how far they have been read
}

func (c *command) running() bool {
	select {
	case <-c.process.Ended():
		return false
	default:
		return true
	}
}

func (c *command) Status() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.running():
		return "running"
	case c.killed || c.ExitCode() == nil:
		return "killed"
	}
	return "completed"
}

func (c *command) ExitCode() *int {
	if c.running() {
		return nil
	}
	exit, _ := c.process.Done(context.Background())
	return exit.ExitCode
}

func (c *command) Kill() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.running() && !c.killed
	c.killed = c.killed || first
	c.process.Terminate()
	return first
}

func (c *command) ReadOutput() machine.ShellRead {
	c.mu.Lock()
	defer c.mu.Unlock()
	streams := c.process.Collected()
	out, errs := streams.Stdout.ReadFrom(c.stdout), streams.Stderr.ReadFrom(c.stderr)
	c.stdout, c.stderr = out.NextOffset, errs.NextOffset
	if out.Text != "" && errs.Text != "" && !strings.HasSuffix(out.Text, "\n") {
		out.Text += "\n"
	}
	return machine.ShellRead{Delta: out.Text + errs.Text, Lossy: out.Lossy || errs.Lossy, StdoutSpillPath: out.SpillPath, StderrSpillPath: errs.SpillPath}
}

// report passes new output to the request's listener.
func (c *command) report() {
	if c.request.OnOutput == nil {
		return
	}
	if read := c.ReadOutput(); read.Lossy {
		c.request.OnOutput("\n[some output was dropped]\n" + read.Delta)
	} else if read.Delta != "" {
		c.request.OnOutput(read.Delta)
	}
}

func (c *command) Done(ctx context.Context) (machine.ShellResult, error) {
	exit, err := c.process.Done(ctx)
	if err != nil {
		return machine.ShellResult{}, err
	}
	whole := func(stream machine.OutputReader) machine.Output {
		read := stream.ReadFrom(0)
		return machine.Output{Text: read.Text, Truncated: read.Lossy, SpillPath: read.SpillPath, SpillCut: read.SpillCut}
	}
	streams := c.process.Collected()
	result := machine.ShellResult{Exit: exit, TimeoutMs: c.request.TimeoutMs, Stdout: whole(streams.Stdout), Stderr: whole(streams.Stderr)}
	result.Sandbox = c.sandboxInfo(result)
	return result, nil
}

func (c *command) sandboxInfo(result machine.ShellResult) *machine.SandboxInfo {
	if c.request.Policy == nil {
		return nil
	}
	info := &machine.SandboxInfo{Mode: c.request.Policy.Mode}
	confiner, ok := machine.Confinement.Lookup(c.c)
	if !ok || info.Mode == machine.FullAccess {
		return info
	}
	if info.Enforcement = "full"; c.request.AcceptGaps {
		info.Enforcement = "partial"
	}
	// The output of a command that succeeded may merely quote an error.
	failed := result.ExitCode != nil && *result.ExitCode != 0
	info.Denied = len(result.SetAside) > 0 || confiner.Denied(result.Stderr.Text) ||
		(failed || strings.Contains(c.request.Command, "2>&1")) && confiner.Denied(result.Stdout.Text)
	return info
}
