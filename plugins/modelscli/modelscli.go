// Package modelscli is `dsh models`: it lists providers and their models, tests
// them, and chooses the default. It prints no key.
package modelscli

import (
	"cmp"
	"context"
	_ "embed" // for the usage
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
)

//go:embed usage.txt
var usageText string

// Command is `dsh models`.
var Command = launch.Command{
	Name:    "models",
	Summary: "list and test model providers, and choose the default",
	Plugin: kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "dsh:models-command",
		Needs: []kernel.Dep{llm.Service, llm.SetupService, llm.DefaultModel},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			return launch.Run(c, func(ctx context.Context, run *launch.Launch, args []string) error {
				x := &command{c: c, out: run.Stdout, setup: llm.SetupService.Get(c), current: llm.DefaultModel.Get(c).CurrentSelection()}
				return x.run(ctx, args)
			})
		},
	}),
}

type command struct {
	c         *kernel.Context
	out       io.Writer
	setup     llm.Setup
	current   llm.Selection
	providers []llm.ProviderStatus
	json      bool
}

func (x *command) run(ctx context.Context, args []string) (err error) {
	flags := pflag.NewFlagSet("models", pflag.ContinueOnError)
	flags.Usage = func() { fmt.Fprint(x.out, usageText) }
	flags.BoolVar(&x.json, "json", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if x.providers, err = x.setup.List(ctx); err != nil {
		return err
	}
	switch verb, name := cmp.Or(flags.Arg(0), "list"), flags.Arg(1); {
	case flags.NArg() > 2:
		return fmt.Errorf("models %s takes one name, but got %q too", verb, flags.Arg(2))
	case verb == "list" && name == "":
		return x.listProviders()
	case verb == "list":
		return x.listModels(ctx, name)
	case x.json:
		return fmt.Errorf("--json is for list, not %s", verb)
	case verb == "test":
		return x.test(ctx, name)
	case verb == "use" && name != "":
		return x.use(ctx, name)
	default:
		return fmt.Errorf("models takes list [PROVIDER], test [NAME] or use NAME, not %q", strings.Join(flags.Args(), " "))
	}
}

// find reads PROVIDER or PROVIDER/MODEL.
func (x *command) find(name string) (provider llm.ProviderStatus, model string, err error) {
	id, model, _ := strings.Cut(name, "/")
	if at := slices.IndexFunc(x.providers, func(p llm.ProviderStatus) bool { return p.ID == id }); at >= 0 {
		return x.providers[at], model, nil
	}
	var ids []string
	for _, p := range x.providers {
		ids = append(ids, p.ID)
	}
	return provider, "", fmt.Errorf("there is no provider %q%s", id, cmp.Or(suggest.Hint(id, ids), "; there are "+strings.Join(ids, ", ")))
}

// test tries the default model if name is empty.
func (x *command) test(ctx context.Context, name string) error {
	provider, model, err := x.find(cmp.Or(name, x.current.Provider))
	if err != nil {
		return err
	}
	if model == "" && provider.ID == x.current.Provider {
		model = x.current.Model
	}
	result, err := x.setup.Test(ctx, llm.ProviderDraft{Provider: provider.ID}, model)
	if err == nil {
		fmt.Fprintf(x.out, "%s answered in %d ms\n", inert.Text(provider.ID+"/"+result.Model), result.Milliseconds)
	}
	return err
}

func (x *command) use(ctx context.Context, name string) error {
	provider, model, err := x.find(name)
	if err != nil {
		return err
	}
	if model = cmp.Or(model, provider.DefaultModel); model == "" {
		listed, err := x.models(ctx, provider)
		if err != nil || len(listed) == 0 {
			return cmp.Or(err, fmt.Errorf("%s lists no models; name one as %s/MODEL", provider.ID, provider.ID))
		}
		model = listed[0].ID
	}
	if _, err := llm.Service.Get(x.c).ResolveModelInfo(ctx, provider.ID, model); err != nil {
		return err
	}
	if provider.Local && !provider.Configured {
		if err := x.setup.Save(ctx, llm.ProviderDraft{Provider: provider.ID}); err != nil {
			return err
		}
	}
	if err := llm.DefaultModel.Get(x.c).SaveSelection(ctx, llm.Selection{Provider: provider.ID, Model: model}); err != nil {
		return err
	}
	fmt.Fprintf(x.out, "New sessions use %s.\n", inert.Text(provider.ID+"/"+model))
	if !provider.Usable && provider.KeyName != "" {
		fmt.Fprintf(x.out, "It still needs a key: set %s.\n", provider.KeyName)
	}
	return nil
}
