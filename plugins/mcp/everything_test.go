package mcp

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dsh/dsh/dshtest"
)

// everything returns the command line of the protocol's reference server.
func everything(t *testing.T) (node, script string) {
	script, _ = filepath.Abs("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	if _, err := os.Stat(script); err != nil {
		dshtest.Skip(t, "run npm ci for @modelcontextprotocol/server-everything")
	}
	return dshtest.Require(t, "node"), script
}

// overHTTP has the server listen on a socket file, as a port would be open on
// every interface, and puts a loopback proxy that wants a header in front.
func overHTTP(t *testing.T, mode string) string {
	node, script := everything(t)
	dir, err := os.MkdirTemp("", "mcp") // short enough for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(dir, "s")
	server := exec.CommandContext(t.Context(), node, script, mode)
	server.Env = []string{"PORT=" + socket}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }
	dshtest.Eventually(t, "the server's socket", func() bool {
		conn, err := dial(t.Context(), "", "")
		return err == nil && conn.Close() == nil
	})
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport:    &http.Transport{DialContext: dial},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.In.Header.Get("Authorization") == "Bearer t" {
				r.Out.URL.Scheme, r.Out.URL.Host = "http", "localhost"
			}
		},
	})
	t.Cleanup(func() {
		_ = server.Wait()
		proxy.Close()
		_ = os.RemoveAll(dir)
	})
	return proxy.URL
}

func TestTheReferenceServer(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "streamable-http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			config := args{"transport": transport, "headers": args{"Authorization": "Bearer t"}}
			switch node, script := everything(t); transport {
			case "stdio":
				config["command"], config["args"] = node, []string{script, "stdio"}
			case "sse":
				config["url"] = overHTTP(t, "sse") + "/sse"
			default:
				config["url"] = overHTTP(t, "streamableHttp") + "/mcp"
			}
			w := dshtest.New(t)
			connect(w, "s", config)
			w.Prompt = `/mcp__s__args-prompt "New York" upstate somewhere`
			run := w.Task(
				dshtest.Call("mcp__s__get-sum", args{"a": 2, "b": 3}),
				call("get-tiny-image"),
				dshtest.Call("list_mcp_resources", args{}),
				dshtest.Call("read_mcp_resource", args{"server": "s", "uri": "demo://resource/dynamic/text/7"}),
				dshtest.Call("read_mcp_resource", args{"server": "z", "uri": "x"}),
			)
			dshtest.Contains(t, run.Last().Text("user"), "New York, upstate somewhere")
			for i, want := range []string{"is 5", "[image/png, ", "s demo://resource/dynamic/text/{resourceId}", "Resource 7", "those are: s"} {
				dshtest.Contains(t, run.Results()[i], want)
			}
			dshtest.Contains(t, string(run.Last().Body), "data:image/png;base64,")
			dshtest.Lacks(t, run.Stderr(), "MCP server")
		})
	}
}

func TestAnHTTPServerThatForgetsTheSession(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "s"}, nil)
	server.AddTool(&sdk.Tool{Name: "ping", InputSchema: args{"type": "object"}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{StructuredContent: args{"pong": true}}, nil
	})
	host := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(host.Close)
	w := dshtest.New(t)
	connect(w, "s", args{"transport": "streamable-http", "url": host.URL, "reconnect": args{"initialDelayMs": 1}})
	run := w.Task(call("ping"), dshtest.From(func(*dshtest.Request) dshtest.Reply {
		for session := range server.Sessions() {
			_ = session.Close()
		}
		return call("ping")
	}))
	if got := strings.Join(run.Results(), " "); got != `{"pong":true} {"pong":true}` {
		t.Error(got)
	}
}
