package session_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/session/storetest"
	"github.com/dsh/dsh/internal/jsonx"
)

func read(text string) (*session.History, error) {
	h := session.NewHistory(session.Header{ID: "s"})
	return h, h.ReadLines([]byte(text))
}

func packed(log session.Log) string {
	var text []byte
	for seq := 0; seq < log.Len(); {
		text, _, seq = log.AppendLine(text, seq, true)
	}
	return string(text)
}

func TestRunsOfChunksAreTheEventsThatWereAppended(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := inMemory(t)
	var want []string
	var chunk llm.Chunk
	for range 3000 {
		if text := []string{"", "a", "\"\n三", "\xff", "\\"}[random.IntN(5)]; chunk.Type == "" || random.IntN(5) == 0 {
			kind := []llm.ChunkType{llm.TextDelta, llm.ReasoningDelta, llm.ToolCallDelta, llm.BlockStart}[random.IntN(4)]
			chunk = llm.Chunk{Type: kind, Index: random.IntN(2), ID: text, Name: []string{"", "read"}[random.IntN(2)]}
		} else {
			chunk.Text, chunk.ArgumentsDelta = text, text
		}
		data := session.Chunk{Step: session.Step{Turn: 1, Step: 2}, Chunk: chunk}
		_, err := session.AssistantChunk.Append(s.Session, data)
		check(t, err)
		want = append(want, string(jsonx.Must(data)))
	}
	h, err := read(packed(s.Log()))
	check(t, err)
	log := h.Log()
	for seq, data := range want {
		if e := log.At(seq); string(e.Data) != data || string(e.AppendLine(nil)) != string(jsonx.Must(e))+"\n" {
			t.Fatalf("event %d is %s, want the data %s", seq, e.AppendLine(nil), data)
		}
	}
	if storetest.Lines(log) != storetest.Lines(s.Log()) {
		t.Error("packing changed the events")
	}
}

func TestAMillionFragmentsTakeLittleMemory(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	s, before := inMemory(t), heap()
	for range 1_000_000 {
		if _, err := session.AssistantChunk.Append(s.Session, session.Chunk{Chunk: llm.Chunk{Type: llm.TextDelta, Text: "word "}}); err != nil {
			t.Fatal(err)
		}
	}
	if each := (heap() - before) / int64(s.Seq()); each > 32 {
		t.Errorf("a fragment of 5 bytes takes %d", each)
	}
}

const packedLines = `{"type":"reasoning-chunks","seq0":0,"time0":100,"data":{"turn":1,"step":1,"index":0,"dt":[5,-2],"texts":["a","\ud83d","\ude00"]}}
{"type":"tool-call-chunks","seq0":3,"time0":200,"data":{"turn":1,"step":1,"index":1,"id":"c","name":"","dt":[0,0],"args":["{","","}"]}}
`

func TestPackedLinesAreKeptExactly(t *testing.T) {
	h, err := read(packedLines)
	check(t, err)
	log := h.Log()
	equal(t, []string{packed(log), string(log.At(2).AppendLine(nil))}, packedLines,
		`{"type":"assistant/chunk","seq":2,"time":103,"data":{"turn":1,"step":1,"chunk":{"type":"reasoning-delta","index":0,"text":"\ude00"}}}`+"\n")
}

func numbered(records ...string) string {
	var text strings.Builder
	for seq, record := range records {
		fmt.Fprintf(&text, `{"seq":%d,"time":1,%s}`+"\n", seq, record)
	}
	return text.String()
}

var olderLines = numbered(
	`"type":"turn/start","data":{"turn":1,"trigger":{"kind":"message"}}`,
	`"type":"user/message","surfaceOp":"append","data":{"content":[{"type":"text","text":"one"}],"source":{"kind":"user"}}`,
	`"type":"steering/message","surfaceOp":"append","data":{"turn":1,"content":[{"type":"text","text":"two"}],"source":{"kind":"user"}}`,
	`"type":"assistant/message","surfaceOp":"append","data":{"turn":1,"step":1,"content":[{"type":"text","text":"three"}],"provenance":{"provider":"p","model":"m"}}`,
	`"type":"tool/result","surfaceOp":"append","data":{"turn":1,"step":1,"callId":"c","content":[],"isError":false}`,
	`"type":"tool/result","surfaceOp":{"op":"replace","start":4,"end":4},"sourceEventSeqs":[4],"data":{"turn":1,"step":1,"callId":"c","content":[],"isError":false}`,
	`"type":"turn/end","data":{"turn":1,"reason":{"kind":"disposed"}}`,
	`"type":"turn/end","data":{"turn":2,"reason":{"kind":"aborted"}}`,
	`"type":"turn/end","data":{"turn":3,"reason":{"kind":"error","step":1,"message":"no"}}`,
	`"type":"their-plugin/note","data":{}`,
)

func TestOlderRecordsAreReadInThePresentShape(t *testing.T) {
	h, err := read(olderLines)
	check(t, err)
	log, messages := h.Log(), h.Messages()
	equal(t, texts(messages), "one", "two", "three", "")
	equal(t, []string{messages[1].ID, messages[2].Source.Kind, messages[3].ID, messages[3].Content[0].ToolCallID},
		"legacy-message:s:2", "model", "legacy-message:s:4", "c")
	equal(t, []string{string(log.At(0).Data), string(log.At(6).Data), string(log.At(7).Data), string(log.At(8).Data)},
		`{"turn":1}`,
		`{"turn":1,"reason":{"kind":"aborted","reason":{"kind":"disposed"}}}`,
		`{"turn":2,"reason":{"kind":"aborted","reason":{"kind":"legacy"}}}`,
		`{"turn":3,"reason":{"kind":"error","error":{"message":"no","code":"UNKNOWN"}}}`)
	equal(t, []bool{log.At(9).Ignorable}, true)
	for _, record := range []string{`"type":"mode/set","data":{}`, `"type":"request/header","data":{"reason":"fallback"}`} {
		if _, err := read(numbered(record)); !errors.Is(err, session.ErrUnsupported) {
			t.Errorf("%s gave %v", record, err)
		}
	}
}

func TestAFieldOfAnotherTypeDoesNotLoseItsMessage(t *testing.T) {
	h, err := read(numbered(`"type":"user/message","surfaceOp":"append",` +
		`"data":{"id":"m","source":{"kind":"theirs","summary":{"a":1}},"role":"user","content":[{"type":"text","text":"kept"}]}`))
	check(t, err)
	equal(t, texts(h.Messages()), "kept")
}

// Whatever is read can be repaired, shown to a model, written and read again.
func FuzzReadLines(f *testing.F) {
	s := inMemory(f)
	s.Turn("one two three")
	s.Ask("two")
	s.Reply("", "c")
	for _, seed := range []string{packedLines, olderLines, packed(s.Log())} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		h, _ := read(text)
		h.Repair()
		again, err := read(packed(h.Log()))
		check(t, err)
		if storetest.Lines(again.Log()) != storetest.Lines(h.Log()) || len(again.Messages()) != len(h.Messages()) {
			t.Errorf("wrote\n%s\nand read\n%s", storetest.Lines(h.Log()), storetest.Lines(again.Log()))
		}
	})
}
