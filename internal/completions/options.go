package completions

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/modelhttp"
	"github.com/dsh/dsh/internal/transcript"
)

type object = map[string]any

// options is a request from the end of its messages on.
func options(route *llm.Route, request *llm.Request) ([]byte, error) {
	compat := &route.Compat
	fields := object{"model": request.Model, "stream": true}
	if compat.SupportsUsageInStreaming {
		fields["stream_options"] = jsontext.Value(`{"include_usage":true}`)
	}
	if compat.SupportsStore {
		fields["store"] = false
	}
	if request.MaxTokens > 0 {
		fields[cmp.Or(compat.MaxTokensField, "max_tokens")] = request.MaxTokens
	}
	if request.Temperature != nil {
		fields["temperature"] = *request.Temperature
	}
	if len(request.Stop) > 0 {
		fields["stop"] = request.Stop
	}
	if route.CacheRetention == "long" && compat.SupportsLongCacheRetention && compat.CacheControlFormat == "" {
		fields["prompt_cache_retention"] = "24h"
	}
	if route.Thinking != nil {
		addThinking(fields, compat, *route.Thinking)
	}
	return transcript.Closing(fields)
}

// cacheControl is the mark that asks a gateway to cache an Anthropic model's prompt, or nothing.
func cacheControl(route *llm.Route) string {
	if route.Compat.CacheControlFormat != "anthropic" {
		return ""
	}
	return modelhttp.CacheControl(route)
}

func addThinking(fields object, compat *llm.Compat, thinking llm.Thinking) {
	plainEffort := thinking.Enabled
	switch compat.ThinkingFormat {
	case "deepseek", "zai":
		fields["thinking"] = jsontext.Value(`{"type":"disabled"}`)
		if thinking.Enabled {
			fields["thinking"] = jsontext.Value(`{"type":"enabled"}`)
		}
	case "together":
		fields["reasoning"] = object{"enabled": thinking.Enabled}
	case "qwen":
		fields["enable_thinking"], plainEffort = thinking.Enabled, false
	case "qwen-chat-template":
		fields["chat_template_kwargs"], plainEffort = object{"enable_thinking": thinking.Enabled, "preserve_thinking": true}, false
	case "chat-template":
		fields["chat_template_kwargs"], plainEffort = templateArguments(compat.ChatTemplateKwargs, thinking), false
	case "openrouter":
		fields["reasoning"], plainEffort = object{"effort": cmp.Or(thinking.Effort, "none")}, false
	case "ant-ling":
		if plainEffort = false; thinking.Enabled {
			fields["reasoning"] = object{"effort": thinking.Effort}
		}
	case "string-thinking":
		fields["thinking"], plainEffort = cmp.Or(thinking.Effort, "none"), false
	default:
		plainEffort = thinking.Effort != ""
	}
	if plainEffort && compat.SupportsReasoningEffort {
		fields["reasoning_effort"] = thinking.Effort
	}
}

// templateArguments fills in the values of the form {$var: thinking.enabled or thinking.effort, omitWhenOff}.
func templateArguments(configured object, thinking llm.Thinking) object {
	arguments := object{}
	for name, value := range configured {
		variable, _ := value.(object)
		switch {
		case variable["omitWhenOff"] == true && !thinking.Enabled:
		case variable["$var"] == "thinking.enabled":
			arguments[name] = thinking.Enabled
		case variable["$var"] != "thinking.effort":
			arguments[name] = value
		case thinking.Effort != "":
			arguments[name] = thinking.Effort
		}
	}
	return arguments
}
