package transcript

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// Style is a protocol's encoding of a request up to its history, which follows
// in a list that is left open. It must be comparable, and equal styles must encode alike.
type Style interface {
	Encode(system string, tools []*llm.ToolSchema) ([]byte, error)
}

// Preamble keeps the start of the last request from a log. The zero value is ready to use.
type Preamble struct{ last atomic.Pointer[preamble] }

type preamble struct {
	style  Style
	system string
	tools  []*llm.ToolSchema
	bytes  []byte
}

// For returns the start of a request.
func (p *Preamble) For(request *llm.Request, style Style) ([]byte, error) {
	if last := p.last.Load(); last != nil && last.style == style && last.system == request.System && slices.Equal(last.tools, request.Tools) {
		return last.bytes, nil
	}
	encoded, err := style.Encode(request.System, request.Tools)
	if err == nil && request.FromLog {
		p.last.Store(&preamble{style, request.System, slices.Clone(request.Tools), encoded})
	}
	return encoded, err
}

// After returns the entries, each written behind a comma, as they must follow a preamble.
func (t *Transcript) After(preamble []byte) []byte {
	if bytes.HasSuffix(preamble, []byte("[")) {
		return bytes.TrimPrefix(t.Bytes, []byte(","))
	}
	return t.Bytes
}

// Closing ends the history's list, and the request with these fields.
func Closing(fields map[string]any) ([]byte, error) {
	encoded, err := jsonx.Marshal(fields)
	if err != nil {
		return nil, err
	}
	return append([]byte("],"), encoded[1:]...), nil
}
