package tui

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/plugins/tui/editor"
	"github.com/dsh/dsh/plugins/tui/paint"
)

// ensureProvider is the first run: it sets up a provider if the session's lacks its key.
func (u *ui) ensureProvider(ctx context.Context) error {
	setup, ok := llm.SetupService.Lookup(u.c)
	if !ok {
		return nil
	}
	providers, err := setup.List(ctx)
	current := u.agent().Model().Provider
	if err != nil || !slices.ContainsFunc(providers, func(p llm.ProviderStatus) bool { return p.ID == current && !p.Usable }) {
		return err
	}
	u.note("dsh needs a model to work with. /login comes back to this.")
	return u.login(ctx, "")
}

// login asks for a provider and its key, and stores them once a request has succeeded.
func (u *ui) login(ctx context.Context, _ string) error {
	setup, ok := llm.SetupService.Lookup(u.c)
	if !ok {
		return errors.New("no plugin provides the service llmSetup; put the key in the environment")
	}
	providers, err := setup.List(ctx)
	if err != nil {
		return err
	}
	p, draft, err := u.pickProvider(ctx, providers)
	if err != nil {
		return err
	}
	for problem := error(nil); ; {
		if problem != nil || !p.Local && p.KeySource != "env" {
			if draft.APIKey, err = u.choose(ctx, keyDialog(p, problem)); err != nil {
				return err
			}
		}
		var model string
		model, problem = u.try(ctx, setup, draft, p.DefaultModel)
		switch {
		case problem == nil:
			return u.adopt(ctx, setup, p, draft, model)
		case p.Local || p.KeySource == "env" || draft.BaseURL != "" && !aboutKey(problem) || errors.Is(problem, errDismissed) || ctx.Err() != nil:
			return problem
		}
	}
}

// aboutKey reports whether another key could help.
func aboutKey(problem error) bool {
	failure, ok := errors.AsType[*llm.Failure](problem)
	return ok && (failure.Code == llm.CodeAuth || failure.Code == llm.CodeMissingCredential)
}

func (u *ui) pickProvider(ctx context.Context, providers []llm.ProviderStatus) (p llm.ProviderStatus, draft llm.ProviderDraft, err error) {
	var usable, others []option
	for _, p := range providers {
		switch o := (option{label: p.Name, value: p.ID}); {
		case p.Usable:
			o.detail = "ready " + p.MaskedKey
			usable = append(usable, o)
		case p.Local:
			o.detail = "on this machine"
			fallthrough
		default:
			others = append(others, o)
		}
	}
	const other = "another server"
	id, err := u.pick(ctx, "Choose a provider", "", slices.Concat(usable, others, []option{{label: "Another server", detail: "with OpenAI's API", value: other}}))
	if err != nil {
		return p, draft, err
	}
	if id != other {
		return providers[slices.IndexFunc(providers, func(p llm.ProviderStatus) bool { return p.ID == id })], llm.ProviderDraft{Provider: id}, nil
	}
	return u.describeServer(ctx, providers)
}

// describeServer asks for an address, and names the provider after its host.
func (u *ui) describeServer(ctx context.Context, providers []llm.ProviderStatus) (llm.ProviderStatus, llm.ProviderDraft, error) {
	for title, typed := "The server's address", ""; ; title = "The server's address, starting with http:// or https://" {
		d := &dialog{title: title, field: "https://example.com/v1"}
		d.editor.Set(typed)
		var err error
		if typed, err = u.choose(ctx, d); err != nil {
			return llm.ProviderStatus{}, llm.ProviderDraft{}, err
		}
		address, err := url.Parse(typed)
		if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
			continue
		}
		p := llm.ProviderStatus{ID: cut.Head(strings.Map(idCharacter, address.Host), 64), Name: address.Host}
		if i := slices.IndexFunc(providers, func(known llm.ProviderStatus) bool { return known.ID == p.ID }); i >= 0 {
			p.MaskedKey = providers[i].MaskedKey
		}
		return p, llm.ProviderDraft{Provider: p.ID, BaseURL: typed}, nil
	}
}

func idCharacter(r rune) rune {
	if r == '.' || r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return unicode.ToLower(r)
	}
	return '-'
}

func keyDialog(p llm.ProviderStatus, problem error) *dialog {
	text := "It is tried with one small request, then stored where only you can read it."
	if p.KeyURL != "" {
		text += "\nGet one at " + paint.Underline.On(paint.OneLine(p.KeyURL))
	}
	if problem != nil {
		text = paint.Red.On(paint.Clean(problem.Error()))
	}
	d := &dialog{title: "The key for " + p.Name, field: "paste the key", editor: editor.Editor{Masked: true}}
	if d.body = func(width int) []string { return paint.Wrap(text, width) }; p.MaskedKey != "" {
		d.field = "paste a key, or press enter to keep " + paint.OneLine(p.MaskedKey)
	} else if !p.Ready {
		d.field = "paste the key, or press enter if it needs none"
	}
	return d
}

// try sends a request to a model, which the user picks if there is none to suggest.
func (u *ui) try(ctx context.Context, setup llm.Setup, draft llm.ProviderDraft, model string) (string, error) {
	ctx, done := u.busy(ctx, "a test of the provider")
	defer done()
	if model == "" {
		found, err := setup.Discover(ctx, draft)
		if err != nil {
			return "", err
		}
		var options []option
		for _, m := range found {
			options = append(options, option{label: m.ID, detail: m.Name, value: m.ID})
		}
		if model, err = u.pick(ctx, "Choose a model", "", options); err != nil {
			return "", err
		}
	}
	result, err := setup.Test(ctx, draft, model)
	return result.Model, err
}

func (u *ui) adopt(ctx context.Context, setup llm.Setup, p llm.ProviderStatus, draft llm.ProviderDraft, model string) error {
	if !p.Usable || draft.APIKey != "" {
		if err := setup.Save(ctx, draft); err != nil {
			return err
		}
	}
	chosen := llm.Selection{Provider: p.ID, Model: model}
	if defaults, ok := llm.DefaultModel.Lookup(u.c); ok {
		if err := defaults.SaveSelection(ctx, chosen); err != nil {
			return err
		}
	}
	if err := driver.ChooseModel(u.agent(), chosen); err != nil {
		return err
	}
	u.note(fmt.Sprintf("%s works, and %s is now the default model.", p.Name, model))
	u.refresh()
	return nil
}
