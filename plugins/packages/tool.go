package packages

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/packages"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

//go:embed install.md
var installDescription string

type installArgs struct {
	Source string `json:"source" jsonschema:"Git or tarball URL, npm name, or folder."`
}

// Tool is the row tool-install-plugin.
var Tool = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:tool-install-plugin",
	Needs: []kernel.Dep{tool.Service, packages.Service, launch.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		definition := tool.Define(tool.Spec[installArgs, string]{
			Name: "install_plugin", Description: installDescription, Effects: tool.AnyEffects,
			Run: func(ctx context.Context, call *tool.Call, args installArgs) (string, error) {
				return installFor(ctx, c, call, args.Source)
			},
			CallCard: func(args installArgs) *tool.Card {
				return &tool.Card{Card: tool.GenericCard, Kind: "fetch", Title: "Install plugin " + args.Source}
			},
		})
		definition.Offered = func(a agent.Agent) bool { return agent.Parent(a) == nil && launch.Service.Get(c).Profile != "" }
		_, err := tool.Service.Get(c).Register(c.AsFallback(), definition)
		return err
	},
})

func installFor(ctx context.Context, c *kernel.Context, call *tool.Call, text string) (string, error) {
	service, profile := packages.Service.Get(c), launch.Service.Get(c).Profile
	// A link would let the agent change the code afterwards.
	options := packages.Options{Cwd: call.Cwd(), Copy: true}
	options.Consent = func(ctx context.Context, scripts []packages.Script) (bool, error) {
		return human.Require(ctx, c, call, describeScripts(scripts), nil) == nil, context.Cause(ctx)
	}
	source, err := service.Locate(text, options)
	if err != nil {
		return "", tool.InvalidArgs("%v", err)
	}
	reason := fmt.Sprintf("Install the plugin %s (%s) into profile %s. Its code runs outside the sandbox, now and at every start.", source.Address, source.Kind, profile)
	if err := human.Require(ctx, c, call, reason, nil); err != nil {
		return "", fmt.Errorf("not installed: %w; the user can run: dsh plugin --profile %s add SOURCE", err, profile)
	}
	installed, err := service.Add(ctx, []string{text}, options)
	if err != nil {
		return "", fmt.Errorf("not installed: %w", err)
	}
	return summary(installed, profile), nil
}
