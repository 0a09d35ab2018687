package providers_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/credentials"
	"github.com/dsh/dsh/plugins/models"
	"github.com/dsh/dsh/plugins/providers"
	"github.com/dsh/dsh/plugins/settings"
)

const goodKey = "sk-0123456789abcdefghij-tail"

type home struct {
	llm.Setup
	t      *testing.T
	dir    string
	root   *kernel.Context
	models llm.Models
}

func newHome(t *testing.T, yaml string) *home {
	for _, name := range []string{"DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL"} {
		t.Setenv(name, "") // restores it afterwards
		_ = os.Unsetenv(name)
	}
	k := kernel.New(slog.New(slog.DiscardHandler))
	t.Cleanup(func() { _ = k.Close(context.Background()) })
	h := &home{t: t, dir: t.TempDir(), root: k.Root()}
	h.must(os.WriteFile(filepath.Join(h.dir, "settings.yaml"), []byte(yaml), 0o600))
	h.must(launch.Service.Provide(h.root, &launch.Launch{Home: h.dir}))
	for _, plugin := range []*kernel.Plugin{settings.Plugin, credentials.Plugin, models.Plugin, providers.DeepSeek, providers.Custom, providers.Setup} {
		h.root.Mount(plugin, kernel.Options{})
		h.must(k.Settle(t.Context()))
	}
	h.Setup, _ = llm.SetupService.Lookup(h.root)
	h.models, _ = llm.Service.Lookup(h.root)
	return h
}

func (h *home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *home) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(h.dir, name))
	return string(data)
}

func (h *home) status(id string) string {
	list, err := h.List(h.t.Context())
	h.must(err)
	dshtest.Lacks(h.t, string(jsonx.Must(list)), goodKey[:10])
	if at := slices.IndexFunc(list, func(p llm.ProviderStatus) bool { return p.ID == id }); at >= 0 {
		return string(jsonx.Must(list[at]))
	}
	return "absent"
}

