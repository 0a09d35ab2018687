package mcp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

type args = dshtest.Args

// TestMain lets the test program stand in for a server that misbehaves on request.
func TestMain(m *testing.M) {
	switch os.Getenv("FAKE_MCP") {
	case "":
		os.Exit(m.Run())
	case "dead":
		fmt.Fprintln(os.Stderr, "no database here")
		os.Exit(3)
	case "silent":
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		serveFake()
	}
}

func serveFake() {
	fmt.Println("fake server 1.0 is listening")
	tools := []args{{"name": "bad", "inputSchema": args{"type": "string"}}}
	add := func(name string) { tools = append(tools, args{"name": name, "inputSchema": args{}}) }
	for name := range strings.FieldsSeq("env pid crash grow hang fail mangle write") {
		add(name)
	}
	extra, _ := strconv.Atoi(os.Getenv("FAKE_MCP"))
	for i := range extra {
		add(fmt.Sprint("extra", i))
	}
	out := json.NewEncoder(os.Stdout)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID     any
			Method string
			Params struct {
				Name, Cursor string
				Arguments    struct{ Path string }
			}
		}
		_ = json.Unmarshal(lines.Bytes(), &request)
		say := func(text any) args { return args{"content": []args{{"type": "text", "text": fmt.Sprint(text)}}} }
		var result args
		switch request.Method + request.Params.Name {
		case "initialize":
			result = args{"protocolVersion": "2025-06-18", "capabilities": args{"tools": args{}}, "serverInfo": args{"name": "fake", "version": "1"}}
		case "tools/list":
			from, _ := strconv.Atoi(request.Params.Cursor)
			if result = (args{"tools": tools[from:min(from+100, len(tools))]}); from+100 < len(tools) {
				result["nextCursor"] = fmt.Sprint(from + 100)
			}
		case "tools/callenv":
			result = say(os.Environ())
		case "tools/callpid":
			result = say(os.Getpid())
		case "tools/callwrite":
			result = say(os.WriteFile(request.Params.Arguments.Path, nil, 0o600))
		case "tools/callcrash":
			os.Exit(7)
		case "tools/callgrow":
			tools = tools[:1]
			add("grown")
			_ = out.Encode(args{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
			result = say("ok")
		case "tools/callfail":
			result = say("it went wrong")
			result["isError"] = true
		case "tools/callmangle":
			result = args{"content": 3}
		default:
			continue
		}
		_ = out.Encode(args{"jsonrpc": "2.0", "id": request.ID, "result": result})
	}
}
