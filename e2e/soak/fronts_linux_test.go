package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/rpc"
)

// front is one interface of a long-lived dsh, as its user works it.
type front interface {
	// begin has the next prompt go to a new session.
	begin()
	// send gives a prompt or a slash command, and need not wait for its end.
	send(line string)
	// rewound follows a rewind of the turn with this prompt.
	rewound(prompt string)
	// pause returns when the session has left memory, and the next prompt brings it back.
	pause()
	// end is done with the session.
	end()
}

// kind is how an interface starts, and what it can do.
type kind struct {
	start func(*subject) front
	patch string
	// commands says that it has slash commands.
	commands bool
	// shown is how many sessions it keeps at rest.
	shown int
}

var kinds = map[string]kind{
	"web":      {start: startWeb, patch: "- {id: api-gateway, config: {idleMs: 100}}", commands: true},
	"acp":      {start: startACP, patch: "- {id: acp, config: {idleMs: 100}}", commands: true},
	"sdk":      {start: startSDK, patch: "- {id: sdk-jsonrpc-server, config: {idleMs: 100}}"},
	"terminal": {start: startTerminal, commands: true, shown: 1},
}

// launch starts dsh, whose input and output are the caller's to connect.
func (s *subject) launch(cmd *exec.Cmd) {
	problems, err := os.Create(s.w.Write("../stderr", ""))
	check(s.t, err)
	defer problems.Close()
	if cmd.Stderr == nil {
		cmd.Stderr = problems
	}
	check(s.t, cmd.Start())
	s.pid = cmd.Process.Pid
	s.t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if s.t.Failed() {
			s.t.Logf("in round %d; standard error:\n%s", s.round, s.w.Read("../stderr"))
		}
	})
}

type web struct {
	*subject
	client     *http.Client
	origin, id string
}

