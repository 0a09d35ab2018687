package wide

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/session/storetest"
	"github.com/dsh/dsh/dshtest"
)

// Files is a workspace of 200,000 files of about 600 bytes, outside git. File i is
// f<i>.go and declares name<i>; p0/d0 holds the first fifty.
func Files(b *testing.B) Input {
	return newInput(b, "200000 files", 200_000, func(w *World) {
		for i := range w.N {
			folder := w.Path(fmt.Sprintf("p%d/d%d", i/2500, i/50))
			if i%50 == 0 {
				storetest.Check(b, os.MkdirAll(folder, 0o755))
			}
			source := fmt.Appendf(nil, "package p\n\nconst name%d = 0\n", i)
			for line := range 4 + i%16 {
				source = fmt.Appendf(source, "\nfunc step%d(n int) int { return n*%d + %d }\n", line, i, line*i%9973)
			}
			storetest.Check(b, os.WriteFile(fmt.Sprintf("%s/f%d.go", folder, i), source, 0o644))
		}
	})
}

// Plugins is 100 TypeScript plugins, each with a hook and a tool greet<i> that answers "Hello".
func Plugins(b *testing.B) Input {
	return newInput(b, "100 plugins", 100, func(w *World) {
		for i := range w.N {
			w.Plugin(fmt.Sprint("greeter", i), fmt.Sprintf(`import { defineTool } from '@deepseek-ai/dsh-tools'
export const inject = ['tools']
export function apply(ctx) {
  ctx.on('tools/pre-execute', (_exec, next) => next())
  ctx.tools.register(defineTool({ name: 'greet%d', description: 'Greets.', execute: () => 'Hello' }))
}`, i))
		}
	})
}

// Tools is an MCP server with 500 tools, mcp__s__tool<i>, which answer "found".
func Tools(b *testing.B) Input {
	return newInput(b, "500 tools", 500, func(w *World) {
		server := httptest.NewServer(mcpServer(w.N))
		b.Cleanup(server.Close)
		config := dshtest.Args{"serverName": "s", "transport": "streamable-http", "url": server.URL}
		w.Insert("server", "@deepseek-ai/dsh-mcp-client", dshtest.Args{"config": config})
	})
}

// Agents lets 200 agents work at once. See [World.Meeting] and [World.Delegation].
func Agents(b *testing.B) Input {
	return newInput(b, "200 agents", 200, func(w *World) {
		w.Configure("workflow-worker-thread", dshtest.Args{"maxConcurrentAgents": w.N})
	})
}

// Meeting is a script that answers "met" once N requests are waiting.
func (w *World) Meeting() (replies []dshtest.Reply) {
	gate, arrivals := dshtest.NewGate(), make(chan struct{}, w.N-1)
	for range w.N {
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

// Delegation is a script in which N subagents meet. It ends as [Expect] does.
func (w *World) Delegation() []dshtest.Reply {
	script := fmt.Sprintf(`const all = await parallel(Array.from({length: %d}, () => () => agent("Meet")))
return all.filter((answer) => answer === "met").length + " met"`, w.N)
	start := dshtest.Call("workflow", dshtest.Args{"script": script, "meta": dshtest.Args{"name": "meet", "description": "Meets."}})
	return append(append([]dshtest.Reply{start}, w.Meeting()...), w.Expect(fmt.Sprint(w.N, " met")))
}

// Expect answers [dshtest.FinalText], and fails the benchmark unless the last message holds text.
func (w *World) Expect(text string) dshtest.Reply {
	return dshtest.From(func(r *dshtest.Request) dshtest.Reply {
		if last := r.Messages[len(r.Messages)-1].Text; !strings.Contains(last, text) {
			w.B.Errorf("the model expected %q, and got: %s", text, last)
		}
		return dshtest.Say(dshtest.FinalText)
	})
}

// Greeting is a script that uses one of the [Plugins].
func (w *World) Greeting() []dshtest.Reply {
	return []dshtest.Reply{dshtest.Call("greet7", dshtest.Args{}), w.Expect("Hello")}
}

// Finding is a script that uses one of the [Tools].
func (w *World) Finding() []dshtest.Reply {
	return []dshtest.Reply{dshtest.Call("mcp__s__tool7", dshtest.Args{"query": "q"}), w.Expect("found")}
}

// Uses has an interface start and run one turn with [Plugins], with [Tools] and with [Agents].
// The turn plays the model's script, and ends with [dshtest.FinalText].
func Uses(b *testing.B, turn func(*World)) {
	playing := func(script func(*World) []dshtest.Reply) func(*World) {
		return func(w *World) {
			w.Model.Script(script(w)...)
			turn(w)
		}
	}
	dshtest.Require(b, "node")
	Plugins(b).Time("start and call", playing((*World).Greeting))
	Tools(b).Time("start and call", playing((*World).Finding))
	Agents(b).Time("start and delegate", playing((*World).Delegation))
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

// Fragments is an empty world for an answer in 50,000 fragments.
func Fragments(b *testing.B) Input { return newInput(b, "50000 fragments", 50_000, func(*World) {}) }
