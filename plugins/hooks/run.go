package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/project"
)

const maxOutputBytes = 4 << 20

// The hooks' events in the log.
const (
	hookInvoked session.Kind[invoked] = "hook/invoked"
	hookEnded   session.Kind[ended]   = "hook/result"
)

type logKey struct {
	Turn      int    `json:"turn"`
	Point     string `json:"point"`
	HandlerID string `json:"handlerId"`
}

type invoked struct {
	logKey
	Dialect string `json:"dialect"`
	Matcher string `json:"matcher,omitzero"`
}

type ended struct {
	logKey
	Decision      string `json:"decision"`
	ExitCode      *int   `json:"exitCode,omitzero"`
	StderrSummary string `json:"stderrSummary,omitzero"`
	DurationMs    int64  `json:"durationMs"`
}

// occasion is one event for which hooks run.
type occasion struct {
	event   string
	agent   agent.Agent // nil for a call that a plugin makes on its own
	subject string      // what matchers see, unless there is a call; "" suits them all
	fields  fields
	call    *tool.Call
	result  *tool.Result
}

// fire runs the hooks that match, one after another and each command once.
func (r *runner) fire(ctx context.Context, at occasion) (all verdict) {
	var ran []string
	for _, h := range r.hooksOf(at.agent) {
		if h.event != at.event || ctx.Err() != nil {
			continue
		}
		input, ok := r.input(h, at)
		command := fmt.Sprint(h.Command, h.Args)
		if !ok || slices.Contains(ran, command) {
			continue
		}
		if ran = append(ran, command); h.Async {
			r.c.Go(func(ctx context.Context) {
				result, err := r.execute(ctx, h, at, input)
				r.judge(h, input, result, err)
			})
		} else {
			all.add(r.logged(ctx, h, at, input))
		}
	}
	if all.event = at.event; all.halt != "" && at.agent != nil && at.event != userPromptSubmit {
		r.states.Of(at.agent.Session()).halt.Store(&all.halt)
	}
	return all
}

// logged runs a hook between its two events. Hooks that run before any turn have none.
func (r *runner) logged(ctx context.Context, h *hook, at occasion, input fields) verdict {
	key := logKey{turnOf(at.agent), h.event, h.dialect + ":" + h.event + ":" + uuid.NewString()[:8]}
	inTurn := key.Turn > 0 && h.event != sessionStart && h.event != subagentStart
	if inTurn {
		_, err := hookInvoked.Append(at.agent.Session(), invoked{key, h.dialect, h.matcher})
		r.report(err)
	}
	began := time.Now()
	result, err := r.execute(ctx, h, at, input)
	v := r.judge(h, input, result, err)
	if inTurn {
		_, err := hookEnded.Append(at.agent.Session(), ended{key, cmp.Or(v.word, "pass"), result.ExitCode, r.summary(result), time.Since(began).Milliseconds()})
		r.report(err)
	}
	return v
}

// turnOf is the number of the agent's open turn, or 0.
func turnOf(a agent.Agent) int {
	if a == nil {
		return 0
	}
	start, _ := session.TurnStart.Latest(a.Session())
	if end, ok := session.TurnEnd.Latest(a.Session()); ok && end.Turn == start.Turn {
		return 0
	}
	return start.Turn
}

func (r *runner) summary(result machine.ShellResult) string {
	return cut.Head(strings.TrimSpace(result.Stderr.Text), r.limits.StderrSummaryMaxChars)
}

func (r *runner) execute(ctx context.Context, h *hook, at occasion, input fields) (result machine.ShellResult, err error) {
	shell, ok := machine.Shell.Lookup(r.c)
	if !ok {
		return result, errors.New("no row provides a shell")
	}
	call := cmp.Or(at.call, &tool.Call{Name: h.event + " hook", Agent: at.agent})
	env := map[string]string{}
	if h.dialect == claudeCode {
		env["CLAUDE_PROJECT_DIR"] = cmp.Or(h.projectDir, project.Root(call.Cwd()))
	}
	if h.pluginRoot != "" {
		env["CLAUDE_PLUGIN_ROOT"] = h.pluginRoot
	}
	request := machine.ShellRequest{
		Command: h.commandLine(env), Workdir: call.Cwd(), Env: env, Stdin: string(jsonx.Must(input)),
		TimeoutMs: cmp.Or(h.Timeout*1000, r.limits.DefaultTimeoutMs), StdoutMaxBytes: maxOutputBytes,
	}
	if h.dialect == claudeCode {
		request.Stdin += "\n"
	}
	if request.Confined, err = r.confinement(ctx, call); err != nil {
		return result, err
	}
	return shell.Run(ctx, request)
}

// confinement is that of the agent's own commands, before any escalation.
func (r *runner) confinement(ctx context.Context, call *tool.Call) (machine.Confined, error) {
	policy := machine.Policy{Mode: machine.FullAccess}
	if sandbox, ok := machine.Sandbox.Lookup(r.c); ok && r.limits.Sandbox {
		policy = sandbox.Standing(call.Agent)
	}
	if confiner, ok := machine.Confinement.Lookup(r.c); ok {
		return confiner.Admit(ctx, call, policy)
	}
	return machine.Confined{Policy: &policy}, nil
}
