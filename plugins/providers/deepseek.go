package providers

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/completions"
	"github.com/dsh/dsh/internal/keyuse"
	"github.com/dsh/dsh/kernel"
)

const (
	deepSeekID      = "deepseek-official"
	deepSeekSection = "llm-deepseek"
	deepSeekURL     = "https://api.deepseek.com"
)

// DeepSeek is the llm-deepseek row.
var DeepSeek = kernel.Define(kernel.Spec[DeepSeekConfig]{
	Name:  "@deepseek-ai/dsh-llm-deepseek",
	Needs: []kernel.Dep{llm.Service},
	Defaults: DeepSeekConfig{
		Connection: defaultConnection(keyuse.DeepSeekKey),
		MaxTokens:  256_000, DefaultContextWindow: 1_000_000, MaxInlineRequestImageBytes: 20 << 20, MaxImagesPerRequest: 600,
		Models: []DeepSeekModel{
			{ID: "deepseek-flash", Name: "DeepSeek Flash", InputModalities: textAndImages},
			{ID: "deepseek-v4-pro", Name: "DeepSeek V4 Pro"},
		},
	},
	Setup: func(c *kernel.Context, row DeepSeekConfig) error {
		config, err := settings.Bind(c, deepSeekSection, row)
		if err == nil {
			_, err = llm.Service.Get(c).RegisterAdapter(c, []string{deepSeekID}, &deepSeek{c: c, config: config})
		}
		return err
	},
})

// DeepSeekConfig is the config of the llm-deepseek row, and its section of the settings.
type DeepSeekConfig struct {
	Connection
	Thinking             string          `json:"thinking,omitzero"`
	ReasoningEffort      string          `json:"reasoningEffort,omitzero"`
	MaxTokens            int             `json:"maxTokens"`
	DefaultContextWindow int             `json:"defaultContextWindow"`
	Models               []DeepSeekModel `json:"models"`

	MaxInlineRequestImageBytes int `json:"maxInlineRequestImageBytes"`
	MaxImagesPerRequest        int `json:"maxImagesPerRequest"`

	// These concern the upload of images. They have no effect, as images are sent inline.
	MaxRequestFilesBytes          int `json:"maxRequestFilesBytes,omitzero"`
	MaxRequestImageBytes          int `json:"maxRequestImageBytes,omitzero"`
	ImageOffloadByteQuantum       int `json:"imageOffloadByteQuantum,omitzero"`
	InlineImageOffloadByteQuantum int `json:"inlineImageOffloadByteQuantum,omitzero"`
	ImageOffloadCountQuantum      int `json:"imageOffloadCountQuantum,omitzero"`
	FilesAPITimeoutMs             int `json:"filesApiTimeoutMs,omitzero"`
	FileExpiresAfterSeconds       int `json:"fileExpiresAfterSeconds,omitzero"`
	FileRefreshMarginSeconds      int `json:"fileRefreshMarginSeconds,omitzero"`
	FileQuotaCleanupBatch         int `json:"fileQuotaCleanupBatch,omitzero"`
}

// DeepSeekModel is a model that llm-deepseek advertises.
type DeepSeekModel struct {
	ID               string   `json:"id"`
	Name             string   `json:"name,omitzero"`
	Description      string   `json:"description,omitzero"`
	ContextWindow    int      `json:"contextWindow,omitzero"`
	MaxTokens        int      `json:"maxTokens,omitzero"`
	InputModalities  []string `json:"inputModalities,omitzero"`
	ImagePixelBudget int      `json:"imagePixelBudget,omitzero"`
	ImageMaxBytes    int      `json:"imageMaxBytes,omitzero"`
	ImageDetail      string   `json:"imageDetail,omitzero"`
}

// Validate refuses values that no request could be made with.
func (d DeepSeekConfig) Validate() error {
	switch {
	case d.Thinking == "disabled" && cmp.Or(d.ReasoningEffort, "off") != "off":
		return errors.New("with thinking disabled, reasoningEffort can only be off")
	case d.MaxTokens <= 0 || d.DefaultContextWindow <= 0:
		return errors.New("maxTokens and defaultContextWindow must be positive")
	case d.MaxInlineRequestImageBytes <= 0 || d.MaxImagesPerRequest <= 0:
		return errors.New("maxInlineRequestImageBytes and maxImagesPerRequest must be positive")
	case slices.ContainsFunc(d.Models, func(m DeepSeekModel) bool {
		return m.ID == "" || min(m.ContextWindow, m.MaxTokens, m.ImagePixelBudget, m.ImageMaxBytes) < 0
	}):
		return errors.New("each of models needs an id, and its sizes must be positive")
	}
	return cmp.Or(d.validate(), oneOf("thinking", d.Thinking, "enabled", "disabled"),
		oneOf("reasoningEffort", d.ReasoningEffort, "off", "low", "high", "max"))
}

