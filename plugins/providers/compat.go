package providers

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

var deepSeekCompat = llm.Compat{
	SupportsReasoningEffort: true, SupportsUsageInStreaming: true, RequiresReasoningContentOnAssistantMessages: true,
	MaxTokensField: "max_tokens", ThinkingFormat: "deepseek",
}

// guessCompat takes an unknown server for OpenAI's, less the optional fields that strict servers refuse.
func guessCompat(baseURL, model string) llm.Compat {
	host := ""
	if u, err := url.Parse(strings.TrimSpace(baseURL)); err == nil {
		host = "." + strings.ToLower(u.Hostname())
	}
	at := func(domains ...string) bool {
		return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
	}
	// A relay passes a DeepSeek model's needs on to its clients.
	relayed := strings.Contains(strings.ToLower(model), "deepseek")
	c := llm.Compat{
		SupportsDeveloperRole: !relayed, SupportsReasoningEffort: true, SupportsUsageInStreaming: true, SupportsLongCacheRetention: true,
		RequiresReasoningContentOnAssistantMessages: relayed, MaxTokensField: "max_completion_tokens", ThinkingFormat: "openai",
		SupportsEagerToolInputStreaming: true, SupportsCacheControlOnTools: true, SupportsTemperature: true,
	}
	plain := llm.Compat{SupportsUsageInStreaming: true, MaxTokensField: "max_tokens", ThinkingFormat: "openai"}
	switch {
	case at("deepseek.com"):
		c = deepSeekCompat
	case at("openai.com"):
		c.SupportsStore, c.SupportsStrictMode = true, true
	case at("openrouter.ai"):
		c.SupportsDeveloperRole, c.ThinkingFormat = false, "openrouter"
		if strings.HasPrefix(model, "anthropic/") {
			c.CacheControlFormat = "anthropic"
		}
	case at("generativelanguage.googleapis.com"):
		c.SupportsDeveloperRole, c.SupportsLongCacheRetention, c.RequiresThoughtSignature = false, false, true
	case at("z.ai", "bigmodel.cn"):
		c = plain
		c.ThinkingFormat = "zai"
	case at("together.ai", "together.xyz"):
		c = plain
		c.ThinkingFormat = "together"
	case at("ant-ling.com"):
		c = plain
		c.ThinkingFormat = "ant-ling"
	case at("moonshot.ai", "moonshot.cn", "x.ai", "nvidia.com", "gateway.ai.cloudflare.com"):
		c = plain
	}
	return c
}

// readCompat lays each layer's keys over c.
func readCompat(c llm.Compat, layers ...jsontext.Value) (llm.Compat, error) {
	for _, layer := range layers {
		var keys map[string]any
		if len(layer) == 0 || layer.Kind() == 'n' {
			continue
		}
		if err := cmp.Or(jsonx.Strict(layer, &c), jsonx.Unmarshal(layer, &keys)); err != nil {
			return c, err
		}
		for key, value := range keys {
			if value == nil {
				return c, fmt.Errorf("%s has no value", key)
			}
		}
	}
	return c, cmp.Or(
		oneOf("maxTokensField", c.MaxTokensField, "max_tokens", "max_completion_tokens"),
		oneOf("cacheControlFormat", c.CacheControlFormat, "anthropic"),
		oneOf("thinkingFormat", c.ThinkingFormat,
			"openai", "deepseek", "openrouter", "together", "zai", "qwen", "chat-template", "qwen-chat-template", "string-thinking", "ant-ling"),
	)
}
