// Package providers turns settings into model adapters: the row llm-deepseek for
// DeepSeek's own service, and llm-pi-ai for any number of other providers.
//
// Settings and keys are read at each request, so a change applies to the next
// one. A project's files never choose the address that a key is sent to.
package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/keyuse"
	"github.com/dsh/dsh/kernel"
)

// Connection is the settings that every provider has.
type Connection struct {
	APIKey              string      `json:"apiKey,omitzero"`
	APIKeyEnv           string      `json:"apiKeyEnv,omitzero"`
	BaseURL             string      `json:"baseURL,omitzero"`
	StreamIdleTimeoutMs float64     `json:"streamIdleTimeoutMs"`
	RetryPolicy         RetryConfig `json:"retryPolicy"`

	// keyOrigin is set if APIKey is not from settings.
	keyOrigin string
}

// RetryConfig is a retry policy as settings spell it.
type RetryConfig struct {
	Mode           string   `json:"mode"`
	MaxRetries     int      `json:"maxRetries"`
	RetryableCodes []string `json:"retryableCodes"`
	Backoff        Backoff  `json:"backoff"`
}

// Backoff is how the wait between retries grows.
type Backoff struct {
	InitialDelayMs float64 `json:"initialDelayMs"`
	MaxDelayMs     float64 `json:"maxDelayMs"`
	JitterRatio    float64 `json:"jitterRatio"`
}

// maxMilliseconds is the longest timeout or delay, about 24 days.
const maxMilliseconds = 1<<31 - 1

func defaultConnection(keyName string) Connection {
	p := llm.DefaultRetryPolicy()
	return Connection{
		APIKeyEnv: keyName, StreamIdleTimeoutMs: 300_000,
		RetryPolicy: RetryConfig{p.Mode, p.MaxRetries, p.RetryableCodes, Backoff{p.InitialDelayMs, p.MaxDelayMs, p.JitterRatio}},
	}
}

func (n *Connection) validate() error {
	switch b := n.RetryPolicy.Backoff; {
	case strings.ContainsFunc(n.APIKeyEnv, func(r rune) bool { return !isNameCharacter(r) }):
		// The value is not shown, as it is probably the key.
		return errors.New("apiKeyEnv must be the name of a variable; the key itself goes in apiKey")
	case n.StreamIdleTimeoutMs <= 0 || n.StreamIdleTimeoutMs > maxMilliseconds:
		return fmt.Errorf("streamIdleTimeoutMs must be between 1 and %d", maxMilliseconds)
	case n.RetryPolicy.MaxRetries < 0:
		return errors.New("retryPolicy.maxRetries must not be negative")
	case b.InitialDelayMs <= 0 || b.MaxDelayMs < b.InitialDelayMs || b.MaxDelayMs > maxMilliseconds:
		return fmt.Errorf("retryPolicy.backoff needs 0 < initialDelayMs <= maxDelayMs <= %d", maxMilliseconds)
	case b.JitterRatio < 0 || b.JitterRatio > 1:
		return errors.New("retryPolicy.backoff.jitterRatio must be between 0 and 1")
	}
	return oneOf("retryPolicy.mode", n.RetryPolicy.Mode, "normal", "always")
}

func isNameCharacter(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// notInID reports a character that neither a provider's id nor a header's name may hold.
func notInID(r rune) bool { return r != '-' && r != '.' && !isNameCharacter(r) }

// oneOf lets an empty value pass.
func oneOf(key, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q, but must be one of %s", key, value, strings.Join(allowed, ", "))
}

func (n *Connection) retryPolicy() *llm.RetryPolicy {
	p := &n.RetryPolicy
	return &llm.RetryPolicy{
		Mode: p.Mode, MaxRetries: p.MaxRetries, RetryableCodes: p.RetryableCodes,
		InitialDelayMs: p.Backoff.InitialDelayMs, MaxDelayMs: p.Backoff.MaxDelayMs, JitterRatio: p.Backoff.JitterRatio,
	}
}

func milliseconds(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }

// send completes a route with the key and passes the request to a protocol.
// Section is the provider's place in settings.yaml.
func (n *Connection) send(ctx context.Context, c *kernel.Context, section string, protocol llm.Protocol, route *llm.Route, request *llm.Request) iter.Seq[llm.Chunk] {
	if err := n.complete(ctx, c, section, route); err != nil {
		return failed(err)
	}
	return protocol.Stream(ctx, route, request)
}

func (n *Connection) complete(ctx context.Context, c *kernel.Context, section string, route *llm.Route) error {
	route.IdleTimeout = milliseconds(n.StreamIdleTimeoutMs)
	route.BaseURL = strings.TrimSpace(route.BaseURL)
	if u, err := url.Parse(route.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return invalid("%s: %s must be a URL that starts with https:// or http://", route.Model.Provider, route.URLOrigin)
	}
	if err := n.findKey(ctx, c, section, route); err != nil {
		return fmt.Errorf("%s: %w", route.Model.Provider, err)
	}
	return nil
}

func failed(err error) iter.Seq[llm.Chunk] { return slices.Values([]llm.Chunk{llm.Failed(err)}) }

// key prefers an inline key, and returns nil if there is none.
func (n *Connection) key(ctx context.Context, c *kernel.Context) (*settings.Credential, error) {
	if n.APIKey != "" {
		return &settings.Credential{Value: n.APIKey, Source: "settings"}, nil
	}
	return keyuse.Credential(ctx, c, n.APIKeyEnv)
}

// findKey sends no key to a provider that names none, such as a local server.
func (n *Connection) findKey(ctx context.Context, c *kernel.Context, section string, route *llm.Route) error {
	key, err := n.key(ctx, c)
	switch {
	case err != nil:
		return err
	case n.APIKey != "":
		route.KeyOrigin = cmp.Or(n.keyOrigin, section+".apiKey in settings.yaml")
	case n.APIKeyEnv == "":
		route.KeyOrigin = section + ".apiKeyEnv in settings.yaml"
		return nil
	case key == nil:
		return llm.Fail(llm.CodeMissingCredential, "there is no API key; set %s in the environment, or in .credentials.yaml or .env in the dsh home%s",
			n.APIKeyEnv, otherKey(ctx, c))
	default:
		route.KeyOrigin = n.APIKeyEnv + keySources[key.Source]
	}
	route.Key = strings.TrimSpace(key.Value)
	if strings.ContainsFunc(route.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return llm.Fail("INVALID_CREDENTIAL", "the key in %s holds a space or a character that no key has; paste it again", route.KeyOrigin)
	}
	return nil
}

var keySources = map[string]string{
	"env": " (from the environment)", "file": " (from .credentials.yaml)",
	"project-env": " (from the project's .env)", "user-env": " (from the home's .env)",
}
