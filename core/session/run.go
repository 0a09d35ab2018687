package session

import (
	"slices"
	"strconv"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// A run is cut at these sizes, so that growing it never copies much.
const (
	maxRunDeltas = 4096
	maxRunBytes  = 1 << 20
)

// stream is what the deltas of one block have in common.
type stream struct {
	kind llm.ChunkType
	Step
	index    int
	id, name string
	named    bool
}

// streamOf splits a chunk into its stream and its text, if it is a plain delta.
func streamOf(data *Chunk) (of stream, text string, ok bool) {
	c := &data.Chunk
	of = stream{kind: c.Type, Step: data.Step, index: c.Index}
	ok = c.BlockType == "" && c.Block == nil && c.Usage == nil && c.Reason == nil && c.ReplayState == nil
	switch c.Type {
	case llm.TextDelta, llm.ReasoningDelta:
		return of, c.Text, ok && c.Name == ""
	case llm.ToolCallDelta:
		of.id, of.name, of.named = c.ID, c.Name, c.Name != ""
		return of, c.ArgumentsDelta, ok
	}
	return of, "", false
}

// prefix is the data of each delta's event, up to its text.
func (s *stream) prefix() []byte {
	b := s.appendStep(make([]byte, 0, 96))
	b = append(append(append(b, `,"chunk":{"type":"`...), s.kind...), '"')
	b = s.appendBlock(b)
	if s.kind == llm.ToolCallDelta {
		return append(b, `,"argumentsDelta":`...)
	}
	return append(b, `,"text":`...)
}

func (s *stream) appendStep(b []byte) []byte {
	return appendInt(appendInt(b, `{"turn":`, s.Turn), `,"step":`, s.Step.Step)
}

func (s *stream) appendBlock(b []byte) []byte {
	b = appendInt(b, `,"index":`, s.index)
	if s.kind == llm.ToolCallDelta {
		b = jsonx.AppendString(append(b, `,"id":`...), s.id)
	}
	if s.named {
		b = jsonx.AppendString(append(b, `,"name":`...), s.name)
	}
	return b
}

func appendInt[N int | int64](b []byte, before string, n N) []byte {
	return strconv.AppendInt(append(b, before...), int64(n), 10)
}

// run holds consecutive deltas of one stream at 15 bytes each beyond their
// text. Its slices only grow, so a copy is a snapshot.
type run struct {
	stream
	seq    int
	prefix []byte
	// texts is the deltas as JSON strings, each followed by a comma.
	texts []byte
	ends  []uint32
	times []int64
}

func (r *run) len() int   { return len(r.ends) }
func (r *run) end() int   { return r.seq + r.len() }
func (r *run) full() bool { return r.len() >= maxRunDeltas || len(r.texts) >= maxRunBytes }

func (r *run) add(quoted []byte, time int64) {
	r.texts = append(append(r.texts, quoted...), ',')
	r.ends, r.times = append(r.ends, uint32(len(r.texts))), append(r.times, time)
}

// quoted returns the texts of the deltas from seq up to end, with commas between them.
func (r *run) quoted(seq, end int) []byte {
	var start uint32
	if seq > r.seq {
		start = r.ends[seq-r.seq-1]
	}
	return r.texts[start : r.ends[end-r.seq-1]-1]
}

func (r *run) event(seq int) *Event {
	data := slices.Concat(r.prefix, r.quoted(seq, seq+1), []byte("}}"))
	return &Event{Type: string(AssistantChunk), Seq: seq, Time: r.times[seq-r.seq], Data: data}
}
