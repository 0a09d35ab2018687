package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"testing"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/e2e/wide"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/rpc"
)

// peer is the client of a protocol's server, and decodes nothing so as to add little time.
type peer struct {
	*wide.World
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Scanner
	sent   int
}

// speaking starts a profile, and times it up to the end of what talk does.
func speaking(profile string, talk func(*peer)) func(*wide.World) {
	return func(w *wide.World) {
		p := &peer{World: w, server: w.Command(w.Profile(profile)...)}
		in, inErr := p.server.StdinPipe()
		out, outErr := p.server.StdoutPipe()
		if err := errors.Join(inErr, outErr, p.server.Start()); err != nil {
			w.B.Fatal(err)
		}
		defer func() { _, _, _ = in.Close(), out.Close(), p.server.Wait() }()
		p.in, p.out = in, bufio.NewScanner(out)
		p.out.Buffer(make([]byte, 64<<10), rpc.MaxFrame)
		p.call("initialize", dshtest.Args{"protocolVersion": 1})
		talk(p)
		w.End()
	}
}

func (p *peer) send(method string, params dshtest.Args) {
	p.sent++
	if _, err := fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", p.sent, method, jsonx.Must(params)); err != nil {
		p.B.Fatal(err)
	}
}

// until returns the next line that holds text.
func (p *peer) until(text string) []byte {
	for p.out.Scan() && !bytes.Contains(p.out.Bytes(), []byte(`"error":{`)) {
		if bytes.Contains(p.out.Bytes(), []byte(text)) {
			return p.out.Bytes()
		}
	}
	p.B.Fatalf("waited in vain for %s; the last line is: %s", text, p.out.Bytes())
	return nil
}

func (p *peer) call(method string, params dshtest.Args) []byte {
	p.send(method, params)
	return p.until(fmt.Sprintf(`"id":%d,"result"`, p.sent))
}

// field is the first string of that name in a line, or "".
func field(line []byte, name string) string {
	if found := regexp.MustCompile(`"` + name + `":"([^"]*)"`).FindSubmatch(line); found != nil {
		return string(found[1])
	}
	return ""
}

// prompt has the fields of both protocols.
func (p *peer) prompt(id string) {
	text := []dshtest.Args{{"type": "text", "text": dshtest.Prompt}}
	p.send("session/prompt", dshtest.Args{"sessionId": id, "prompt": text, "contentBlocks": text})
}

// meet has N sessions work at once.
func (p *peer) meet(newSession func(*peer) string, ending string) {
	p.Model.Script(p.Meeting()...)
	ids := make([]string, p.N)
	for i := range ids {
		ids[i] = newSession(p)
	}
	for _, id := range ids {
		p.prompt(id)
	}
	for range ids {
		p.until(ending)
	}
}

func (p *peer) turn(id string) {
	p.prompt(id)
	p.until(dshtest.FinalText)
}

func BenchmarkWideACP(b *testing.B) {
	newSession := func(p *peer) string {
		return field(p.call("session/new", dshtest.Args{"cwd": p.Workspace}), "sessionId")
	}
	sessions := wide.Sessions(b)
	sessions.Time("list a page", speaking("acp", func(p *peer) {
		dshtest.Contains(p.B, string(p.call("session/list", dshtest.Args{})), wide.Prompt)
	}))
	sessions.Time("list all pages", speaking("acp", func(p *peer) {
		listed := 0
		for cursor := ""; listed == 0 || cursor != ""; {
			page := p.call("session/list", dshtest.Args{"cursor": cursor})
			listed, cursor = listed+max(1, bytes.Count(page, []byte(wide.Prompt))), field(page, "nextCursor")
		}
		if listed != p.N {
			p.B.Errorf("%d sessions are listed", listed)
		}
	}))
	wide.Steps(b).Time("load", speaking("acp", func(p *peer) {
		p.send("session/load", dshtest.Args{"sessionId": "s0", "cwd": p.Workspace})
		p.until(wide.Answer)
	}))
	wide.Agents(b).Time("sessions at once", speaking("acp", func(p *peer) { p.meet(newSession, `"end_turn"`) }))
	wide.Uses(b, speaking("acp", func(p *peer) { p.turn(newSession(p)) }))
}

func BenchmarkWideSDK(b *testing.B) {
	made := 0
	newSession := func(*peer) string {
		made++
		return fmt.Sprint("new", made)
	}
	wide.Sessions(b).Time("new session", speaking("sdk", func(p *peer) { p.turn(newSession(p)) }))
	wide.Steps(b).Time("resume and prompt", speaking("sdk", func(p *peer) {
		p.call("session/resume", dshtest.Args{"sessionId": "s0"})
		p.turn("s0")
	}))
	wide.Agents(b).Time("sessions at once", speaking("sdk", func(p *peer) { p.meet(newSession, `"turn/end"`) }))
	wide.Uses(b, speaking("sdk", func(p *peer) { p.turn(newSession(p)) }))
}