func startWeb(s *subject) front {
	jar, _ := cookiejar.New(nil) // it fails for no options
	f, cmd := &web{subject: s, client: &http.Client{Jar: jar}}, s.w.Command("web", "--no-open", "--port", "0")
	out, err := os.Create(s.w.Write("../stdout", ""))
	check(s.t, err)
	defer out.Close()
	cmd.Stdout = out
	s.launch(cmd)
	var address []string
	s.await("the address", func() bool {
		address = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/\S+`).FindStringSubmatch(s.w.Read("../stdout"))
		return address != nil
	})
	response, err := f.client.Get(address[0])
	check(s.t, err)
	check(s.t, response.Body.Close())
	f.origin = address[1]
	return f
}

func (f *web) call(method string, payload args) string {
	payload["sessionId"] = f.id
	body, err := json.Marshal(args{"type": "client-request", "rpcId": "1", "method": method, "payload": payload})
	check(f.t, err)
	response, err := f.client.Post(f.origin+"/api/"+method, "application/json", bytes.NewReader(body))
	check(f.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(f.t, err)
	return string(answer)
}

func (f *web) begin() { f.id = fmt.Sprint("session", f.round) }

func (f *web) send(line string) {
	if strings.HasPrefix(line, "/") {
		dshtest.Contains(f.t, f.call("session.command", args{"line": line}), `"success"`)
		return
	}
	f.await("an accepted prompt", func() bool { // an unused session may leave before it
		if strings.Contains(f.call("session.prompt", args{"messageId": line, "content": blocks(line)}), "accepted") {
			return true
		}
		f.call("session.create", args{})
		return false
	})
}

func (f *web) rewound(string) {}
func (f *web) pause()         { f.awaitAgents(0) }
func (f *web) end()           { f.call("session.history", args{}); f.call("session.list", args{}) }

func blocks(text string) []args { return []args{{"type": "text", "text": text}} }

// piped is the client of a protocol on standard input and output.
type piped struct {
	*subject
	conn *rpc.Conn
	id   string
}

func startPiped(s *subject, profile string) piped {
	cmd := s.w.Command(profile)
	in, err := cmd.StdinPipe()
	check(s.t, err)
	out, err := cmd.StdoutPipe()
	check(s.t, err)
	s.launch(cmd)
	f := piped{subject: s, conn: rpc.New(out, in)}
	go f.conn.Serve(s.t.Context(), nil)
	f.call("initialize", args{})
	return f
}

func (f *piped) call(method string, params args) (sessionID string) {
	ctx, stop := context.WithTimeout(f.t.Context(), 2*time.Minute)
	defer stop()
	var result struct {
		SessionID string `json:"sessionId"`
	}
	params["sessionId"] = f.id
	if err := f.conn.Call(ctx, method, params, &result); err != nil {
		f.t.Fatalf("%s: %v", method, err)
	}
	return result.SessionID
}

func (f *piped) rewound(string) {}
func (f *piped) pause()         { f.awaitAgents(0) }

// end closes only every other session, as many clients never do.
func (f *piped) end() {
	if f.round%2 == 0 {
		f.call("session/close", args{})
	}
}

type acp struct{ piped }

func startACP(s *subject) front { return &acp{startPiped(s, "acp")} }
func (f *acp) begin()           { f.id = f.call("session/new", args{"cwd": f.w.Workspace}) }
func (f *acp) send(line string) { f.call("session/prompt", args{"prompt": blocks(line)}) }

type sdk struct{ piped }

func startSDK(s *subject) front { return &sdk{startPiped(s, "sdk")} }
func (f *sdk) begin()           { f.id = fmt.Sprint("session", f.round) }
func (f *sdk) send(line string) { f.call("session/prompt", args{"contentBlocks": blocks(line)}) }

// terminal is a pseudo-terminal, seen through an emulator.
type terminal struct {
	*subject
	pty *os.File

	mu     sync.Mutex
	screen *vt.Emulator
}

const emptyEditor = "Type a task"

func startTerminal(s *subject) front {
	s.w.Env["TERM"] = "xterm-256color"
	ours, theirs, err := pty.Open()
	check(s.t, err)
	defer theirs.Close()
	check(s.t, pty.Setsize(ours, &pty.Winsize{Cols: 100, Rows: 24}))
	f, cmd := &terminal{subject: s, pty: ours, screen: vt.NewEmulator(100, 24)}, s.w.Command()
	f.screen.SetScrollbackSize(1)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, theirs
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.launch(cmd)
	s.t.Cleanup(func() {
		if _ = ours.Close(); s.t.Failed() {
			s.t.Log(f.text())
		}
	})
	go func() { _, _ = io.Copy(ours, f.screen) }() // its answers to queries
	go func() { _, _ = io.Copy(f, ours) }()
	return f
}

func (f *terminal) Write(output []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.screen.Write(output)
}

func (f *terminal) text() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.screen.String()
}

func (f *terminal) awaitEditor(empty bool) {
	f.await(fmt.Sprint("the editor to be empty: ", empty), func() bool { return strings.Contains(f.text(), emptyEditor) == empty })
}

func (f *terminal) press(keys string) {
	_, err := f.pty.WriteString(keys)
	check(f.t, err)
}

func (f *terminal) send(line string) {
	f.awaitEditor(true)
	f.press("\x1b[200~" + line + " \x1b[201~")
	f.awaitEditor(false)
	f.press("\r")
}

// leave gives a command that changes the session, and returns the one that was left.
func (f *terminal) leave(command string) (id string) {
	id = f.awaitAgents(1)[0]
	f.send(command)
	f.await("another session", func() bool { now := f.activity().Agents; return len(now) == 1 && now[0] != id })
	return id
}

func (f *terminal) rewound(prompt string) {
	f.await("the prompt to edit", func() bool {
		lines := strings.Split(strings.TrimSpace(f.text()), "\n")
		return !strings.Contains(f.text(), emptyEditor) && strings.Contains(strings.Join(lines[max(0, len(lines)-4):], ""), prompt)
	})
	f.press("\x03")
}

func (f *terminal) begin() {}
func (f *terminal) pause() { f.leave("/resume " + f.leave("/new")) }
func (f *terminal) end()   { f.leave("/new") }
