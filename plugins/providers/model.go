package providers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/catalog"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/suggest"
)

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

// forTitle is the purpose of the requests that are spared reasoning.
const forTitle = "session-title"

// maxFallbackTokens keeps a limit that nobody chose from taking much of the window.
const maxFallbackTokens = 64_000

var (
	levels = []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"}
	// budgets are the tokens of thinking for each of levels, where a model wants a number.
	budgets = []int{0, 1024, 2048, 8192, 16_384, 32_768, 60_000}
)

type model struct {
	llm.Model
	efforts map[string]string
	compat  llm.Compat
	// outputLimit is the catalogue's, or zero.
	outputLimit int
}

// modelIDs lists the models that the provider is known to have.
func (p *provider) modelIDs() (ids []string) {
	for _, listed := range p.Models {
		ids = append(ids, listed.ID)
	}
	if ids != nil {
		return ids
	}
	for _, known := range catalog.Models(p.ready.catalog) {
		ids = append(ids, known.ID)
	}
	for _, id := range append(slices.Sorted(maps.Keys(p.ModelOverrides)), p.ready.defaultModel) {
		if id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// model describes a listed model. A ready provider without a list takes any id, as it outruns the catalogue.
func (p *provider) model(id string) (*model, error) {
	if kept, ok := p.models.Load(id); ok {
		return kept.(*model), nil
	}
	listed := p.ModelOverrides[id]
	if at := slices.IndexFunc(p.Models, func(m ModelConfig) bool { return m.ID == id }); at >= 0 {
		listed = p.Models[at]
	} else if len(p.Models) > 0 {
		return nil, llm.Fail("UNKNOWN_MODEL", "provider %s has no model %q in settings.yaml%s", p.id, id,
			cmp.Or(suggest.Hint(id, p.modelIDs()), "; add it to "+p.section+".models"))
	}
	listed.ID = id
	m, err := p.describe(listed, p.known(id))
	if err == nil {
		p.models.Store(id, m)
	}
	return m, err
}

// known returns what the catalogue says of a model, which may be nothing.
func (p *provider) known(id string) catalog.Model {
	if known := catalog.Find(p.ready.catalog, id); known != nil {
		return *known
	}
	if like := catalog.Find(p.ready.catalog, p.ready.defaultModel); like != nil && p.ready.sole && p.atHome() {
		// Its own efforts are safer than the default's, which it may refuse.
		guess := *like
		guess.Name, guess.DefaultReasoningEffort = id, ""
		return guess
	}
	return catalog.Model{}
}

func (p *provider) describe(listed ModelConfig, known catalog.Model) (*model, error) {
	if listed.ID == "" || listed.ContextWindow < 0 || listed.MaxTokens < 0 {
		return nil, errors.New("a model needs an id, and its sizes must be positive")
	}
	m := &model{outputLimit: int(known.DefaultMaxTokens), Model: llm.Model{
		Provider: p.id, ID: listed.ID, Name: cmp.Or(listed.Name, known.Name, listed.ID), InputModalities: p.DefaultInput,
		Context:          &llm.ModelContext{ContextWindow: cmp.Or(listed.ContextWindow, int(known.ContextWindow), p.DefaultContextWindow)},
		DefaultMaxTokens: listed.MaxTokens,
	}}
	if len(listed.Input) > 0 {
		m.InputModalities = listed.Input
	} else if known.SupportsImages {
		m.InputModalities = textAndImages
	}
	var err error
	if m.compat, err = readCompat(guessCompat(p.API, p.BaseURL, listed.ID), p.ready.compat(), p.Compat, listed.Compat); err != nil {
		return nil, fmt.Errorf("compat: %w", err)
	}
	if m.efforts, err = readEfforts(listed.ReasoningEfforts, p.knownEfforts(known, m.compat)); err != nil {
		return nil, fmt.Errorf("reasoningEfforts: %w", err)
	}
	m.offerEfforts(p.Reasoning, known.DefaultReasoningEffort)
	return m, nil
}

func (p *provider) knownEfforts(known catalog.Model, compat llm.Compat) map[string]string {
	if !known.CanReason {
		return nil
	}
	words, efforts := known.ReasoningLevels, map[string]string{}
	if len(words) == 0 {
		words = []string{"low", "medium", "high"}
	}
	for _, word := range words {
		efforts[strings.Replace(word, "none", "off", 1)] = word
	}
	if p.API == llm.AnthropicMessages && !compat.ForceAdaptiveThinking {
		efforts["off"] = ""
	}
	return efforts
}

func readEfforts(raw jsontext.Value, known map[string]string) (efforts map[string]string, err error) {
	switch {
	case len(raw) == 0 || raw.Kind() == 'n':
		return known, nil
	case raw.Kind() == 'f':
		return nil, nil
	}
	if err := jsonx.Strict(raw, &efforts); err != nil {
		return nil, err
	}
	for level, word := range efforts {
		if !slices.Contains(levels, level) {
			return nil, fmt.Errorf("%q is not one of the levels %s", level, strings.Join(levels, ", "))
		}
		if word == "" && level != "off" {
			return nil, fmt.Errorf("%s needs the provider's word for it, as in %s: %s", level, level, level)
		}
	}
	return efforts, nil
}

func (m *model) offerEfforts(preferred ...string) {
	if m.efforts == nil {
		return
	}
	m.Reasoning = &llm.ModelReasoning{DefaultEffort: m.firstOffered(preferred...)}
	for _, level := range levels {
		if _, offered := m.efforts[level]; offered {
			m.Reasoning.Efforts = append(m.Reasoning.Efforts, llm.Effort{ID: level, Name: strings.ToUpper(level[:1]) + level[1:]})
		}
	}
}

func (m *model) firstOffered(candidates ...string) string {
	for _, level := range candidates {
		if _, offered := m.efforts[level]; offered {
			return level
		}
	}
	return ""
}

func (p *provider) thinking(m *model, request *llm.Request) *llm.Thinking {
	level := request.ReasoningEffort
	if request.Purpose == forTitle {
		level = m.firstOffered("off", "low", level)
	}
	word, offered := m.efforts[level]
	if !offered {
		return nil
	}
	budget := p.ThinkingBudgets[level]
	if at := slices.Index(levels, level); budget == 0 && at >= 0 {
		budget = budgets[at]
	}
	return &llm.Thinking{Enabled: level != "off", Effort: word, Budget: budget}
}
