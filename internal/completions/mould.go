package completions

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

// mould is a frame with one string cut out. Most frames of a stream differ from
// the one before in that string alone, and such a frame needs no parsing.
type mould struct {
	before, after []byte
	add           func(quoted []byte)
}

func (m *mould) cast(data []byte, cut value, add func(quoted []byte)) {
	m.before, m.after = append(m.before[:0], data[:cut.end-len(cut.raw)]...), append(m.after[:0], data[cut.end:]...)
	m.add = add
}

// fit passes on the frame's string if the rest is the same.
func (m *mould) fit(data []byte) bool {
	if m.add == nil || len(data) < len(m.before)+len(`""`)+len(m.after) || !bytes.HasPrefix(data, m.before) || !bytes.HasSuffix(data, m.after) {
		return false
	}
	quoted := jsontext.Value(data[len(m.before) : len(data)-len(m.after)])
	if quoted[0] != '"' || quoted[len(quoted)-1] != '"' || !quoted.IsValid(jsonx.Options) {
		return false
	}
	m.add(quoted)
	return true
}
