// Package keyuse finds the keys that the settings give to model services, and
// where each is sent, so that other features can keep them from going elsewhere.
package keyuse

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/envfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// The names of the keys that the ready providers use by default. DeepSeek's serves its search too.
const (
	DeepSeekKey   = "DEEPSEEK_API_KEY"
	OpenAIKey     = "OPENAI_API_KEY"
	AnthropicKey  = "ANTHROPIC_API_KEY"
	OpenRouterKey = "OPENROUTER_API_KEY"
	GeminiKey     = "GEMINI_API_KEY"
	ArkKey        = "ARK_API_KEY"
	XAIKey        = "XAI_API_KEY"
	GroqKey       = "GROQ_API_KEY"
)

var readyKeys = [...]string{DeepSeekKey, OpenAIKey, AnthropicKey, OpenRouterKey, GeminiKey, ArkKey, XAIKey, GroqKey}

// Use is a key, inline or by name, and its endpoint if that is not the default.
type Use struct {
	APIKey    string `json:"apiKey,omitzero"`
	APIKeyEnv string `json:"apiKeyEnv,omitzero"`
	BaseURL   string `json:"baseURL,omitzero"`
}

// Key returns the secret itself, or "" if there is none.
func (u Use) Key(ctx context.Context, c *kernel.Context) string {
	if u.APIKey != "" {
		return strings.TrimSpace(u.APIKey)
	}
	if found, err := Credential(ctx, c, u.APIKeyEnv); err == nil && found != nil {
		return strings.TrimSpace(found.Value)
	}
	return ""
}

// Credential returns nil for one that is absent or blank.
func Credential(ctx context.Context, c *kernel.Context, name string) (found *settings.Credential, err error) {
	if name == "" {
		return nil, nil
	}
	if credentials, ok := settings.CredentialService.Lookup(c); ok {
		found, err = credentials.Resolve(ctx, name)
	} else {
		value, source := envfile.Lookup(name)
		found = &settings.Credential{Value: value, Source: string(source)}
	}
	if found == nil || strings.TrimSpace(found.Value) == "" {
		return nil, err
	}
	return found, err
}

// Chat lists the keys of the chat providers.
func Chat(c *kernel.Context) []Use {
	deepSeek := section[Use](c, "llm-deepseek")
	deepSeek.APIKeyEnv = cmp.Or(deepSeek.APIKeyEnv, DeepSeekKey)
	deepSeek.BaseURL = cmp.Or(deepSeek.BaseURL, os.Getenv("DEEPSEEK_BASE_URL"))
	uses := []Use{deepSeek}
	type custom struct {
		Providers map[string]any `json:"providers"`
	}
	for _, provider := range section[custom](c, "llm-pi-ai").Providers {
		use, _ := jsonx.Convert[Use](provider) // a malformed one must not hide the others
		uses = append(uses, use)
	}
	return uses
}

// All adds the key of the web search, and those of the ready providers, which need no settings to be used.
func All(c *kernel.Context) []Use {
	uses := append(Chat(c), section[Use](c, "web-search-deepseek"))
	for _, name := range readyKeys {
		uses = append(uses, Use{APIKeyEnv: name})
	}
	return uses
}

func section[T any](c *kernel.Context, namespace string) (value T) {
	if service, ok := settings.Service.Lookup(c); ok {
		value, _ = jsonx.Convert[T](service.Get(namespace)) // its owner has checked it
	}
	return value
}
