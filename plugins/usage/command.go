package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/kernel"
)

var command = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:usage/command",
	Needs: []kernel.Dep{usage.Service, human.CommandService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		show := func(_ context.Context, in human.Invocation) (human.CommandResult, error) {
			return human.Success(describe(usage.Service.Get(c).Of(in.Agent.Session())))
		}
		return errors.Join(
			human.Offer(c, human.CommandInfo{Name: "usage", Description: "Show this session's tokens, cache hits, cost and context use"}, show),
			human.Offer(c, human.CommandInfo{Name: "cost", Description: "The same as /usage"}, show))
	},
})

func describe(report usage.Report) string {
	lines := []string{"Session: " + report.Line()}
	for _, part := range report.Parts {
		lines = append(lines, fmt.Sprintf("  %s/%s, %s: %s", part.Provider, part.Model, cmp.Or(part.Purpose, "conversation"), part.Line()))
	}
	if use := report.Context; use.Window > 0 {
		lines = append(lines, fmt.Sprintf("Context: %s of %s (%d%%)",
			usage.FormatTokens(use.Tokens), usage.FormatTokens(use.Window), 100*use.Tokens/use.Window))
	}
	if report.TokensPerSecond > 0 {
		lines = append(lines, fmt.Sprintf("Speed: %.0f tokens a second", report.TokensPerSecond))
	}
	if len(report.Unpriced) > 0 {
		lines = append(lines, fmt.Sprintf("No price is known for %s; add it under usage.prices in settings.yaml.", strings.Join(report.Unpriced, ", ")))
	}
	if report.Unreported > 0 {
		lines = append(lines, fmt.Sprintf("The provider reported no usage for %d of the requests.", report.Unreported))
	}
	return strings.Join(lines, "\n")
}
