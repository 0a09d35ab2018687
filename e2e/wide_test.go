package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// Each of these times whole runs at two sizes, ten times apart, to show how the cost grows.
// The times include the scripted model's work, which decodes every request.

func atSizes(b *testing.B, large int, run func(b *testing.B, w *dshtest.World, n int)) {
	dshtest.Binary(b)
	for _, n := range []int{large / 10, large} {
		b.Run(fmt.Sprint(n), func(b *testing.B) { run(b, dshtest.New(b), n) })
	}
}

func BenchmarkWideWorkspace(b *testing.B) {
	atSizes(b, 200_000, func(b *testing.B, w *dshtest.World, n int) {
		for i := range n {
			w.Write(fmt.Sprintf("p%d/d%d/f%d.go", i/2500, i/50, i), fmt.Sprintf("package p\n\nconst name%d = 0\n", i))
		}
		file := dshtest.Args{"file_path": "p0/d0/f7.go"}
		for _, task := range []struct {
			name, want string
			replies    []dshtest.Reply
		}{
			{"read", "name7", []dshtest.Reply{dshtest.Call("read", file)}},
			{"write", "f7.go", []dshtest.Reply{dshtest.Call("read", file), dshtest.Call("write", dshtest.Args{"file_path": file["file_path"], "content": "name7"})}},
			{"glob", "f777.go", []dshtest.Reply{dshtest.Call("glob", dshtest.Args{"pattern": "**/f777.go"})}},
			{"grep", "f777.go", []dshtest.Reply{dshtest.Call("grep", dshtest.Args{"pattern": "name777 "})}},
			{"bash", "ran", []dshtest.Reply{dshtest.Bash("echo ran")}},
		} {
			b.Run(task.name, func(b *testing.B) {
				for b.Loop() {
					dshtest.Contains(b, w.Task(task.replies...).Last().LastResult(), task.want)
				}
			})
		}
	})
}

func BenchmarkWidePlugins(b *testing.B) {
	dshtest.Require(b, "node")
	atSizes(b, 100, func(b *testing.B, w *dshtest.World, n int) {
		for i := range n {
			w.Plugin(fmt.Sprint("greeter", i), fmt.Sprintf(`import { defineTool } from '@deepseek-ai/dsh-tools'
export const inject = ['tools']
export function apply(ctx) {
  ctx.on('tools/pre-execute', (_exec, next) => next())
  ctx.tools.register(defineTool({ name: 'greet%d', description: 'Greets.', execute: () => 'Hello' }))
}`, i))
		}
		for b.Loop() {
			dshtest.Contains(b, w.Task(dshtest.Call("greet7", dshtest.Args{})).Last().LastResult(), "Hello")
		}
	})
}

func BenchmarkWideMCPTools(b *testing.B) {
	atSizes(b, 500, func(b *testing.B, w *dshtest.World, n int) {
		server := httptest.NewServer(mcpServer(n))
		defer server.Close()
		config := dshtest.Args{"serverName": "s", "transport": "streamable-http", "url": server.URL}
		w.Insert("server", "@deepseek-ai/dsh-mcp-client", dshtest.Args{"config": config})
		for b.Loop() {
			dshtest.Contains(b, w.Task(dshtest.Call("mcp__s__tool7", dshtest.Args{"query": "q"})).Last().LastResult(), "found")
		}
	})
}

// mcpServer offers n tools, which all answer "found".
func mcpServer(n int) http.HandlerFunc {
	var tools []string
	for i := range n {
		tools = append(tools, fmt.Sprintf(`{"name":"tool%d","description":"Finds a record.","inputSchema":{"type":"object","properties":{"query":{"type":"string"}}}}`, i))
	}
	answers := map[string]string{
		"initialize": `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`,
		"tools/list": `"result":{"tools":[` + strings.Join(tools, ",") + `]}`,
		"tools/call": `"result":{"content":[{"type":"text","text":"found"}]}`,
	}
	return func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		switch err := json.NewDecoder(r.Body).Decode(&request); {
		case err != nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case request.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		default:
			answer, known := answers[request.Method]
			if !known {
				answer = `"error":{"code":-32601,"message":"no such method"}`
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, answer)
		}
	}
}

// meeting answers once n requests are waiting, so that many agents are at work at once.
func meeting(n int) (replies []dshtest.Reply) {
	gate, arrivals := dshtest.NewGate(), make(chan struct{}, n-1)
	for range n {
		replies = append(replies, dshtest.From(func(*dshtest.Request) dshtest.Reply {
			select {
			case arrivals <- struct{}{}:
			default:
				gate.Open()
			}
			return gate.Then(dshtest.Say("met"))
		}))
	}
	return replies
}

func BenchmarkWideSubagents(b *testing.B) {
	atSizes(b, 200, func(b *testing.B, w *dshtest.World, n int) {
		w.Configure("workflow-worker-thread", dshtest.Args{"maxConcurrentAgents": n})
		script := fmt.Sprintf(`const all = await parallel(Array.from({length: %d}, () => () => agent("Meet")))
return all.filter((answer) => answer === "met").length + " met"`, n)
		start := dshtest.Call("workflow", dshtest.Args{"script": script, "meta": dshtest.Args{"name": "meet", "description": "Meets."}})
		for b.Loop() {
			run := w.Task(append([]dshtest.Reply{start}, meeting(n)...)...)
			dshtest.Contains(b, run.Last().LastResult(), fmt.Sprint(n, " met"))
		}
	})
}

func BenchmarkWideSDKSessions(b *testing.B) {
	atSizes(b, 200, func(b *testing.B, w *dshtest.World, n int) {
		for round := 0; b.Loop(); round++ {
			w.Model.Script(meeting(n)...)
			server := w.Start("sdk")
			server.Send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}` + "\n")
			for i := range n {
				server.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":"%[1]d-%[2]d","method":"session/prompt","params":{"sessionId":"s%[1]d-%[2]d","contentBlocks":[{"type":"text","text":"Meet"}]}}`+"\n", round, i))
			}
			server.WaitFor("every turn's end", func() bool { return strings.Count(server.Stdout(), `"turn/end"`) >= n })
			server.CloseInput()
			server.Wait()
		}
	})
}
