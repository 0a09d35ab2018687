package llm

import (
	"context"
	"iter"
	"time"

	"github.com/dsh/dsh/kernel"
)

// ProtocolService lets a plugin add a value for the api key of providers in settings.
//
//dsh:sealed
var ProtocolService = kernel.Key[Protocols]{Name: "llmProtocols"}

// Protocols is the registry of wire protocols.
type Protocols interface {
	// Register serves the providers whose api is name, in place of a built-in protocol of that name.
	//
	//dsh:goonly
	Register(c *kernel.Context, name string, protocol Protocol) (kernel.Dispose, error)
}

// Protocol is one wire format. Settings, keys and retries are not its concern.
type Protocol interface {
	// Stream sends a request along a route and yields the reply, ending with a finish chunk.
	Stream(ctx context.Context, route *Route, request *Request) iter.Seq[Chunk]
}

// Route is all that settings say about one request to one model.
type Route struct {
	Model   Model
	BaseURL string
	Key     string `json:"-"`
	Headers map[string]string
	// KeyOrigin and URLOrigin name what the user must change if either is wrong.
	KeyOrigin, URLOrigin string
	// Timeout bounds the wait for the response to begin, IdleTimeout any silence. Zero is no bound.
	Timeout, IdleTimeout time.Duration
	// FallbackMaxTokens is for a protocol that must name a limit when the request has none.
	FallbackMaxTokens int
	// Thinking is nil when the request says nothing of reasoning.
	Thinking *Thinking
	// CacheRetention is none, short or long.
	CacheRetention string
	Compat         Compat
	// Images is nil if the model is sent text alone.
	Images *Images
}

// SystemRole is the role of instructions in OpenAI's protocols.
func (r *Route) SystemRole() string {
	if r.Compat.SupportsDeveloperRole && r.Model.Reasoning != nil {
		return "developer"
	}
	return "system"
}

// Images is how a request gets at the images in its messages.
type Images struct {
	ImageLimits
	// Load returns an image that is within the limits.
	Load func(ctx context.Context, image *Attachment) (mediaType string, data []byte, err error)
}

// ImageLimits is what a provider takes.
type ImageLimits struct {
	// MaxPixels, MaxDimension and MaxBytes bound one image.
	MaxPixels, MaxDimension, MaxBytes int
	// MaxCount and MaxTotalBytes bound a request's images together, in base64.
	MaxCount, MaxTotalBytes int
}

// Thinking is the effort that a request asks for.
type Thinking struct {
	Enabled bool
	// Effort is the provider's word for the level. It may be empty if thinking is off.
	Effort string
	// Budget is in tokens, or zero.
	Budget int
}

// Compat says how a server departs from its protocol.
type Compat struct {
	SupportsStore                               bool           `json:"supportsStore"`
	SupportsDeveloperRole                       bool           `json:"supportsDeveloperRole"`
	SupportsReasoningEffort                     bool           `json:"supportsReasoningEffort"`
	SupportsUsageInStreaming                    bool           `json:"supportsUsageInStreaming"`
	SupportsStrictMode                          bool           `json:"supportsStrictMode"`
	SupportsLongCacheRetention                  bool           `json:"supportsLongCacheRetention"`
	RequiresToolResultName                      bool           `json:"requiresToolResultName"`
	RequiresAssistantAfterToolResult            bool           `json:"requiresAssistantAfterToolResult"`
	RequiresThinkingAsText                      bool           `json:"requiresThinkingAsText"`
	RequiresReasoningContentOnAssistantMessages bool           `json:"requiresReasoningContentOnAssistantMessages"`
	RequiresThoughtSignature                    bool           `json:"requiresThoughtSignature"`
	MaxTokensField                              string         `json:"maxTokensField"`
	CacheControlFormat                          string         `json:"cacheControlFormat"`
	ThinkingFormat                              string         `json:"thinkingFormat"`
	ChatTemplateKwargs                          map[string]any `json:"chatTemplateKwargs"`

	// These concern anthropic-messages alone.
	SupportsEagerToolInputStreaming bool `json:"supportsEagerToolInputStreaming"`
	SupportsCacheControlOnTools     bool `json:"supportsCacheControlOnTools"`
	SupportsTemperature             bool `json:"supportsTemperature"`
	ForceAdaptiveThinking           bool `json:"forceAdaptiveThinking"`
	AllowEmptySignature             bool `json:"allowEmptySignature"`
	SupportsStrictTools             bool `json:"supportsStrictTools"`
}
