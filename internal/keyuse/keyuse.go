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

// DeepSeekKey names the key that DeepSeek's chat and search use by default.
const DeepSeekKey = "DEEPSEEK_API_KEY"

// Use is a key, inline or by name, and its endpoint if that is not the default.
type Use struct {
	APIKey    string `json:"apiKey,omitzero"`
	APIKeyEnv string `json:"apiKeyEnv,omitzero"`
	BaseURL   string `json:"baseURL,omitzero"`
}

// Key returns the secret itself, or "" if there is none.
func (u Use) Key(ctx context.Context, c *kernel.Context) string {
	if u.APIKey != "" || u.APIKeyEnv == "" {
		return strings.TrimSpace(u.APIKey)
	}
	credentials, ok := settings.CredentialService.Lookup(c)
	if !ok {
		value, _ := envfile.Lookup(u.APIKeyEnv)
		return strings.TrimSpace(value)
	}
	if found, err := credentials.Resolve(ctx, u.APIKeyEnv); err == nil && found != nil {
		return strings.TrimSpace(found.Value)
	}
	return ""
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

// All adds the key of the web search, and DeepSeek's even where nothing uses it.
func All(c *kernel.Context) []Use {
	return append(Chat(c), section[Use](c, "web-search-deepseek"), Use{APIKeyEnv: DeepSeekKey})
}

func section[T any](c *kernel.Context, namespace string) (value T) {
	if service, ok := settings.Service.Lookup(c); ok {
		value, _ = jsonx.Convert[T](service.Get(namespace)) // its owner has checked it
	}
	return value
}
