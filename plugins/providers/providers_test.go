package providers_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

const relay = `api: openai-completions, baseURL: "URL/v1", models: [{id: big}]`

// useRelay selects a provider with these keys, beside two that cannot be used.
func useRelay(w *dshtest.World, keys string) {
	w.WriteHome("settings.yaml", strings.ReplaceAll(`
agent-default-model: {provider: relay, model: big}
llm-pi-ai:
  providers:
    broken: {models: 5}
    anthropic: {apiKeyEnv: OTHER_KEY}
    relay: {`+keys+`}
`, "URL/", w.Model.URL+"/"))
}

func look() dshtest.Reply { return dshtest.Call("glob", dshtest.Args{"pattern": "*"}) }

func TestDeepSeekRequest(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	last := w.Task(dshtest.Stream(dshtest.Think("hm"), look()), dshtest.Call("glob", dshtest.Args{"pattern": "a"})).Last()
	dshtest.Contains(t, string(last.Body), `"model":"deepseek-flash"`, `"max_tokens":256000`, `"thinking":{"type":"enabled"}`,
		`"reasoning_effort":"high"`, `"include_usage":true`, `"reasoning_content":"hm"`, `"reasoning_content":""`)
	for name := range last.Header {
		dshtest.Contains(t, "Accept Authorization Content-Length Content-Type User-Agent", name)
	}

	w.WriteHome("settings.yaml", "llm-deepseek: {thinking: disabled}\nagent-default-model: {model: deepseek-chat}")
	body := string(w.Task().Last().Body)
	dshtest.Contains(t, body, `"model":"deepseek-chat"`, `"thinking":{"type":"disabled"}`)
	dshtest.Lacks(t, body, "reasoning_effort")
}

func TestProviderFromSettings(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	useRelay(w, `api: openai-completions, baseURL: "URL/v1", apiKey: inline-key, headers: {X-Team: blue}, reasoning: high, newerSetting: 1,
      compat: {maxTokensField: max_tokens, supportsDeveloperRole: true},
      models: [{id: big, maxTokens: 99, reasoningEfforts: {off: null, high: deep}, compat: {supportsDeveloperRole: false}}]`)
	run := w.Task()
	last := run.Last()
	dshtest.Contains(t, last.Path+" "+last.Header.Get("Authorization")+" "+last.Header.Get("X-Team"), "/v1/chat/completions Bearer inline-key blue")
	dshtest.Contains(t, string(last.Body), `"max_tokens":99`, `"reasoning_effort":"deep"`, `{"role":"system"`)
	dshtest.Contains(t, run.Stderr(), "newerSetting")
}

func TestProviderWithoutAKeyIsSentNone(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	useRelay(w, relay)
	if got := w.Task().Last().Header.Get("Authorization"); got != "" {
		t.Errorf("sent %q", got)
	}
}

func TestSettingsApplyToTheNextRequest(t *testing.T) {
	t.Parallel()
	w, gate := dshtest.New(t), dshtest.NewGate()
	useRelay(w, relay+", apiKey: old-key")
	run := w.StartTask(gate.Then(look()))
	gate.Reached(t)
	useRelay(w, relay+", apiKey: the-new-key")
	gate.Open()
	dshtest.Contains(t, run.Wait().Last().Header.Get("Authorization"), "the-new-key")
}

func TestEachMistakeGetsOneLine(t *testing.T) {
	t.Parallel()
	const secret = "sk-0123456789"
	for name, test := range map[string]struct {
		keys, says string
		reply      dshtest.Reply
	}{
		"wrong key":        {relay + ", apiKey: " + secret, "check the key in llm-pi-ai.providers.relay.apiKey", dshtest.Status(401, "Bad key "+secret)},
		"missing v1":       {strings.Replace(relay, "/v1", "/", 1), "ends in /v1", dshtest.Respond(404, "not found")},
		"another protocol": {relay, "anthropic-messages", dshtest.Frame(`{"type":"message_start"}`)},
		"unsupported api":  {keys: strings.Replace(relay, "openai-completions", "bedrock-converse", 1), says: "use openai-completions"},
		"OAuth":            {keys: relay + ", oauth: {clientId: x}", says: `remove "oauth"`},
		"OAuth as a value": {keys: relay + ", auth: oauth", says: `remove "auth"`},
		"unset variable":   {keys: relay + ", apiKeyEnv: RELAY_KEY", says: "set RELAY_KEY"},
		"key as variable":  {keys: relay + ", apiKeyEnv: " + secret, says: "the key itself goes in apiKey"},
		"key as a number":  {keys: relay + ", apiKey: 123456789", says: "apiKey"},
		"damaged key":      {keys: relay + `, apiKey: "` + secret + `\u200b"`, says: "paste it again"},
		"misspelt key":     {keys: strings.Replace(relay, "baseURL", "baseUrl", 1), says: `did you mean "baseURL"`},
		"no scheme":        {keys: strings.Replace(relay, "URL/v1", "relay/v1", 1), says: "https://"},
		"unlisted model":   {keys: strings.Replace(relay, "big", "something-else", 1), says: "add it to llm-pi-ai.providers.relay.models"},
		"unknown compat":   {keys: relay + ", compat: {supportsNothing: true}", says: "supportsNothing"},
		"bare maxRetries":  {keys: relay + ", maxRetries: 2", says: "retryPolicy.maxRetries"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := dshtest.New(t)
			useRelay(w, test.keys)
			var replies []dshtest.Reply
			if test.reply != nil {
				replies = append(replies, test.reply)
			}
			run := w.With("--json").Attempt(replies...)
			if run.ExitCode() != 1 || len(run.Requests()) != len(replies) || strings.Count(run.Stderr(), "\n") != 1 {
				t.Fatal(run)
			}
			dshtest.Contains(t, run.Stderr(), test.says)
			dshtest.Lacks(t, run.Stderr()+run.Stdout(), secret[4:])
		})
	}
}

func TestDeadProxyIsNamed(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer proxy.Close()
	w := dshtest.New(t)
	w.Env["HTTPS_PROXY"] = "http://user:hidden-word@" + proxy.Listener.Addr().String()
	useRelay(w, strings.Replace(relay, "URL/v1", "https://relay.invalid/v1", 1)+", retryPolicy: {maxRetries: 0}")
	stderr := w.Attempt().Stderr()
	dshtest.Contains(t, stderr, "the proxy "+proxy.Listener.Addr().String(), "unset HTTPS_PROXY")
	dshtest.Lacks(t, stderr, "hidden-word")
}

func TestUntrustedCertificateIsFinal(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the key was sent") }))
	defer server.Close()
	w := dshtest.New(t)
	w.Env["DEEPSEEK_BASE_URL"] = server.URL
	run := w.With("--json").Attempt()
	if dshtest.Contains(t, run.Stderr(), "certificate"); len(run.Events("llm/retry")) > 0 {
		t.Error(run)
	}
}
