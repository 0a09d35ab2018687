package responses

import (
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/items"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/transcript"
)

// format implements [transcript.Format]. Each item is written behind a comma.
type format struct {
	items.Reader
	systemRole string
}

func (f format) Append(dst []byte, entry transcript.Entry) []byte {
	if entry.Role == llm.Assistant {
		return f.appendAssistant(dst, entry)
	}
	parts, role := entry.Parts(entry.Content), "user"
	if len(parts) == 0 {
		return dst
	}
	if entry.Role == llm.System {
		role = f.systemRole
	}
	dst = jsonx.AppendString(append(dst, `,{"role":`...), role)
	return append(appendParts(append(dst, `,"content":`...), parts), '}')
}

func (f format) appendAssistant(dst []byte, entry transcript.Entry) []byte {
	state := f.StateOf(entry.Source)
	pieces := f.Pieces(entry, state.Items)
	for _, piece := range pieces {
		// The server refuses an item's id without the reasoning that led to it.
		if state.Epoch != f.Epoch {
			piece.After, piece.ID = nil, ""
		}
		for _, sealed := range piece.After {
			dst = append(append(dst, ','), sealed...)
		}
		dst = append(appendField(appendField(appendPiece(dst, piece), "id", piece.ID), "phase", piece.Phase), '}')
	}
	for _, piece := range pieces {
		if piece.Call != nil {
			dst = appendField(append(dst, `,{"type":"function_call_output"`...), "call_id", piece.Call.ID)
			dst = append(appendParts(append(dst, `,"output":`...), entry.Result(*piece.Call)), '}')
		}
	}
	return dst
}

// appendPiece leaves the item open for more fields.
func appendPiece(dst []byte, piece items.Piece) []byte {
	if piece.Call == nil {
		dst = append(dst, `,{"type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","annotations":[]`...)
		return append(appendField(dst, "text", piece.Text), "}]"...)
	}
	dst = appendField(append(dst, `,{"type":"function_call"`...), "call_id", piece.Call.ID)
	return appendField(appendField(dst, "name", transcript.PlainName(piece.Call.Block.Name)), "arguments", piece.Call.Arguments())
}

// appendField adds nothing for an empty value.
func appendField(dst []byte, name, value string) []byte {
	if value == "" {
		return dst
	}
	return jsonx.AppendString(append(dst, `,"`+name+`":`...), value)
}

func appendParts(dst []byte, parts []transcript.Part) []byte {
	if text, plain := transcript.Plain(parts); plain {
		return jsonx.AppendString(dst, text)
	}
	return transcript.AppendParts(dst, parts, "input_text", func(dst []byte, image transcript.Part) []byte {
		return append(image.AppendURL(append(dst, `{"type":"input_image","detail":"auto","image_url":`...)), '}')
	})
}
