//go:build unix

package tui_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestFirstRun(t *testing.T) {
	w := world(t)
	delete(w.Env, "DEEPSEEK_API_KEY")
	w.Model.ScriptSide(dshtest.Status(401, "that key is no good"), dshtest.Say("ok"))
	w.Model.Script(dshtest.Say("Hello there."))
	term := start(t, w, "say hello")
	term.see("Choose a provider", "DeepSeek")
	term.press(enter)
	term.see("The key for")
	term.press("sk-wrong-key", enter)
	term.see("no good")
	term.paste(dshtest.APIKey + "\n")
	term.press(enter)
	term.see("is now the default", "Hello there.", idle)
	term.leave()
	dshtest.Lacks(t, term.output(), "sk-wrong-key", dshtest.APIKey)
	w.Task(dshtest.Say("The key was stored."))
}

func TestAnotherServer(t *testing.T) {
	w := world(t)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			_, _ = io.WriteString(out, `{"data":[{"id":"small"},{"id":"large"}]}`)
			return
		}
		out.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(out, `data: {"choices":[{"delta":{"content":"From here."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	defer server.Close()
	term := start(t, w, "/login")
	term.see("Choose a provider")
	term.press("another", enter)
	term.see("The server's address")
	term.press(enter)
	term.see("starting with http://")
	term.press(server.URL+"/v1", enter)
	term.see("if it needs none")
	term.press(enter)
	term.see("Choose a model")
	term.press("large", enter)
	term.see("is now the default", idle)
	term.ask("hello", "From here.")
}
