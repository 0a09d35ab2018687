package providers

import (
	"context"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/catalog"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/keyuse"
	"github.com/dsh/dsh/kernel"
)

// ready is a provider that needs at most a key. Settings under its id are laid over it.
type ready struct {
	id, name, api, baseURL string
	keyName, keyURL        string
	// urlVariable moves it to a relay, as it does the provider's own tools: the key is then the relay's.
	urlVariable  string
	catalog      string
	defaultModel string
	// sole says that all its models come from one maker, so that one newer than the catalogue is like the default.
	sole bool
	// onRequest keeps it out of lists until settings name it.
	onRequest bool
	// imageBytes is a lower bound than usual on a request's images.
	imageBytes int
}

var readyEntries = [...]ready{
	{
		id: "openai", name: "OpenAI", api: llm.OpenAIResponses, baseURL: "https://api.openai.com/v1", urlVariable: "OPENAI_BASE_URL",
		keyName: keyuse.OpenAIKey, keyURL: "https://platform.openai.com/api-keys", catalog: "openai", defaultModel: "gpt-5.6-sol", sole: true,
	},
	{
		id: "anthropic", name: "Anthropic", api: llm.AnthropicMessages, baseURL: "https://api.anthropic.com", urlVariable: "ANTHROPIC_BASE_URL",
		keyName: keyuse.AnthropicKey, keyURL: "https://platform.claude.com/settings/keys", catalog: "anthropic", defaultModel: "claude-sonnet-5", sole: true,
	},
	{
		id: "openrouter", name: "OpenRouter", api: llm.ChatCompletions, baseURL: "https://openrouter.ai/api/v1",
		keyName: keyuse.OpenRouterKey, keyURL: "https://openrouter.ai/keys", catalog: "openrouter", defaultModel: "anthropic/claude-sonnet-5",
	},
	{
		id: "google", name: "Gemini", api: llm.ChatCompletions, baseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
		keyName: keyuse.GeminiKey, keyURL: "https://aistudio.google.com/apikey", catalog: "gemini", defaultModel: "gemini-3.7-flash", sole: true,
		imageBytes: 14 << 20,
	},
	{
		id: "volcengine", name: "Volcengine Ark", api: llm.ChatCompletions, baseURL: "https://ark.cn-beijing.volces.com/api/v3",
		keyName: keyuse.ArkKey, keyURL: "https://console.volcengine.com/ark", defaultModel: "doubao-seed-2-1-pro-260628",
	},
	{id: "ollama", name: "Ollama", api: llm.ChatCompletions, baseURL: "http://127.0.0.1:11434/v1"},
	{id: "llama-cpp", name: "llama.cpp", api: llm.ChatCompletions, baseURL: "http://127.0.0.1:8080/v1"},

	{id: "deepseek", name: "DeepSeek", api: llm.ChatCompletions, baseURL: deepSeekURL, keyName: keyuse.DeepSeekKey, catalog: "deepseek", onRequest: true},
	{id: "xai", name: "xAI", api: llm.ChatCompletions, baseURL: "https://api.x.ai/v1", keyName: keyuse.XAIKey, catalog: "xai", onRequest: true},
	{id: "groq", name: "Groq", api: llm.ChatCompletions, baseURL: "https://api.groq.com/openai/v1", keyName: keyuse.GroqKey, catalog: "groq", onRequest: true},
}

// readyEntry returns the zero entry for a provider of the user's own.
func readyEntry(id string) ready {
	if at := slices.IndexFunc(readyEntries[:], func(r ready) bool { return r.id == id }); at >= 0 {
		return readyEntries[at]
	}
	return ready{}
}

func (r *ready) local() bool { return r.id != "" && r.keyName == "" }

// address returns where the provider is, and the variable that says so, if one does.
// The process's environment holds nothing from a project's .env.
func (r *ready) address() (url, variable string) {
	if moved := os.Getenv(r.urlVariable); moved != "" {
		return moved, r.urlVariable
	}
	return r.baseURL, ""
}

func (r *ready) defaults() ProviderConfig {
	config := ProviderConfig{
		Connection: defaultConnection(r.keyName), API: r.api, DisplayName: r.name,
		DefaultContextWindow: 262_144, DefaultMaxTokens: 32_768, DefaultInput: textOnly,
		MaxRequestImageBytes: 20 << 20, RequestImagePixelBudget: 2048 * 2048, RequestImageMaxBytes: 1 << 20,
	}
	if r.imageBytes > 0 {
		config.MaxRequestImageBytes = r.imageBytes
	}
	if r.local() {
		config.DefaultContextWindow, config.DefaultMaxTokens = 32_768, 8192
	}
	return config
}

// compat is what can't be told from the address.
func (r *ready) compat() jsontext.Value {
	if r.id == deepSeekID {
		return jsonx.Must(deepSeekCompat)
	}
	if r.local() {
		return jsontext.Value(`{"maxTokensField":"max_tokens","supportsDeveloperRole":false}`)
	}
	return nil
}

// otherKey suggests a ready provider whose key the user already has, or returns nothing.
func otherKey(ctx context.Context, c *kernel.Context) string {
	for _, r := range readyEntries {
		if r.defaultModel == "" {
			continue
		}
		if found, _ := keyuse.Credential(ctx, c, r.keyName); found != nil { // a key that can't be read is not suggested
			return "; or, as " + r.keyName + " is set, run: dsh models use " + r.id
		}
	}
	return "; dsh models lists other providers"
}

// prices gives the catalogue's prices to the usage row, if there is one.
var prices = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:catalog-prices",
	Needs: []kernel.Dep{usage.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		_, err := usage.Service.Get(c).RegisterPrices(c, func(provider, model string, _ int64) *usage.Price {
			return catalog.Price(readyEntry(provider).catalog, model)
		})
		return err
	},
})