var deepSeekEfforts = []llm.Effort{{ID: "off", Name: "Off"}, {ID: "low", Name: "Low"}, {ID: "high", Name: "High"}, {ID: "max", Name: "Max"}}

// deepSeekEntry is the row as setup sees it.
func deepSeekEntry(d *DeepSeekConfig) ready {
	entry := ready{
		id: deepSeekID, name: "DeepSeek", api: llm.ChatCompletions, baseURL: deepSeekURL, urlVariable: "DEEPSEEK_BASE_URL",
		keyName: keyuse.DeepSeekKey, keyURL: "https://platform.deepseek.com/api_keys",
	}
	if len(d.Models) > 0 {
		entry.defaultModel = d.Models[0].ID
	}
	return entry
}

func (d *DeepSeekConfig) listed(id string) DeepSeekModel {
	if at := slices.IndexFunc(d.Models, func(m DeepSeekModel) bool { return m.ID == id }); at >= 0 {
		return d.Models[at]
	}
	if id == "deepseek-v4-flash-vision-exp" { // an old name that Flash answers to
		return DeepSeekModel{InputModalities: textAndImages}
	}
	return DeepSeekModel{}
}

// model describes any id: the service knows models that the list does not.
func (d *DeepSeekConfig) model(id string) llm.Model {
	listed := d.listed(id)
	model := llm.Model{
		Provider: deepSeekID, ID: id, Name: cmp.Or(listed.Name, id), Description: listed.Description, InputModalities: textOnly,
		Context:          &llm.ModelContext{ContextWindow: cmp.Or(listed.ContextWindow, d.DefaultContextWindow)},
		DefaultMaxTokens: cmp.Or(listed.MaxTokens, d.MaxTokens),
		Reasoning:        &llm.ModelReasoning{Efforts: deepSeekEfforts, DefaultEffort: cmp.Or(d.ReasoningEffort, "high")},
	}
	if len(listed.InputModalities) > 0 {
		model.InputModalities = listed.InputModalities
	}
	if d.Thinking == "disabled" {
		model.Reasoning = &llm.ModelReasoning{Efforts: deepSeekEfforts[:1], DefaultEffort: "off"}
	}
	return model
}

type deepSeek struct {
	c        *kernel.Context
	config   func() *DeepSeekConfig
	protocol completions.Protocol
}

func (a *deepSeek) ProviderInfo(id string) llm.Provider {
	return llm.Provider{ID: id, Name: "DeepSeek"}
}

func (a *deepSeek) ProviderRetryPolicy(string) *llm.RetryPolicy { return a.config().retryPolicy() }

func (a *deepSeek) ListModels(context.Context, string) ([]llm.Model, error) {
	config := a.config()
	models := make([]llm.Model, len(config.Models))
	for i, listed := range config.Models {
		models[i] = config.model(listed.ID)
	}
	return models, nil
}

func (a *deepSeek) ResolveModel(_ context.Context, _, id string) (llm.Model, error) {
	return a.config().model(id), nil
}

func (a *deepSeek) Stream(ctx context.Context, request *llm.Request) iter.Seq[llm.Chunk] {
	config := a.config()
	route := &llm.Route{
		Model: config.model(request.Model), Compat: deepSeekCompat, Thinking: &llm.Thinking{},
		BaseURL: config.BaseURL, URLOrigin: deepSeekSection + ".baseURL in settings.yaml",
	}
	if entry := deepSeekEntry(config); route.BaseURL == "" {
		address, variable := entry.address()
		route.BaseURL, route.URLOrigin = address, cmp.Or(variable, route.URLOrigin)
	}
	listed := config.listed(request.Model)
	route.Images = imagesFor(a.c, &route.Model, llm.ImageLimits{
		MaxPixels: cmp.Or(listed.ImagePixelBudget, 640_000), MaxDimension: maxImageSide, MaxBytes: cmp.Or(listed.ImageMaxBytes, 1<<20),
		MaxCount: config.MaxImagesPerRequest, MaxTotalBytes: config.MaxInlineRequestImageBytes,
	})
	if effort := cmp.Or(request.ReasoningEffort, route.Model.Reasoning.DefaultEffort); effort != "off" && request.Purpose != forTitle {
		route.Thinking = &llm.Thinking{Enabled: true, Effort: effort}
	}
	return config.send(ctx, a.c, deepSeekSection, &a.protocol, route, request)
}

// DeepSeekAdapter implements [llm.Setup].
func (*setup) DeepSeekAdapter(c *kernel.Context, given jsontext.Value) (llm.Adapter, error) {
	config, err := kernel.DecodeConfig(DeepSeek.Defaults.(DeepSeekConfig), given)
	if err != nil {
		return nil, err
	}
	return &deepSeek{c: c, config: func() *DeepSeekConfig { return &config }}, nil
}
