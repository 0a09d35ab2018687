// Package subagents provides the subagents service, its two in-process
// providers and their tools. A child never has more rights than its parent,
// stops when its parent is cancelled, and leaves memory when it has nothing to do.
package subagents

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row subagent.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "@deepseek-ai/dsh-subagent",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		s := &service{
			c: c, awake: map[string]*activation{},
			providers: kernel.NewTable[*subagent.Provider](c, kernel.TableOptions{Kind: "subagent provider"}),
			setups:    kernel.NewTable[func(*kernel.Context) error](c, kernel.TableOptions{Kind: "subagent setup"}),
		}
		agent.Lingering.On(c, s.linger)
		return subagent.Service.Provide(c, s)
	},
})

type service struct {
	c         *kernel.Context
	providers *kernel.Table[*subagent.Provider]
	setups    *kernel.Table[func(*kernel.Context) error]
	leashes   leashes

	mu    sync.Mutex
	awake map[string]*activation
}

func (s *service) RegisterProvider(c *kernel.Context, provider *subagent.Provider) (kernel.Dispose, error) {
	if provider == nil || provider.Name == "" || provider.Start == nil {
		return nil, errors.New("a subagent provider needs a name and a start function")
	}
	remove, err := s.providers.Add(c.In(nil), provider.Name, provider)
	if err != nil {
		return nil, err
	}
	subagent.ProviderAdded.Emit(s.c, provider)
	return c.Defer("subagent provider "+provider.Name, func() {
		remove()
		subagent.ProviderRemoved.Emit(s.c, provider.Name)
	}), nil
}

func (s *service) GetProvider(name string) *subagent.Provider {
	if e := s.providers.Get(nil, name); e != nil {
		return e.Value
	}
	return nil
}

func (s *service) List() (names []string) {
	for _, e := range s.providers.List(nil) {
		names = append(names, e.Name)
	}
	return names
}

// admit returns the provider if it can serve the request.
func (s *service) admit(name string, request subagent.Request) (*kernel.Entry[*subagent.Provider], error) {
	e := s.providers.Get(nil, name)
	if e == nil {
		return nil, llm.Fail("NO_PROVIDER", "there is no subagent provider %q; there are: %s", name, strings.Join(s.List(), ", "))
	}
	if request.Parent == nil || len(request.Prompt) == 0 {
		return nil, errors.New("a subagent needs a parent and a prompt")
	}
	lacking := ""
	switch can := e.Value.Capabilities; {
	case request.OutputSchema != nil && !can.OutputSchema:
		lacking = "outputSchema"
	case request.MaxDepth != nil && !can.DepthLimit:
		lacking = "maxDepth (use provider-managed)"
	case request.ToolFilter != nil && !can.ToolFilter:
		lacking = "toolFilter"
	case request.Persona != "" && !can.Persona:
		lacking = "persona"
	}
	if lacking != "" {
		return nil, llm.Fail("UNSUPPORTED_CAPABILITY", "the subagent provider %q does not support %s", name, lacking)
	}
	if request.MaxDepth != nil && request.Parent.Session().Header().DelegationDepth >= *request.MaxDepth {
		return nil, llm.Fail("SUBAGENT_DEPTH", "the depth limit of %d for subagents is reached: do this work yourself", *request.MaxDepth)
	}
	return e, nil
}

func (s *service) Start(ctx context.Context, name string, request subagent.Request) (run subagent.Run, err error) {
	provider, err := s.admit(name, request)
	if err != nil {
		return run, err
	}
	if _, err := subagent.Starting.Run(ctx, s.c, provider.Value); err != nil {
		return run, err
	}
	request.Descriptor = subagent.Descriptor{Version: subagent.DescriptorVersion, Provider: name, Mode: subagent.OneShot, Label: request.Label}
	ctx, release := s.leashes.hold(ctx, s.c, request.Parent)
	err = provider.Owner.Call(func() (err error) {
		if run, err = provider.Value.Start(ctx, request); err == nil && (run.Result == nil || run.Dispose == nil) {
			err = fmt.Errorf("the subagent provider %q returned a run without result or dispose", name)
		}
		return err
	})
	if err != nil {
		release()
		return subagent.Run{}, err
	}
	ended := s.announce(request.Parent, run.ID, request.Descriptor, run.LocalAgent != nil)
	var result subagent.Result
	await, done := run.Result, make(chan struct{})
	go func() {
		defer close(done)
		defer release()
		var err error
		if result, err = await(s.c.Lifetime()); err != nil {
			result = subagent.Result{StopReason: subagent.Failed, Diagnostic: err.Error()}
		}
		ended(result)
	}()
	run.Result = func(ctx context.Context) (subagent.Result, error) {
		if err := wait(ctx, done); err != nil {
			return subagent.Result{}, err
		}
		return result, nil
	}
	return run, nil
}

// announce tells listeners that a child is at work, and returns the function that tells them of the end.
func (s *service) announce(parent agent.Agent, id string, d subagent.Descriptor, local bool) func(subagent.Result) {
	info := subagent.Info{RunID: uuid.NewString(), Provider: d.Provider, ID: id, Local: local, Label: d.Label, Parent: parent}
	subagent.Started.Emit(s.c, info)
	return func(result subagent.Result) {
		subagent.Ended.Emit(s.c, subagent.End{Info: info, StopReason: result.StopReason, LastAssistantMessage: result.Output})
	}
}

func wait(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