// keyed serves two models to goodKey, and counts requests.
func keyed(t *testing.T) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1); {
		case !strings.HasSuffix(r.Header.Get("Authorization")+r.Header.Get("X-Api-Key"), goodKey):
			http.Error(w, `{"error":"bad key `+r.Header.Get("Authorization")+`"}`, http.StatusUnauthorized)
		case r.URL.Path == "/v1/models":
			_, _ = io.WriteString(w, `{"data":[{"id":"small","context_length":"?"},{"id":"big","context_length":9000},{}]}`)
		default:
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"OK"}}]}`)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1", requests
}

func TestAddingAndRemovingAProvider(t *testing.T) {
	h := newHome(t, "# mine\n")
	url, _ := keyed(t)
	draft := llm.ProviderDraft{Provider: "my-relay", BaseURL: url, APIKey: "sk-wrong-key"}
	_, err := h.Test(t.Context(), draft, "")
	dshtest.Contains(t, fmt.Sprint(err), "HTTP 401", "what you entered")
	dshtest.Lacks(t, fmt.Sprint(err), "wrong-key")

	draft.APIKey = " " + goodKey + "\n"
	for _, api := range []string{llm.AnthropicMessages, ""} {
		draft.API = api
		found, err := h.Discover(t.Context(), draft)
		dshtest.Contains(t, fmt.Sprint(found, err), "[{big  9000 0} {small  0 0}] <nil>")
	}
	dshtest.Contains(t, h.status("my-relay"), "absent")

	h.must(h.Save(t.Context(), draft))
	dshtest.Contains(t, h.file("settings.yaml"), "# mine", "apiKeyEnv: MY_RELAY_API_KEY", "contextWindow: 9000")
	dshtest.Lacks(t, h.file("settings.yaml"), goodKey)
	dshtest.Contains(t, h.status("my-relay"), `"usable":true`, `"maskedKey":"…tail"`, `"keySource":"file"`)
	result, err := h.Test(t.Context(), llm.ProviderDraft{Provider: "my-relay"}, "")
	dshtest.Contains(t, fmt.Sprint(result.Model, err), "big<nil>")

	h.must(h.Remove(t.Context(), "my-relay"))
	dshtest.Lacks(t, h.file("settings.yaml")+h.file(".credentials.yaml"), "my-relay", goodKey)
}

func TestAReadyEntryNeedsOnlyAKey(t *testing.T) {
	h := newHome(t, "")
	for _, id := range []string{"deepseek-official", "openai"} {
		dshtest.Contains(t, h.status(id), `"ready":true`, `"usable":false`)
		h.must(h.Save(t.Context(), llm.ProviderDraft{Provider: id, APIKey: goodKey}))
		dshtest.Contains(t, h.status(id), `"usable":true`, `"configured":false`)
		if listed, err := h.models.ListModels(t.Context(), id); len(listed) < 2 {
			t.Errorf("%s lists %v: %v", id, listed, err)
		}
		h.must(h.Remove(t.Context(), id))
		dshtest.Contains(t, h.status(id), `"usable":false`)
	}
	if listed, _ := h.models.ListModels(t.Context(), "openai"); len(listed) > 0 {
		t.Error("a provider without a key lists models")
	}
}

func TestAStoredKeyStaysWithItsAddress(t *testing.T) {
	first, _ := keyed(t)
	second, requests := keyed(t)
	h := newHome(t, `llm-deepseek: {baseURL: "`+first+`"}`)
	h.must(h.Save(t.Context(), llm.ProviderDraft{Provider: "deepseek-official", APIKey: goodKey}))
	moved := llm.ProviderDraft{Provider: "deepseek-official", BaseURL: second}
	_, tested := h.Test(t.Context(), moved, "")
	_, discovered := h.Discover(t.Context(), moved)
	for _, err := range []error{tested, discovered, h.Save(t.Context(), moved)} {
		dshtest.Contains(t, fmt.Sprint(err, requests.Load()), "not sent to another address", " 0")
	}

	// A namesake's key replaces no other.
	h.must(h.Save(t.Context(), llm.ProviderDraft{Provider: "DeepSeek", BaseURL: second, APIKey: "sk-other", Models: []llm.DiscoveredModel{{ID: "m"}}}))
	dshtest.Contains(t, h.status("DeepSeek"), "DEEPSEEK_API_KEY_2")
	_, err := h.Test(t.Context(), llm.ProviderDraft{Provider: "deepseek-official"}, "")
	h.must(err)
}

func TestAFormKeepsWhatItDoesNotShow(t *testing.T) {
	h := newHome(t, `llm-pi-ai: {providers: {
  twin: {apiKeyEnv: SHARED_KEY},
  relay: {api: openai-completions, baseURL: "https://relay.invalid/v1?token=hidden", apiKeyEnv: SHARED_KEY, models: [{id: a, input: [image]}]}}}`)
	dshtest.Lacks(t, h.status("relay"), "hidden")
	dshtest.Contains(t, h.status("twin"), `"problem"`)
	h.must(h.Save(t.Context(), llm.ProviderDraft{
		Provider: "relay", BaseURL: "https://relay.invalid/v1", APIKey: goodKey, Models: []llm.DiscoveredModel{{ID: "a", ContextWindow: 5}, {ID: "b"}},
	}))
	dshtest.Contains(t, h.file("settings.yaml"), "token=hidden", "image", "contextWindow: 5")
	h.must(h.Remove(t.Context(), "twin"))
	dshtest.Contains(t, h.status("relay"), `"usable":true`)
}

func TestAPluginsProviderIsDiscoveredByIt(t *testing.T) {
	h := newHome(t, "")
	_, err := h.models.RegisterConfigurableProviders(h.root, []llm.ConfigurableProvider{{Provider: "theirs", Namespace: "their-llm"}})
	h.must(err)
	_, err = h.models.RegisterModelDiscovery(h.root, "their-llm", func(_ context.Context, r llm.DiscoveryRequest) ([]llm.DiscoveredModel, error) {
		return []llm.DiscoveredModel{{ID: r.Provider + "-1"}}, nil
	})
	h.must(err)
	found, err := h.Discover(t.Context(), llm.ProviderDraft{Provider: "theirs"})
	dshtest.Contains(t, fmt.Sprint(found, err), "theirs-1")
	dshtest.Contains(t, fmt.Sprint(h.Save(t.Context(), llm.ProviderDraft{Provider: "theirs"})), "belongs to a plugin")
}
