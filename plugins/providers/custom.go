package providers

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/completions"
	"github.com/dsh/dsh/kernel"
)

const customSection = "llm-pi-ai"

// Custom is the llm-pi-ai row: the providers that the user describes.
var Custom = kernel.Define(kernel.Spec[CustomConfig]{
	Name:  "@deepseek-ai/dsh-llm-pi-ai",
	Needs: []kernel.Dep{llm.Service},
	Setup: setUpCustom,
})

// CustomConfig is the config of the llm-pi-ai row, and its section of the settings.
type CustomConfig struct {
	// Providers holds a [ProviderConfig] for each id. Each is read when it is
	// first used, so that a bad one fails alone.
	Providers map[string]jsontext.Value `json:"providers,omitzero"`
}

func setUpCustom(c *kernel.Context, row CustomConfig) error {
	config, err := settings.Bind(c, customSection, row)
	if err != nil {
		return err
	}
	a := &custom{
		c: c, config: config,
		builtIn: map[string]llm.Protocol{completions.Name: new(completions.Protocol)},
		added:   kernel.NewTable[llm.Protocol](c, kernel.TableOptions{Kind: "model protocol"}),
	}
	settings.Updated.On(c, func(update settings.Update) {
		if update.Namespace == customSection {
			llm.AdaptersUpdated.Emit(c, kernel.Args{})
		}
	})
	if _, err := llm.Service.Get(c).RegisterAdapter(c, nil, a); err != nil {
		return err
	}
	return llm.ProtocolService.Provide(c, a)
}

type custom struct {
	c       *kernel.Context
	config  func() *CustomConfig
	builtIn map[string]llm.Protocol
	added   *kernel.Table[llm.Protocol]
	last    atomic.Pointer[directory]
}

// directory is the providers of one version of the settings.
type directory struct {
	config    *CustomConfig
	ids       []string
	providers map[string]func() (*provider, error)
}

func (a *custom) directory() *directory {
	config := a.config()
	if d := a.last.Load(); d != nil && d.config == config {
		return d
	}
	d := &directory{config, slices.Sorted(maps.Keys(config.Providers)), map[string]func() (*provider, error){}}
	for id, raw := range config.Providers {
		d.providers[id] = sync.OnceValues(func() (*provider, error) {
			p, err := readProvider(id, raw)
			if err != nil {
				return nil, llm.Fail(llm.CodeInvalidConfig, "settings.yaml: %s: %v", sectionOf(id), err)
			}
			return p, nil
		})
	}
	a.last.Store(d)
	return d
}

func sectionOf(id string) string { return customSection + ".providers." + id }

func (a *custom) provider(id string) (*provider, error) {
	if read := a.directory().providers[id]; read != nil {
		return read()
	}
	return nil, llm.Fail(llm.CodeNoAdapter, "%s is no longer in settings.yaml", sectionOf(id))
}

func (a *custom) Register(c *kernel.Context, name string, protocol llm.Protocol) (kernel.Dispose, error) {
	return a.added.Add(c.In(nil), name, protocol)
}

func (a *custom) Providers() []string { return a.directory().ids }

func (a *custom) ProviderInfo(id string) llm.Provider {
	info := llm.Provider{ID: id, Name: id}
	if p, err := a.provider(id); err == nil {
		info.Name = cmp.Or(p.DisplayName, id)
	}
	return info
}

func (a *custom) ProviderRetryPolicy(id string) *llm.RetryPolicy {
	p, err := a.provider(id)
	if err != nil {
		return nil
	}
	return p.retryPolicy()
}

func (a *custom) ListModels(_ context.Context, id string) ([]llm.Model, error) {
	p, err := a.provider(id)
	if err != nil {
		return nil, err
	}
	models := make([]llm.Model, len(p.models))
	for i, m := range p.models {
		models[i] = m.Model
	}
	return models, nil
}

func (a *custom) find(providerID, modelID string) (*provider, *model, error) {
	p, err := a.provider(providerID)
	if err != nil {
		return nil, nil, err
	}
	m, err := p.model(modelID)
	return p, m, err
}

func (a *custom) ResolveModel(_ context.Context, providerID, modelID string) (llm.Model, error) {
	_, m, err := a.find(providerID, modelID)
	if err != nil {
		return llm.Model{}, err
	}
	return m.Model, nil
}

func (a *custom) Stream(ctx context.Context, request *llm.Request) iter.Seq[llm.Chunk] {
	p, m, err := a.find(request.Provider, request.Model)
	if err != nil {
		return failed(err)
	}
	section, protocol := sectionOf(p.id), a.builtIn[p.API]
	if added := a.added.Get(nil, p.API); added != nil {
		protocol = added.Value
	}
	if protocol == nil {
		return failed(llm.Fail("UNSUPPORTED_API", "settings.yaml: %s: no plugin speaks the api %q; use %s if the provider offers it",
			section, p.API, completions.Name))
	}
	for _, key := range p.passedOver() {
		a.c.Log().Warn("settings.yaml: " + section + ": unknown key " + key + " is passed over")
	}
	return p.send(ctx, a.c, section, protocol, p.route(m, request), request)
}
