package llm

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/kernel"
)

// SetupService is what first run, the settings page and dsh models configure providers with.
var SetupService = kernel.Key[Setup]{Name: "llmSetup"}

// Setup lists, tries and stores providers. No result or error holds a key, and a
// stored key goes only to the origin that it is stored for: a draft that moves a
// provider elsewhere must bring a key of its own.
//
// To make a model the default, follow Save with [DefaultSelection.SaveSelection].
type Setup interface {
	// DeepSeekAdapter makes an adapter from a config like that of the row llm-deepseek, and registers nothing.
	DeepSeekAdapter(c *kernel.Context, config jsontext.Value) (Adapter, error)
	// List returns the ready entries, DeepSeek first, and then the user's own. It makes no request.
	List(ctx context.Context) ([]ProviderStatus, error)
	// Discover asks the provider for its models. Nothing is stored.
	Discover(ctx context.Context, draft ProviderDraft) ([]DiscoveredModel, error)
	// Test sends one tiny request to a model, or if that is empty to the provider's
	// default. Nothing is stored. The error is a [*Failure] that says what to change.
	Test(ctx context.Context, draft ProviderDraft, model string) (TestResult, error)
	// Save stores the key with the credentials and the rest in settings.yaml. The provider can be used at once.
	Save(ctx context.Context, draft ProviderDraft) error
	// Remove deletes what Save stored. A ready entry stays listed.
	Remove(ctx context.Context, provider string) error
}

// ProviderStatus is a provider as a settings page shows it.
type ProviderStatus struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	API     string `json:"api"`
	BaseURL string `json:"baseURL"`
	// Ready marks an entry that dsh ships, which needs at most a key.
	Ready bool `json:"ready"`
	// Configured says that settings.yaml has an entry for it.
	Configured bool `json:"configured"`
	// Usable says that nothing is missing: it has its key, or needs none and is configured.
	Usable bool `json:"usable"`
	// Local marks a ready entry for a server on this machine, which needs no key.
	Local bool `json:"local"`
	// Plugin marks a provider whose adapter and settings are another plugin's. It can be tested, but not saved.
	Plugin bool `json:"plugin,omitzero"`
	// KeyName is the credential's name, such as OPENAI_API_KEY, and KeyURL the page that issues keys.
	KeyName string `json:"keyName,omitzero"`
	KeyURL  string `json:"keyURL,omitzero"`
	// MaskedKey shows at most the last four characters. It is empty if there is no key.
	MaskedKey string `json:"maskedKey,omitzero"`
	// KeySource is env, file, project-env, user-env or settings. A key from env can't be replaced by Save.
	KeySource string `json:"keySource,omitzero"`
	// DefaultModel is the model to suggest. It is empty if the server must be asked.
	DefaultModel string `json:"defaultModel,omitzero"`
	// Models are those named in settings.yaml; [Models.ListModels] has all that can be chosen.
	Models []DiscoveredModel `json:"models,omitzero"`
	// Problem says what is wrong with its settings.
	Problem string `json:"problem,omitzero"`
}

// ProviderDraft is a provider as the user has typed it. An empty field keeps what
// is stored or shipped, so a ready entry needs only Provider and APIKey. A new
// provider needs BaseURL too; its API defaults to openai-completions, and Save
// discovers its models if none are given.
type ProviderDraft struct {
	Provider    string            `json:"provider"`
	DisplayName string            `json:"displayName,omitzero"`
	API         string            `json:"api,omitzero"`
	BaseURL     string            `json:"baseURL,omitzero"`
	APIKey      string            `json:"apiKey,omitzero"`
	Models      []DiscoveredModel `json:"models,omitzero"`
}

// The built-in values of a provider's api.
const (
	ChatCompletions   = "openai-completions"
	OpenAIResponses   = "openai-responses"
	AnthropicMessages = "anthropic-messages"
)

// DiscoveredModel is a model that a provider says it has.
type DiscoveredModel struct {
	ID            string `json:"id"`
	Name          string `json:"name,omitzero"`
	ContextWindow int    `json:"contextWindow,omitzero"`
	MaxTokens     int    `json:"maxTokens,omitzero"`
}

// ConfigurableProvider says where in the settings a plugin's provider is.
type ConfigurableProvider struct {
	Provider    string   `json:"provider"`
	DisplayName string   `json:"displayName"`
	Namespace   string   `json:"settingsNs"`
	Path        []string `json:"settingsPath"`
	Declared    bool     `json:"declared,omitzero"`
}

// Discovery asks a server for its models.
type Discovery func(ctx context.Context, request DiscoveryRequest) ([]DiscoveredModel, error)

// DiscoveryRequest names a stored provider, or describes one that is being typed.
type DiscoveryRequest struct {
	Provider string `json:"provider,omitzero"`
	BaseURL  string `json:"baseURL,omitzero"`
	API      string `json:"api,omitzero"`
	APIKey   string `json:"apiKey,omitzero"`
}

// TestResult is a request that succeeded.
type TestResult struct {
	Model        string `json:"model"`
	Milliseconds int    `json:"milliseconds"`
}
