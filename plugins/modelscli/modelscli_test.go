package modelscli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestListTestAndUse(t *testing.T) {
	t.Parallel()
	local := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"tiny\u001b[2J"}]}`)
	}))
	defer local.Close()
	w := dshtest.New(t)
	w.Env["OPENAI_API_KEY"] = "sk-0123456789abcdefghij"
	w.WriteHome("settings.yaml", `llm-pi-ai: {providers: {broken: {models: 5}, ollama: {baseURL: "`+local.URL+`"}}}`)
	w.Model.ScriptSide(dshtest.Say("OK"), dshtest.Status(401, "no such key"))
	for _, test := range []struct {
		args string
		code int
		says []string
	}{
		{"", 0, []string{"*  deepseek-official", "key …ghij (env)", "needs ANTHROPIC_API_KEY", "llm-pi-ai.providers.broken"}},
		{"--json", 0, []string{`"maskedKey":"…ghij"`}},
		{"list openai", 0, []string{"gpt-4o ", "128.0k", "2.5, 10"}},
		{"list ollama", 0, []string{"tiny"}},
		{"list anthropic", 1, []string{"needs ANTHROPIC_API_KEY"}},
		{"list opnai", 1, []string{`did you mean "openai"`}},
		{"test", 0, []string{"deepseek-official/deepseek-flash answered in"}},
		{"test deepseek-official/other", 1, []string{"no such key", "DEEPSEEK_API_KEY"}},
		{"use broken/x", 1, []string{"llm-pi-ai.providers.broken"}},
		{"use", 1, []string{"use NAME"}},
		{"use openrouter/a/b", 0, []string{"openrouter/a/b", "set OPENROUTER_API_KEY"}},
		{"list", 0, []string{"*  openrouter"}},
	} {
		run := w.Run(strings.Fields("models " + test.args)...)
		if run.ExitCode() != test.code {
			t.Error(run)
		}
		dshtest.Contains(t, run.Stdout()+run.Stderr(), test.says...)
		dshtest.Lacks(t, run.Stdout()+run.Stderr(), "0123456789", "\x1b", dshtest.APIKey)
	}
}
