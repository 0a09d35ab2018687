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
func guessCompat(api, baseURL, model string) llm.Compat {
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
	}
	plain := llm.Compat{SupportsUsageInStreaming: true, MaxTokensField: "max_tokens", ThinkingFormat: "openai"}
	switch {
	case at("deepseek.com"):
		c = deepSeekCompat
	case at("anthropic.com"):
		c.SupportsEagerToolInputStreaming = true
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
	case at("moonshot.ai", "moonshot.cn", "x.ai", "volces.com", "nvidia.com", "gateway.ai.cloudflare.com"):
		c = plain
	}
	c.SupportsStrictMode = c.SupportsStrictMode || api == llm.OpenAIResponses
	c.SupportsCacheControlOnTools, c.ForceAdaptiveThinking = true, isAdaptive(model)
	c.SupportsTemperature = !c.ForceAdaptiveThinking
	return c
}

// isAdaptive reports whether a model is Claude 4.6 or later, which takes an effort where earlier ones took a budget.
func isAdaptive(model string) bool {
	_, name, isClaude := strings.Cut(strings.ToLower(model), "claude")
	numbers := strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' })
	switch {
	case !isClaude || len(numbers) == 0:
		return isClaude
	case numbers[0] == "4":
		return len(numbers) > 1 && len(numbers[1]) == 1 && numbers[1] >= "6" // a longer number is a date
	}
	return numbers[0] > "4"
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
