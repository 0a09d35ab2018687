package session

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// minPacked is the fewest deltas that share a line.
const minPacked = 3

// packedRows pairs the types of packed lines with the deltas that they hold.
var packedRows = [...]struct {
	line string
	kind llm.ChunkType
}{{"text-chunks", llm.TextDelta}, {"reasoning-chunks", llm.ReasoningDelta}, {"tool-call-chunks", llm.ToolCallDelta}}

func packedKind(lineType string) llm.ChunkType {
	for _, row := range packedRows {
		if row.line == lineType {
			return row.kind
		}
	}
	return ""
}

// AppendLine appends the event as one line of JSON.
func (e *Event) AppendLine(b []byte) []byte {
	b = jsonx.AppendString(append(b, `{"type":`...), e.Type)
	b = appendInt(appendInt(b, `,"seq":`, e.Seq), `,"time":`, e.Time)
	b = append(append(b, `,"data":`...), e.Data...)
	if e.Sources != nil {
		b = appendList(append(b, `,"sourceEventSeqs":`...), len(e.Sources), func(i int) int64 { return int64(e.Sources[i]) })
	}
	switch {
	case e.Op == nil:
	case e.Op.Replace:
		b = append(append(b, `,"surfaceOp":`...), jsonx.Must(e.Op)...)
	default:
		b = append(b, `,"surfaceOp":"append"`...)
	}
	if e.Ignorable {
		b = append(b, `,"ignorable":true`...)
	}
	return append(b, "}\n"...)
}

func appendList(b []byte, length int, item func(int) int64) []byte {
	b = append(b, '[')
	for i, separator := 0, ""; i < length; i, separator = i+1, "," {
		b = appendInt(b, separator, item(i))
	}
	return append(b, ']')
}

// AppendLine appends the line that starts with the event at seq, which must
// exist, and returns that event's type and the seq after the line. With pack,
// the line takes in the deltas that follow in the same block.
func (l *Log) AppendLine(b []byte, seq int, pack bool) (_ []byte, kind string, next int) {
	switch r := l.row(l.find(seq)); {
	case r.event != nil:
		return r.event.AppendLine(b), r.event.Type, seq + 1
	case pack && r.run.end()-seq >= minPacked:
		return r.run.appendPacked(b, seq), string(AssistantChunk), r.run.end()
	default:
		return r.run.event(seq).AppendLine(b), string(AssistantChunk), seq + 1
	}
}

func (r *run) appendPacked(b []byte, seq int) []byte {
	for _, row := range packedRows {
		if row.kind == r.kind {
			b = jsonx.AppendString(append(b, `{"type":`...), row.line)
		}
	}
	times := r.times[seq-r.seq:]
	b = appendInt(appendInt(b, `,"seq0":`, seq), `,"time0":`, times[0])
	b = r.appendBlock(r.appendStep(append(b, `,"data":`...)))
	b = appendList(append(b, `,"dt":`...), len(times)-1, func(i int) int64 { return times[i+1] - times[i] })
	if r.kind == llm.ToolCallDelta {
		b = append(b, `,"args":[`...)
	} else {
		b = append(b, `,"texts":[`...)
	}
	return append(append(b, r.quoted(seq, r.end())...), "]}}\n"...)
}

// line is a stored event or a packed row.
type line struct {
	Event
	Seq0  int   `json:"seq0"`
	Time0 int64 `json:"time0"`
}

var lineOptions = json.JoinOptions(jsonx.Options, json.RejectUnknownMembers(true))

func (l *line) decode(text []byte) error {
	if *l = (line{Event: Event{Seq: -1}, Seq0: -1}); l.decodeCommon(text) {
		return nil
	}
	return json.Unmarshal(text, l, lineOptions)
}

// ReadLines adds the events in stored lines, keeping no reference to text. It
// stops at the first line that is damaged or unfinished, and the history then
// holds all that came before. Only [ErrUnsupported] does not mean damage.
func (h *History) ReadLines(text []byte) error {
	var scratch line
	for stored := range bytes.Lines(text) {
		seq := h.log.Len()
		if err := h.readLine(stored, &scratch); err != nil {
			return fmt.Errorf("event %d: %w", seq, err)
		}
	}
	return nil
}

func (h *History) readLine(text []byte, stored *line) error {
	if text[len(text)-1] != '\n' {
		return errors.New("the line is unfinished")
	}
	if stored.decode(text) != nil {
		return errors.New("the line is not an event")
	}
	return h.addLine(stored)
}

func (h *History) addLine(stored *line) error {
	if kind := packedKind(stored.Type); kind != "" {
		return h.readPacked(kind, stored)
	}
	e := stored.Event
	if err := h.upgrade(&e); err != nil {
		return err
	}
	return h.restore(&e)
}

// quotedTexts is a list of strings that stay as they were written.
type quotedTexts struct {
	bytes []byte
	ends  []int
}

func (q *quotedTexts) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if open, err := in.ReadToken(); err != nil || open.Kind() != '[' {
		return errors.New("expected a list")
	}
	for in.PeekKind() == '"' {
		text, err := in.ReadValue()
		if err != nil {
			return err
		}
		q.bytes = append(q.bytes, text...)
		q.ends = append(q.ends, len(q.bytes))
	}
	if end, err := in.ReadToken(); err != nil || end.Kind() != ']' {
		return errors.New("expected only strings")
	}
	return nil
}

func (h *History) readPacked(kind llm.ChunkType, stored *line) error {
	var row struct {
		Step
		Index int         `json:"index"`
		ID    string      `json:"id"`
		Name  *string     `json:"name"`
		Gaps  []int64     `json:"dt"`
		Texts quotedTexts `json:"texts"`
		Args  quotedTexts `json:"args"`
	}
	if err := errors.Join(h.expect(stored.Seq0), jsonx.Strict(stored.Data, &row)); err != nil {
		return err
	}
	of, texts := stream{kind: kind, Step: row.Step, index: row.Index}, row.Texts
	if kind == llm.ToolCallDelta {
		of.id, texts = row.ID, row.Args
		if row.Name != nil {
			of.name, of.named = *row.Name, true
		}
	}
	if len(texts.ends) != len(row.Gaps)+1 {
		return errors.New("a packed line has more or fewer times than texts")
	}
	start, time := 0, stored.Time0
	for i, end := range texts.ends {
		if i > 0 {
			time += row.Gaps[i-1]
		}
		h.log.addDelta(of, texts.bytes[start:end], time)
		start = end
	}
	h.noteDelta()
	return nil
}
