package anthropic

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/items"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/transcript"
)

const (
	// goOn stands where the assistant would otherwise speak first, twice or last.
	goOn = `,{"role":"user","content":[{"type":"text","text":"Continue."}]}`
	// messageEnd closes every message: its last block, its content and itself.
	messageEnd = "}]}"
)

// format implements [transcript.Format]. Each message is written behind a comma.
type format struct {
	items.Reader
	bound    bool
	preamble uint64
}

func (f format) prefix(history *transcript.Transcript) string {
	return fmt.Sprintf("%016x%016x", f.preamble, history.Digest())
}

func (f format) Append(dst []byte, entry transcript.Entry) []byte {
	if entry.Role == llm.Assistant {
		return f.appendAssistant(dst, entry)
	}
	parts := entry.Parts(entry.Content)
	if len(parts) == 0 {
		return dst
	}
	return append(appendParts(append(dst, `,{"role":"user","content":`...), parts), '}')
}

func (f format) appendAssistant(dst []byte, entry transcript.Entry) []byte {
	state := f.StateOf(entry.Source)
	if len(state.Items) > 0 && (state.Epoch != f.Epoch || f.bound && state.Prefix != f.prefix(entry.Before)) {
		state.Items = nil
	}
	pieces := f.Pieces(entry, state.Items)
	if len(pieces) == 0 {
		return dst
	}
	if !entry.Before.Prompted {
		dst = append(dst, goOn...)
	}
	dst = append(dst, `,{"role":"assistant","content":[`...)
	for _, piece := range pieces {
		for _, sealed := range piece.After {
			dst = append(append(dst, sealed...), ',')
		}
		dst = append(appendPiece(dst, piece), "},"...)
	}
	dst = append(dst[:len(dst)-1], "]}"...)
	if len(entry.Calls) == 0 {
		return dst
	}
	dst = append(dst, `,{"role":"user","content":[`...)
	for _, piece := range pieces {
		if piece.Call != nil {
			dst = append(appendResult(dst, *piece.Call, entry.Result(*piece.Call)), "},"...)
		}
	}
	return append(dst[:len(dst)-1], "]}"...)
}

// appendPiece leaves the block open, as does appendResult.
func appendPiece(dst []byte, piece items.Piece) []byte {
	if piece.Call == nil {
		return jsonx.AppendString(append(dst, `{"type":"text","text":`...), piece.Text)
	}
	dst = jsonx.AppendString(append(dst, `{"type":"tool_use","id":`...), piece.Call.ID)
	dst = jsonx.AppendString(append(dst, `,"name":`...), transcript.PlainName(piece.Call.Block.Name))
	return append(append(dst, `,"input":`...), strings.ToValidUTF8(piece.Call.Arguments(), "\uFFFD")...)
}

func appendResult(dst []byte, call transcript.Call, parts []transcript.Part) []byte {
	dst = jsonx.AppendString(append(dst, `{"type":"tool_result","tool_use_id":`...), call.ID)
	if call.Result.IsError {
		dst = append(dst, `,"is_error":true`...)
	}
	if text, plain := transcript.Plain(parts); plain {
		return jsonx.AppendString(append(dst, `,"content":`...), text)
	}
	return appendParts(append(dst, `,"content":`...), parts)
}

func appendParts(dst []byte, parts []transcript.Part) []byte {
	return transcript.AppendParts(dst, parts, "text", func(dst []byte, image transcript.Part) []byte {
		dst = jsonx.AppendString(append(dst, `{"type":"image","source":{"type":"base64","media_type":`...), image.MediaType)
		return append(base64.StdEncoding.AppendEncode(append(dst, `,"data":"`...), image.Image), `"}}`...)
	})
}

// marked splits the messages so that two carry a cache mark: the last, and the one that was
// last in the request before. The server looks back only 20 blocks for that one by itself.
func marked(history *transcript.Transcript, control string) (parts [][]byte) {
	messages, from := history.Bytes, len(",")
	if len(messages) == 0 {
		return [][]byte{[]byte(goOn[from:])}
	}
	for _, end := range []int{history.LastReply, len(messages)} {
		if end > 0 && control != "" {
			at := end - len(messageEnd)
			parts, from = append(parts, messages[from:at], []byte(`,"cache_control":`+control)), at
		}
	}
	if parts = append(parts, messages[from:]); !history.Prompted {
		parts = append(parts, []byte(goOn))
	}
	return parts
}
