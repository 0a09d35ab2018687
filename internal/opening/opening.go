// Package opening reads the flags by which every app on the command line
// chooses a session, and starts an agent as they say.
package opening

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Choice is a session and what to change about it. The zero value is a new session with the defaults.
type Choice struct {
	Continue   bool   `json:"continue"`
	Resume     string `json:"resume"`
	Model      string `json:"model"`
	Effort     string `json:"effort"`
	Preset     string `json:"preset"`
	Permission string `json:"permission"`
}

// Declare adds the flags.
func (o *Choice) Declare(f *pflag.FlagSet) {
	f.BoolVarP(&o.Continue, "continue", "c", false, "go on with this folder's latest session")
	f.StringVarP(&o.Resume, "resume", "r", "", "go on with the session that has this `id`")
	f.StringVarP(&o.Model, "model", "m", "", "use this `[provider/]model`")
	f.StringVar(&o.Effort, "effort", "", "think at this `level`, such as off, low, high or max")
	f.StringVar(&o.Preset, "preset", "", "be the agent with this `id`: standard, code, minimal, cordis or one of yours")
	f.StringVar(&o.Permission, "permission", "", "use this `preset`: read-only, workspace-write or danger-full-access")
}

// Open starts the agent, which ends with c. If setup is not nil, it runs before the choices are applied.
func (o Choice) Open(ctx context.Context, c *kernel.Context, cwd string, setup func(a agent.Agent, own *kernel.Context) error) (agent.Handle, error) {
	id, err := o.sessionToResume(ctx, c, cwd)
	if err != nil {
		return agent.Handle{}, err
	}
	start := agent.Start{Setup: func(ctx context.Context, own *kernel.Context) (err error) {
		a := agent.Of(own)
		if setup != nil {
			err = setup(a, own)
		}
		o.chooseModel(ctx, c, a)
		return cmp.Or(err, o.choosePermission(c, a), SelectPreset(ctx, c, a, o.Preset))
	}}
	agents := agent.Service.Get(c)
	if id != "" {
		return agents.Resume(ctx, c, agent.ResumeOptions{SessionID: id, Start: start})
	}
	return agents.Create(ctx, c, agent.CreateOptions{CreateOptions: session.CreateOptions{Meta: session.Header{Cwd: cwd}}, Start: start})
}

func (o Choice) sessionToResume(ctx context.Context, c *kernel.Context, cwd string) (string, error) {
	if !o.Continue {
		return o.Resume, nil
	}
	store, err := session.StoreOf(c)
	if err != nil {
		return "", err
	}
	id, err := store.Latest(ctx, cwd)
	if err == nil && id == "" {
		err = fmt.Errorf("there is no session to continue in %s", cwd)
	}
	return id, err
}

func (o Choice) chooseModel(ctx context.Context, c *kernel.Context, a agent.Agent) {
	chosen := agent.Options{ReasoningEffort: o.Effort}
	if models, ok := llm.Service.Lookup(c); ok && o.Model != "" {
		chosen.Provider, chosen.Model = llm.FindModel(ctx, models, a.Model().Provider, o.Model)
	}
	a.SetOptions(chosen)
}

func (o Choice) choosePermission(c *kernel.Context, a agent.Agent) error {
	if o.Permission == "" {
		return nil
	}
	presets, ok := machine.Permissions.Lookup(c)
	if !ok {
		return errors.New("--permission needs the row permission, which is off")
	}
	return presets.Set(a.Session(), o.Permission)
}

// SelectPreset applies the flag --preset, if it was given.
func SelectPreset(ctx context.Context, c *kernel.Context, a agent.Agent, id string) error {
	if id == "" {
		return nil
	}
	presets, ok := preset.Service.Lookup(c)
	if !ok {
		return errors.New("--preset needs the row agent-presets, which is off")
	}
	return presets.Select(ctx, a, id)
}
