package providers

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/catalog"
)

func TestReadyEntriesAgreeWithTheCatalogue(t *testing.T) {
	t.Parallel()
	for _, entry := range readyEntries {
		if entry.catalog == "" {
			continue
		}
		p, err := readProvider(entry.id, "", entry, nil)
		if err != nil || len(catalog.Models(entry.catalog)) == 0 || entry.defaultModel != "" && catalog.Price(entry.catalog, entry.defaultModel) == nil {
			t.Fatalf("%s or its default model is not in the catalogue: %v", entry.id, err)
		}
		for _, id := range p.modelIDs() {
			if _, err := p.model(id); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestWhichClaudeIsAdaptive(t *testing.T) {
	t.Parallel()
	for id, want := range map[string]bool{
		"claude-3-7-sonnet-latest": false, "claude-sonnet-4-20250514": false, "claude-haiku-4-5-20251001": false, "kimi-k5": false,
		"claude-opus-4-6": true, "anthropic/claude-sonnet-4.6": true, "claude-fable-5-1": true, "claude-mythos-preview": true,
	} {
		if isAdaptive(id) != want {
			t.Errorf("%s: want %v", id, want)
		}
	}
}

const claudeSaysOK = `{"type":"message","stop_reason":"end_turn","content":[{"type":"text","text":"ok"}],
	"usage":{"input_tokens":1000000,"cache_read_input_tokens":1000000,"cache_creation_input_tokens":1000000}}`

func TestAnAnthropicKeyIsEnough(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	delete(w.Env, "DEEPSEEK_API_KEY")
	w.Env["ANTHROPIC_API_KEY"], w.Env["ANTHROPIC_BASE_URL"] = "sk-ant-key", w.Model.URL
	dshtest.Contains(t, w.Attempt().Stderr(), "DEEPSEEK_API_KEY", "dsh models use anthropic")
	dshtest.Contains(t, w.Run("models", "use", "anthropic").Stdout(), "anthropic/claude-sonnet-5")

	last := w.Task(dshtest.Respond(200, claudeSaysOK)).Last()
	dshtest.Contains(t, last.Path+" "+last.Header.Get("X-Api-Key")+" "+last.Header.Get("Anthropic-Version"), "/v1/messages sk-ant-key 2023-06-01")
	dshtest.Contains(t, string(last.Body), `"max_tokens":64000`, `"output_config":{"effort":"high"}`, `"type":"adaptive"`, "read_image")
	dshtest.Contains(t, w.Run("run", "--continue", "/cost").Stdout(), "$4.70") // 2 + 0.2 + 2.5

	w.WriteHome("settings.yaml", `llm-pi-ai: {providers: {anthropic: {cacheRetention: long, thinkingBudgets: {low: 9000},
  modelOverrides: {claude-haiku-4-5-20251001: {maxTokens: 5000}}}}}`)
	last = w.With("--model", "anthropic/claude-haiku-4-5-20251001", "--effort", "low").Task(dshtest.Respond(200, claudeSaysOK)).Last()
	dshtest.Contains(t, string(last.Body), `"max_tokens":5000`, `"thinking":{"budget_tokens":3976,"type":"enabled"}`, `"ttl":"1h"`)
}

// answering gives every request the same reply, and passes on its address and body.
func answering(t *testing.T, reply string) (url string, asked chan string) {
	asked = make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked <- r.RequestURI + string(body)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	return server.URL, asked
}

func TestAnOpenAIKeyIsEnough(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	url, asked := answering(t, `{"object":"response","status":"completed","output":[{"type":"message","content":[{"text":"ok"}]}]}`)
	w.Env["OPENAI_API_KEY"], w.Env["OPENAI_BASE_URL"] = "sk-key", url+"/v1"
	w.With("--model", "openai/gpt-5.6-sol").Task()
	dshtest.Contains(t, <-asked, "/v1/responses{", `"strict":false`, `"role":"developer"`,
		`"include":["reasoning.encrypted_content"]`, `"reasoning":{"effort":"medium","summary":"auto"}`, `"store":false`)
}

func TestARelayWithoutV1InItsAddress(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Env["RELAY_API_KEY"] = "sk-relay"
	w.WriteHome("settings.yaml", `llm-pi-ai: {providers: {relay: {apiKeyEnv: RELAY_API_KEY, api: openai-completions, baseURL: "`+w.Model.URL+`/api",
  models: [{id: deepseek-chat}, {id: claude-sonnet-4-20250514}, {id: gpt-4o}]}}}`)
	last := w.With("--model", "claude-sonnet-4-20250514").Task().Last()
	dshtest.Contains(t, last.Path+" "+last.Header.Get("Authorization"), "/api/chat/completions Bearer sk-relay")
}

func TestAllProxy(t *testing.T) {
	t.Parallel()
	proxy, asked := answering(t, `{"choices":[{"message":{"content":"ok"}}]}`)
	w := dshtest.New(t)
	w.Env["all_proxy"] = proxy
	if w.Task(); len(asked) > 0 {
		t.Error("a request to this machine went through the proxy")
	}
	w.Env["DEEPSEEK_BASE_URL"] = "http://model.invalid"
	dshtest.Contains(t, w.Task().Stdout()+<-asked, "ok", "http://model.invalid/chat/completions")
}
