package wide

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/session/storetest"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/jsonx"
)

// What each stored turn asks, and what the last one answers.
const (
	Prompt = "Mend the test."
	Answer = "All is mended."
)

// StepsPerTurn is the length of a turn in [Steps].
const StepsPerTurn = 20

// Sessions is 5,000 sessions of one turn in the workspace, named s0, s1 and so on.
func Sessions(b *testing.B) Input {
	return newInput(b, "5000 sessions", 5000, func(w *World) { w.store(w.N, 1) })
}

// Steps is the session s0, of 20,000 steps. Its model sees only the end of each
// request, as one message, since decoding it all would take longer than dsh does.
func Steps(b *testing.B) Input {
	return newInput(b, "20000 steps", 20_000, func(w *World) {
		w.reset = w.store(1, w.N/StepsPerTurn)
		model, err := url.Parse(w.Model.URL)
		storetest.Check(b, err)
		front := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(model)
			short := abridge(r.In)
			r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(short)), int64(len(short))
		}})
		b.Cleanup(front.Close)
		w.Env["DEEPSEEK_BASE_URL"] = front.URL
	})
}

func abridge(r *http.Request) []byte {
	var body bytes.Buffer
	body.Grow(max(0, int(r.ContentLength)) + bytes.MinRead)
	_, _ = body.ReadFrom(r.Body) // a request that is cut short fails what the script expects
	end := bytes.ToValidUTF8(body.Bytes()[max(0, body.Len()-500):], nil)
	short := dshtest.Args{"messages": []dshtest.Args{{"role": "user", "content": string(end)}}}
	if bytes.Contains(body.Bytes(), []byte(`"tools":[`)) {
		short["tools"] = []dshtest.Args{{}}
	}
	return jsonx.Must(short)
}

// store writes sessions, and returns a function that makes them the only ones again.
func (w *World) store(sessions, turns int) (reset func()) {
	w.Task() // dsh names the workspace's folder
	projects, err := filepath.Glob(filepath.Join(w.Home, "sessions", "--*"))
	storetest.Check(w.B, err)
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	storetest.Check(w.B, err)
	events := frames(encoder, conversation(w.B, turns))
	reset = func() {
		storetest.Check(w.B, os.RemoveAll(projects[0]))
		for i := range sessions {
			id := fmt.Sprint("s", i)
			header := fmt.Appendf(nil, `{"type":"session","version":0,"id":%q,"createdAt":1,"cwd":%s,"delegationDepth":0}`+"\n", id, jsonx.Must(w.Workspace))
			w.Write(filepath.Join(projects[0], id, "session.jsonl.zstd"), string(encoder.EncodeAll(header, nil))+string(events))
		}
	}
	reset()
	return reset
}

func conversation(b *testing.B, turns int) session.Log {
	s := storetest.Script{T: b, Session: session.New(storetest.Context(b), session.Header{ID: "s"})}
	for turn := range turns {
		s.Ask(Prompt)
		for step := range StepsPerTurn - 1 {
			s.Use(fmt.Sprint("line ", turn*StepsPerTurn+step))
		}
		if turn < turns-1 {
			s.Reply("There is more to do.")
		} else {
			s.Reply(Answer)
		}
		storetest.Check(b, s.EndTurn(session.Ending{Kind: session.Completed}))
	}
	return s.Log()
}

// frames stores a log as a running dsh does, with a frame for each step.
func frames(encoder *zstd.Encoder, log session.Log) (stored []byte) {
	var lines []byte
	for seq, kind := 0, ""; seq < log.Len(); {
		if lines, kind, seq = log.AppendLine(lines, seq, true); kind == string(session.ToolCall) || kind == string(session.TurnEnd) {
			stored, lines = encoder.EncodeAll(lines, stored), lines[:0]
		}
	}
	return stored
}
