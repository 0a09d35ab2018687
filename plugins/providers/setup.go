package providers

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// testWait is long enough for a local server to load its model.
const testWait = 2 * time.Minute

// Setup is the llm-setup row. It configures the providers of whichever of llm-deepseek and llm-pi-ai are running.
var Setup = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:llm-setup",
	Needs: []kernel.Dep{llm.Service, settings.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error { return llm.SetupService.Provide(c, &setup{c}) },
})

type setup struct{ c *kernel.Context }

// place is where a provider's settings are, and what they say now.
type place struct {
	id, namespace string
	path          []string
	ready         ready
	// raw is a [ProviderConfig], the row's config included.
	raw        jsontext.Value
	configured bool
}

func (l *place) read(raw jsontext.Value) (*provider, error) {
	return readProvider(l.id, strings.Join(append([]string{l.namespace}, l.path...), "."), l.ready, raw)
}

// places lists DeepSeek, the ready entries and the user's own.
func (s *setup) places() (places []place) {
	store := settings.Service.Get(s.c)
	if config, _ := jsonx.Convert[*DeepSeekConfig](store.Get(deepSeekSection)); config != nil { // nil if the row is not running
		places = append(places, place{
			id: deepSeekID, namespace: deepSeekSection, ready: deepSeekEntry(config),
			raw: jsonx.Must(config.Connection), configured: len(store.Stored(deepSeekSection)) > len("{}"),
		})
	}
	if a := s.custom(); a != nil {
		d := a.directory()
		for _, id := range d.ids {
			raw, configured := d.config.Providers[id]
			places = append(places, place{id, customSection, []string{"providers", id}, readyEntry(id), raw, configured})
		}
	}
	return places
}

func (s *setup) custom() *custom {
	protocols, _ := llm.ProtocolService.Lookup(s.c)
	a, _ := protocols.(*custom)
	return a
}

// place returns an empty one for a new provider.
func (s *setup) place(id string) place {
	places := s.places()
	if at := slices.IndexFunc(places, func(l place) bool { return l.id == id }); at >= 0 {
		return places[at]
	}
	return place{id: id, namespace: customSection, path: []string{"providers", id}, ready: readyEntry(id)}
}

// foreign returns the entry of a provider that another plugin serves and keeps the settings of, or nil.
func (s *setup) foreign(id string) *llm.ConfigurableProvider {
	entries := llm.Service.Get(s.c).ListConfigurableProviders()
	if at := slices.IndexFunc(entries, func(e llm.ConfigurableProvider) bool { return e.Provider == id }); at >= 0 {
		return &entries[at]
	}
	return nil
}

func (s *setup) List(ctx context.Context) ([]llm.ProviderStatus, error) {
	list := []llm.ProviderStatus{}
	for _, l := range s.places() {
		if s.foreign(l.id) == nil {
			list = append(list, s.status(ctx, l))
		}
	}
	models := llm.Service.Get(s.c)
	for _, served := range models.ListProviders() {
		if !slices.ContainsFunc(list, func(status llm.ProviderStatus) bool { return status.ID == served.ID }) {
			list = append(list, llm.ProviderStatus{ID: served.ID, Name: served.Name, Usable: true, Plugin: true})
		}
	}
	return list, nil
}

func (s *setup) status(ctx context.Context, l place) llm.ProviderStatus {
	status := llm.ProviderStatus{
		ID: l.id, Name: cmp.Or(l.ready.name, l.id), Ready: l.ready.id != "", Configured: l.configured,
		Local: l.ready.local(), KeyURL: l.ready.keyURL,
	}
	p, err := l.read(l.raw)
	if err != nil {
		status.Problem = err.Error()
		return status
	}
	status.Name, status.API, status.BaseURL = cmp.Or(p.DisplayName, l.id), p.API, shownURL(p.BaseURL)
	status.KeyName, status.DefaultModel = p.APIKeyEnv, p.defaultModel()
	for _, m := range p.Models {
		status.Models = append(status.Models, llm.DiscoveredModel{ID: m.ID, Name: m.Name, ContextWindow: m.ContextWindow, MaxTokens: m.MaxTokens})
	}
	key, err := p.key(ctx, s.c)
	switch {
	case err != nil:
		status.Problem = err.Error()
	case key != nil:
		status.Usable, status.MaskedKey, status.KeySource = true, mask(key.Value), key.Source
	default:
		status.Usable = p.APIKeyEnv == "" && l.configured
	}
	return status
}

