package modelscli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/jsonx"
)

// print writes value as JSON if that was asked for, and otherwise rows as a table.
func (x *command) print(value any, rows [][]string) error {
	if x.json {
		_, err := fmt.Fprintf(x.out, "%s\n", jsonx.Must(value))
		return err
	}
	table := tabwriter.NewWriter(x.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(inert.Text(cell)), " ")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

func mark(isDefault bool) string {
	if isDefault {
		return "*"
	}
	return ""
}

func (x *command) listProviders() error {
	rows := [][]string{{"", "PROVIDER", "MODEL", "STATE"}}
	for _, p := range x.providers {
		model := p.DefaultModel
		if p.ID == x.current.Provider {
			model = x.current.Model
		}
		rows = append(rows, []string{mark(p.ID == x.current.Provider), p.ID, cmp.Or(model, "-"), state(p)})
	}
	return x.print(x.providers, rows)
}

func state(p llm.ProviderStatus) string {
	switch {
	case p.Problem != "":
		return p.Problem
	case p.Plugin:
		return "from a plugin"
	case p.MaskedKey != "":
		return fmt.Sprintf("key %s (%s)", p.MaskedKey, p.KeySource)
	case p.KeyName != "":
		return "needs " + p.KeyName
	}
	return "no key needed, at " + p.BaseURL
}

// models asks a local server itself, as the registry leaves one alone until it is in use.
func (x *command) models(ctx context.Context, provider llm.ProviderStatus) ([]llm.Model, error) {
	registry := llm.Service.Get(x.c)
	if !provider.Local || provider.Configured {
		return registry.ListModels(ctx, provider.ID)
	}
	found, err := x.setup.Discover(ctx, llm.ProviderDraft{Provider: provider.ID})
	models := make([]llm.Model, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		models[i], err = registry.ResolveModelInfo(ctx, provider.ID, found[i].ID)
	}
	return models, err
}

func (x *command) listModels(ctx context.Context, name string) error {
	provider, _, err := x.find(name)
	if err != nil {
		return err
	}
	models, err := x.models(ctx, provider)
	if err != nil {
		return err
	}
	if len(models) == 0 && !provider.Usable {
		return fmt.Errorf("%s %s", provider.ID, state(provider))
	}
	rows := [][]string{{"", "MODEL", "WINDOW", "INPUT", "$/M IN, OUT", "EFFORTS"}}
	for _, m := range models {
		window := "-"
		if m.Context != nil {
			window = usage.FormatTokens(m.Context.ContextWindow)
		}
		isDefault := provider.ID == x.current.Provider && m.ID == x.current.Model
		rows = append(rows, []string{mark(isDefault), m.ID, window, strings.Join(m.InputModalities, ","), x.price(provider.ID, m.ID), efforts(m)})
	}
	return x.print(models, rows)
}

func (x *command) price(provider, model string) string {
	if ledger, ok := usage.Service.Lookup(x.c); ok {
		if price := ledger.Price(provider, model, time.Now().UnixMilli()); price != nil {
			return fmt.Sprintf("%.4g, %.4g", price.Input, price.Output)
		}
	}
	return "-"
}

func efforts(m llm.Model) string {
	var ids []string
	for _, effort := range cmp.Or(m.Reasoning, &llm.ModelReasoning{}).Efforts {
		ids = append(ids, effort.ID)
	}
	return cmp.Or(strings.Join(ids, ","), "-")
}
