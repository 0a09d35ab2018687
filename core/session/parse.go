package session

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

// Parsed is stored lines that wait to join a history. Parsing is most of the
// work of reading a log, and several parts of one may be parsed at once.
type Parsed struct{ lines []line }

// Parse adds whole lines, keeping no reference to text.
func (p *Parsed) Parse(text []byte) error {
	for stored := range bytes.Lines(text) {
		p.lines = append(p.lines, line{})
		if stored[len(stored)-1] != '\n' || p.lines[len(p.lines)-1].decode(stored) != nil {
			return errors.New("a line is not an event")
		}
	}
	return nil
}

// Take is [History.ReadLines] for parsed lines. It leaves p empty.
func (h *History) Take(p *Parsed) (err error) {
	for i := 0; i < len(p.lines) && err == nil; i++ {
		err = h.addLine(&p.lines[i])
	}
	p.lines = p.lines[:0]
	return err
}

// commonKinds make up most of a log, and have no placement.
var commonKinds = [...]string{string(AssistantChunk), string(StepStart), string(StepEnd), string(ToolCall)}

// decodeCommon reads an event of those kinds, if it is just as [Event.AppendLine] writes it, without reflection.
func (l *line) decodeCommon(text []byte) bool {
	text, ok := bytes.CutPrefix(text, []byte(`{"type":"`))
	kind := slices.IndexFunc(commonKinds[:], func(kind string) bool { return bytes.HasPrefix(text, []byte(kind)) })
	if !ok || kind < 0 {
		return false
	}
	seq, rest := numberAfter(text[len(commonKinds[kind]):], `","seq":`)
	time, rest := numberAfter(rest, `,"time":`)
	if !bytes.HasPrefix(rest, []byte(`,"data":{`)) || !bytes.HasSuffix(rest, []byte("}}\n")) {
		return false
	}
	data := jsontext.Value(rest[len(`,"data":`) : len(rest)-len("}\n")])
	if !data.IsValid(jsonx.Options) {
		return false
	}
	l.Type, l.Seq, l.Time, l.Data = commonKinds[kind], int(seq), time, data.Clone()
	return true
}

// numberAfter reads a label and the positive number up to the next comma. Without them, no text is left.
func numberAfter(text []byte, label string) (n int64, rest []byte) {
	text, ok := bytes.CutPrefix(text, []byte(label))
	end := bytes.IndexByte(text, ',')
	if !ok || end < 1 || text[0] < '1' {
		return 0, nil
	}
	n, err := strconv.ParseInt(string(text[:end]), 10, 0)
	if err != nil {
		return 0, nil
	}
	return n, text[end:]
}
