package providers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/catalog"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
)

// ProviderConfig is one entry of llm-pi-ai's providers.
type ProviderConfig struct {
	Connection
	API                  string            `json:"api"`
	DisplayName          string            `json:"displayName"`
	Headers              map[string]string `json:"headers"`
	Models               []ModelConfig     `json:"models"`
	DefaultContextWindow int               `json:"defaultContextWindow"`
	DefaultMaxTokens     int               `json:"defaultMaxTokens"`
	DefaultInput         []string          `json:"defaultInput"`
	Reasoning            string            `json:"reasoning"`
	ThinkingBudgets      map[string]int    `json:"thinkingBudgets"`
	CacheRetention       string            `json:"cacheRetention"`
	TimeoutMs            float64           `json:"timeoutMs"`
	Compat               jsontext.Value    `json:"compat,omitzero"`

	// ModelOverrides changes single models of a ready provider, by id.
	ModelOverrides map[string]ModelConfig `json:"modelOverrides"`

	MaxRequestImageBytes    int `json:"maxRequestImageBytes"`
	RequestImagePixelBudget int `json:"requestImagePixelBudget"`
	RequestImageMaxBytes    int `json:"requestImageMaxBytes"`

	// These concern web sockets, and have no effect.
	Transport                 string  `json:"transport"`
	WebsocketConnectTimeoutMs float64 `json:"websocketConnectTimeoutMs"`

	// Unknown holds the other keys, which another program that shares the home may know.
	Unknown map[string]jsontext.Value `json:",embed"`
}

var errIncomplete = errors.New("a provider needs api (such as openai-completions), baseURL and models")

type provider struct {
	ProviderConfig
	id, section, urlOrigin string
	ready                  ready
	models                 sync.Map // *model by id
	unknown                []string
	warned                 atomic.Bool
}

// readProvider lays settings over a ready entry, which may be the zero one. It loads no catalogue.
func readProvider(id, section string, entry ready, raw jsontext.Value) (*provider, error) {
	p := &provider{id: id, section: section, ready: entry, urlOrigin: section + ".baseURL in settings.yaml"}
	if err := p.read(raw); err != nil {
		return nil, invalid("settings.yaml: %s: %v", section, err)
	}
	return p, nil
}

func (p *provider) read(raw jsontext.Value) (err error) {
	if p.ProviderConfig, err = kernel.DecodeConfig(p.ready.defaults(), raw); err != nil {
		return err
	}
	if address, variable := p.ready.address(); p.BaseURL == "" {
		p.BaseURL, p.urlOrigin = address, cmp.Or(variable, p.urlOrigin)
	}
	if err := cmp.Or(p.noteUnknown(p.Unknown, reflect.TypeFor[ProviderConfig]()), p.check(), p.checkModel(ModelConfig{ID: "any"})); err != nil {
		return err
	}
	for i, listed := range p.Models {
		if err := p.checkModel(listed); err != nil {
			return fmt.Errorf("models.%d: %w", i, err)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.ModelOverrides)) {
		override := p.ModelOverrides[id]
		override.ID = id
		if err := p.checkModel(override); err != nil {
			return fmt.Errorf("modelOverrides.%s: %w", id, err)
		}
	}
	return nil
}

func (p *provider) checkModel(listed ModelConfig) error {
	_, err := p.describe(listed, catalog.Model{})
	return cmp.Or(p.noteUnknown(listed.Unknown, reflect.TypeOf(listed)), err)
}

// atHome reports whether a ready provider is at its own address and not behind a relay.
func (p *provider) atHome() bool { return origin(p.BaseURL) == origin(p.ready.baseURL) }

// noteUnknown refuses the keys that are a slip or cannot be honoured, and notes the rest.
func (p *provider) noteUnknown(keys map[string]jsontext.Value, owner reflect.Type) error {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		var known []string
		for _, field := range reflect.VisibleFields(owner) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			known = append(known, name)
		}
		switch hint, setting := suggest.Hint(key, known), strings.ToLower(key+string(keys[key])); {
		case strings.Contains(strings.ToLower(key), "auth") && strings.Contains(setting, "oauth"):
			return fmt.Errorf("this provider takes an API key, not OAuth; remove %q and set apiKeyEnv or apiKey", key)
		case key == "maxRetries" || key == "maxRetryDelayMs":
			return fmt.Errorf("%s is not a key here; set retryPolicy.maxRetries or retryPolicy.backoff.maxDelayMs", key)
		case hint != "":
			return fmt.Errorf("unknown key %q%s", key, hint)
		}
		p.unknown = append(p.unknown, strconv.Quote(key))
	}
	return nil
}

// passedOver returns the unknown keys, the first time that it is called.
func (p *provider) passedOver() []string {
	if p.warned.Swap(true) {
		return nil
	}
	return p.unknown
}

func (p *provider) check() error {
	for name, value := range p.Headers {
		if name == "" || strings.ContainsFunc(name, notInID) {
			return errors.New("headers has a name that is not a header's; write Name: value")
		}
		if strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("headers.%s holds a line break or another control character", name)
		}
	}
	switch {
	case p.API == "" || p.BaseURL == "":
		return errIncomplete
	case len(p.Models) > 0 && len(p.ModelOverrides) > 0:
		return errors.New("models replaces the catalogue and modelOverrides changes it; keep one of them")
	case min(p.MaxRequestImageBytes, p.RequestImagePixelBudget, p.RequestImageMaxBytes) <= 0:
		return errors.New("the limits on images must be positive")
	case p.DefaultContextWindow <= 0 || p.DefaultMaxTokens <= 0:
		return errors.New("defaultContextWindow and defaultMaxTokens must be positive")
	case p.TimeoutMs < 0 || p.TimeoutMs > maxMilliseconds:
		return fmt.Errorf("timeoutMs must be between 1 and %d", maxMilliseconds)
	}
	return cmp.Or(p.validate(), oneOf("reasoning", p.Reasoning, levels...), oneOf("cacheRetention", p.CacheRetention, "none", "short", "long"))
}

func (p *provider) route(m llm.Model) *llm.Route {
	return &llm.Route{
		Model: m, Headers: p.Headers, Timeout: milliseconds(p.TimeoutMs), BaseURL: p.BaseURL, URLOrigin: p.urlOrigin,
		CacheRetention: cmp.Or(p.CacheRetention, "short"),
	}
}

func (p *provider) routeFor(c *kernel.Context, m *model, request *llm.Request) *llm.Route {
	route := p.route(m.Model)
	route.Compat, route.Thinking = m.compat, p.thinking(m, request)
	route.FallbackMaxTokens = cmp.Or(min(m.outputLimit, maxFallbackTokens), p.DefaultMaxTokens)
	route.Images = imagesFor(c, &m.Model, llm.ImageLimits{
		MaxPixels: p.RequestImagePixelBudget, MaxDimension: maxImageSide, MaxBytes: p.RequestImageMaxBytes,
		MaxCount: maxImages, MaxTotalBytes: p.MaxRequestImageBytes,
	})
	return route
}
