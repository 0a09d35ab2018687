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
	"sync/atomic"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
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

	// These concern a catalogue, web sockets and images, and have no effect.
	ModelOverrides            jsontext.Value `json:"modelOverrides,omitzero"`
	Transport                 string         `json:"transport"`
	WebsocketConnectTimeoutMs float64        `json:"websocketConnectTimeoutMs"`
	MaxRequestImageBytes      int            `json:"maxRequestImageBytes"`
	RequestImagePixelBudget   int            `json:"requestImagePixelBudget"`
	RequestImageMaxBytes      int            `json:"requestImageMaxBytes"`

	// Unknown holds the other keys, which another program that shares the home may know.
	Unknown map[string]jsontext.Value `json:",embed"`
}

// ModelConfig is one model of a provider.
type ModelConfig struct {
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	ContextWindow int      `json:"contextWindow"`
	MaxTokens     int      `json:"maxTokens"`
	Input         []string `json:"input"`
	// ReasoningEfforts is false, or maps each offered level to the provider's word for it.
	ReasoningEfforts jsontext.Value            `json:"reasoningEfforts,omitzero"`
	Compat           jsontext.Value            `json:"compat,omitzero"`
	Unknown          map[string]jsontext.Value `json:",embed"`
}

var levels = []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"}

type provider struct {
	ProviderConfig
	id      string
	models  []*model
	unknown []string
	warned  atomic.Bool
}

type model struct {
	llm.Model
	efforts map[string]string
	compat  llm.Compat
}

func readProvider(id string, raw jsontext.Value) (*provider, error) {
	defaults := ProviderConfig{Connection: defaultConnection(""), DefaultContextWindow: 262_144, DefaultMaxTokens: 32_768, DefaultInput: textOnly}
	config, err := kernel.DecodeConfig(defaults, raw)
	if err != nil {
		return nil, err
	}
	p := &provider{ProviderConfig: config, id: id}
	if err := cmp.Or(p.noteUnknown(config.Unknown, reflect.TypeOf(config)), p.check()); err != nil {
		return nil, err
	}
	for i, listed := range config.Models {
		m, err := p.readModel(listed)
		if err != nil {
			return nil, fmt.Errorf("models.%d: %w", i, err)
		}
		p.models = append(p.models, m)
	}
	return p, nil
}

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
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '-' && r != '.' && !isNameCharacter(r) }) {
			return errors.New("headers has a name that is not a header's; write Name: value")
		}
		if strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("headers.%s holds a line break or another control character", name)
		}
	}
	switch {
	case p.API == "" || p.BaseURL == "" || len(p.Models) == 0:
		return errors.New("a provider needs api (such as openai-completions), baseURL and models")
	case p.DefaultContextWindow <= 0 || p.DefaultMaxTokens <= 0:
		return errors.New("defaultContextWindow and defaultMaxTokens must be positive")
	case p.TimeoutMs < 0 || p.TimeoutMs > maxMilliseconds:
		return fmt.Errorf("timeoutMs must be between 1 and %d", maxMilliseconds)
	}
	return cmp.Or(p.validate(), oneOf("reasoning", p.Reasoning, levels...), oneOf("cacheRetention", p.CacheRetention, "none", "short", "long"))
}

func (p *provider) readModel(listed ModelConfig) (*model, error) {
	if err := p.noteUnknown(listed.Unknown, reflect.TypeOf(listed)); err != nil {
		return nil, err
	}
	if listed.ID == "" || listed.ContextWindow < 0 || listed.MaxTokens < 0 {
		return nil, errors.New("a model needs an id, and its sizes must be positive")
	}
	m := &model{Model: llm.Model{
		Provider: p.id, ID: listed.ID, Name: cmp.Or(listed.Name, listed.ID), InputModalities: p.DefaultInput,
		Context: &llm.ModelContext{ContextWindow: cmp.Or(listed.ContextWindow, p.DefaultContextWindow)}, DefaultMaxTokens: listed.MaxTokens,
	}}
	if len(listed.Input) > 0 {
		m.InputModalities = listed.Input
	}
	var err error
	if m.compat, err = readCompat(guessCompat(p.BaseURL, listed.ID), p.Compat, listed.Compat); err != nil {
		return nil, fmt.Errorf("compat: %w", err)
	}
	if err := m.readEfforts(listed.ReasoningEfforts, p.Reasoning); err != nil {
		return nil, fmt.Errorf("reasoningEfforts: %w", err)
	}
	return m, nil
}

func (m *model) readEfforts(raw jsontext.Value, preferred string) error {
	if len(raw) == 0 || raw.Kind() == 'f' || raw.Kind() == 'n' {
		return nil
	}
	if err := jsonx.Strict(raw, &m.efforts); err != nil {
		return err
	}
	for level, word := range m.efforts {
		if !slices.Contains(levels, level) {
			return fmt.Errorf("%q is not one of the levels %s", level, strings.Join(levels, ", "))
		}
		if word == "" && level != "off" {
			return fmt.Errorf("%s needs the provider's word for it, as in %s: %s", level, level, level)
		}
	}
	m.Reasoning = new(llm.ModelReasoning)
	for _, level := range levels {
		if _, offered := m.efforts[level]; offered {
			m.Reasoning.Efforts = append(m.Reasoning.Efforts, llm.Effort{ID: level, Name: strings.ToUpper(level[:1]) + level[1:]})
		}
	}
	if _, offered := m.efforts[preferred]; offered {
		m.Reasoning.DefaultEffort = preferred
	}
	return nil
}

func (p *provider) model(id string) (*model, error) {
	if at := slices.IndexFunc(p.models, func(m *model) bool { return m.ID == id }); at >= 0 {
		return p.models[at], nil
	}
	var ids []string
	for _, m := range p.models {
		ids = append(ids, m.ID)
	}
	return nil, llm.Fail("UNKNOWN_MODEL", "provider %s has no model %q in settings.yaml%s", p.id, id,
		cmp.Or(suggest.Hint(id, ids), "; add it to "+sectionOf(p.id)+".models"))
}

func (p *provider) route(m *model, request *llm.Request) *llm.Route {
	route := &llm.Route{
		Model: m.Model, Compat: m.compat, Headers: p.Headers, Timeout: milliseconds(p.TimeoutMs),
		BaseURL: p.BaseURL, URLOrigin: sectionOf(p.id) + ".baseURL in settings.yaml",
		CacheRetention: cmp.Or(p.CacheRetention, "short"), FallbackMaxTokens: p.DefaultMaxTokens,
	}
	level := request.ReasoningEffort
	if _, offered := m.efforts["off"]; offered && request.Purpose == "session-title" {
		level = "off"
	}
	if word, offered := m.efforts[level]; offered {
		route.Thinking = &llm.Thinking{Enabled: level != "off", Effort: word, Budget: p.ThinkingBudgets[level]}
	}
	return route
}
