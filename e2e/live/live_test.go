//go:build live

// Package live drives the binary against llama.cpp's server and a real model: make test-live.
package live

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// serve starts llama-server on one thread, decoding greedily, and returns its address.
func serve(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	_ = listener.Close()
	server := exec.Command("nice", os.Getenv("LLAMA_SERVER"), "--model", os.Getenv("LIVE_MODEL"), "--alias", "smol", "--port", strconv.Itoa(address.Port),
		"--chat-template-file", "chat.jinja", "--ctx-size", "2048", "--parallel", "1", "--threads", "1", "--threads-batch", "1", "--temp", "0", "--slots")
	var log strings.Builder
	server.Stderr = &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		if _ = server.Wait(); t.Failed() {
			t.Log(log.String()[max(0, log.Len()-2000):])
		}
	})
	url := "http://" + address.String()
	dshtest.Eventually(t, "llama-server", func() bool { return strings.Contains(get(url+"/health"), `"ok"`) })
	return url
}

func get(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// world keeps the prompt within what a model of 135M parameters can follow.
func world(t *testing.T, api, url string, maxTokens int) *dshtest.World {
	w := dshtest.New(t)
	w.WriteHome("settings.yaml", fmt.Sprintf(`
agent-default-model: {provider: llama-cpp, model: smol}
llm-pi-ai: {providers: {llama-cpp: {api: %s, baseURL: %q, modelOverrides: {smol: {maxTokens: %d}}}}}`, api, url+"/v1", maxTokens))
	w.WriteHome(".agent-presets/tiny/agent.cordis.yml", `
- id: persona
  name: '@deepseek-ai/dsh-persona'
  config: {text: You are a helpful assistant., complete: true, includeRuntimeContext: false}
- id: files
  name: '@deepseek-ai/dsh-tool-fs'
`)
	return w.With("--preset", "tiny", "--json", "--max-steps", "3")
}

func ask(w *dshtest.World, prompt string) *dshtest.Process {
	w.Prompt = prompt
	return w.StartTask()
}

func TestLlamaServer(t *testing.T) {
	url := serve(t)
	for _, api := range []string{"openai-completions", "openai-responses", "anthropic-messages"} {
		t.Run(api+"/discovery", func(t *testing.T) {
			w := world(t, api, url, 50)
			dshtest.Contains(t, w.Run("models", "list", "llama-cpp").Stdout()+w.Run("models", "test").Stdout(), "*  smol", "llama-cpp/smol answered")
		})
		t.Run(api+"/streamed answer", func(t *testing.T) {
			run := ask(world(t, api, url, 50), "What is the capital of France?").Wait()
			if run.ExitCode() != 0 || strings.Count(run.Stdout(), `"text-delta"`) < 2 {
				t.Fatal(run)
			}
			dshtest.Contains(t, run.Stdout(), "Paris", `"outputTokens"`)
		})
		t.Run(api+"/tool call", func(t *testing.T) {
			w := world(t, api, url, 50)
			w.Write("notes.txt", "green apples\n")
			run := ask(w, "Open the file notes.txt").Wait()
			_, afterResult, _ := strings.Cut(run.Stdout(), `"tool/result"`)
			_, answer, _ := strings.Cut(afterResult, `"assistant/message"`)
			if run.ExitCode() != 0 || !strings.Contains(answer, "green apples") {
				t.Fatal(run)
			}
		})
		t.Run(api+"/cancel", func(t *testing.T) {
			run := ask(world(t, api, url, 1500), "Write a very long story about a dragon.")
			run.WaitOutput(`"text-delta"`)
			run.Signal(os.Interrupt)
			if run.Wait(); run.ExitCode() != 130 || !strings.Contains(run.Stdout(), `"aborted"`) {
				t.Fatal(run)
			}
			dshtest.Eventually(t, "the server to stop", func() bool { return strings.Contains(get(url+"/slots"), `"is_processing":false`) })
		})
		t.Run(api+"/context overflow", func(t *testing.T) {
			w := world(t, api, url, 50)
			w.Disable("compaction-basic")
			run := ask(w, strings.Repeat("many words ", 2000)).Wait()
			if run.ExitCode() != 1 || len(run.Events("llm/retry")) > 0 {
				t.Fatal(run)
			}
			dshtest.Contains(t, run.Stderr(), "CONTEXT_WINDOW_EXCEEDED")
		})
	}
}