func (p *provider) defaultModel() string {
	if len(p.Models) > 0 {
		return p.Models[0].ID
	}
	return p.ready.defaultModel
}

// mask shows the end of a key only if that is a small part of it.
func mask(key string) string {
	if letters := []rune(strings.TrimSpace(key)); len(letters) >= 20 {
		return "…" + string(letters[len(letters)-4:])
	}
	return "…"
}

func (s *setup) Discover(ctx context.Context, draft llm.ProviderDraft) ([]llm.DiscoveredModel, error) {
	if entry := s.foreign(draft.Provider); entry != nil {
		return llm.Service.Get(s.c).DiscoverModels(ctx, entry.Namespace,
			llm.DiscoveryRequest{Provider: draft.Provider, BaseURL: draft.BaseURL, API: draft.API, APIKey: draft.APIKey})
	}
	trial, err := s.try(draft)
	if err != nil {
		return nil, err
	}
	return trial.discover(ctx, s.c)
}

func (s *setup) Test(ctx context.Context, draft llm.ProviderDraft, model string) (llm.TestResult, error) {
	ctx, cancel := context.WithTimeout(ctx, testWait)
	defer cancel()
	request := &llm.Request{Messages: []*llm.Message{llm.UserText("Reply with the word OK.")}, Purpose: forTitle}
	request.Provider, request.Model, request.MaxTokens = draft.Provider, model, 32
	started := time.Now()
	reply, err := s.ask(ctx, draft, request)
	if err != nil {
		return llm.TestResult{}, llm.FailureOf(err)
	}
	if failure := reply.Reason().Failure; failure != nil {
		if ctx.Err() == context.DeadlineExceeded {
			failure = llm.Fail(llm.CodeTimeout, "%s: no answer came within %v", draft.Provider, time.Since(started).Round(time.Second))
		}
		return llm.TestResult{}, failure
	}
	return llm.TestResult{Model: request.Model, Milliseconds: int(time.Since(started).Milliseconds())}, nil
}

// ask fills in the request's model if it has none.
func (s *setup) ask(ctx context.Context, draft llm.ProviderDraft, request *llm.Request) (*llm.Reply, error) {
	if models := llm.Service.Get(s.c); s.servedElsewhere(draft.Provider) {
		if listed, _ := models.ListModels(ctx, draft.Provider); request.Model == "" && len(listed) > 0 { // without a list, the request says what is wrong
			request.Model = listed[0].ID
		}
		return llm.Collect(models.Stream(ctx, request)), nil
	}
	trial, err := s.try(draft)
	if err != nil {
		return nil, err
	}
	if request.Model = cmp.Or(request.Model, trial.defaultModel()); request.Model == "" {
		found, err := trial.someModels(ctx, s.c)
		if err != nil {
			return nil, err
		}
		request.Model = found[0].ID
	}
	return llm.Collect(cmp.Or(s.custom(), newCustom(s.c)).stream(ctx, trial.provider, request)), nil
}

// servedElsewhere reports whether a provider belongs to another plugin's adapter.
func (s *setup) servedElsewhere(id string) bool {
	ours := slices.ContainsFunc(s.places(), func(l place) bool { return l.id == id })
	return s.foreign(id) != nil || !ours && slices.ContainsFunc(llm.Service.Get(s.c).ListProviders(), func(p llm.Provider) bool { return p.ID == id })
}
