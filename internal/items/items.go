// Package items is what the protocols share whose replies are lists of typed
// items, some of them sealed: signed or encrypted reasoning that only the
// provider can read.
//
// A sealed item goes back as it came, in its place, to the model that sent it and
// to no other. A server that refuses one never strands a session: the request is
// sent again without any, and later requests leave out all from before then.
package items

import (
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/transcript"
)

// State is what the log keeps of a reply beside its blocks.
type State struct {
	// Kind is the protocol.
	Kind string `json:"kind"`
	// Epoch counts the times that the server has refused the session's sealed items.
	Epoch int `json:"epoch,omitzero"`
	// Prefix identifies all that the reply was an answer to.
	Prefix string `json:"prefix,omitzero"`
	Items  []Item `json:"items,omitempty"`
}

// Item is a sealed item, or what a text or a call carries beyond its block.
type Item struct {
	// At is how many texts and calls come before it.
	At     int            `json:"at"`
	Sealed jsontext.Value `json:"sealed,omitzero"`
	Type   llm.BlockType  `json:"type,omitzero"`
	ID     string         `json:"id,omitzero"`
	Phase  string         `json:"phase,omitzero"`
}

type stored struct {
	Response State `json:"response"`
}

// Encode returns a message's replay state, or nil if there is nothing to keep.
func (s State) Encode() jsontext.Value {
	if len(s.Items) == 0 && s.Epoch == 0 {
		return nil
	}
	return jsonx.Must(stored{s})
}

// Reader is the model that a history is written for.
type Reader struct {
	Kind, Provider, Model string
	Epoch                 int
}

func (r Reader) wrote(source *llm.Source) bool {
	return source.Provider == r.Provider && source.Model == r.Model
}

// StateOf returns what the reader's model left in a message, which is nothing if another wrote it.
func (r Reader) StateOf(source *llm.Source) State {
	var state stored
	if len(source.ReplayState) == 0 || !r.wrote(source) || jsonx.Unmarshal(source.ReplayState, &state) != nil || state.Response.Kind != r.Kind {
		return State{}
	}
	return state.Response
}

// Piece is a text or a call of a past reply.
type Piece struct {
	Item
	// After holds the sealed items that come just before it.
	After []jsontext.Value
	Text  string
	Call  *transcript.Call
}

// Pieces lays out an assistant's entry in the order in which it came. Servers
// refuse blank text, and a sealed item that nothing follows, so those are left out.
func (r Reader) Pieces(entry transcript.Entry, items []Item) (pieces []Piece) {
	calls, at := entry.Calls, 0
	if !r.wrote(entry.Source) {
		calls = transcript.Portable(calls)
	}
	var next Piece
	for i := range entry.Content {
		block := &entry.Content[i]
		if block.Type != llm.TextBlock && block.Type != llm.ToolCallBlock {
			continue
		}
		for ; len(items) > 0 && items[0].At <= at; items = items[1:] {
			if item := items[0]; item.Sealed.Kind() == '{' {
				next.After = append(next.After, item.Sealed)
			} else if item.Type == block.Type {
				next.Item = item
			}
		}
		if at++; block.Type == llm.ToolCallBlock {
			next.Call, calls = &calls[0], calls[1:]
		} else if next.Text = block.Text; strings.TrimSpace(block.Text) == "" {
			next = Piece{After: next.After}
			continue
		}
		pieces, next = append(pieces, next), Piece{}
	}
	return pieces
}

// Stream sends a request, and once more without sealed items if the server refuses one.
func Stream(kind string, route *llm.Route, request *llm.Request, send func(Reader) iter.Seq[llm.Chunk]) iter.Seq[llm.Chunk] {
	return func(yield func(llm.Chunk) bool) {
		reader := Reader{Kind: kind, Provider: route.Model.Provider, Model: route.Model.ID}
		var last State
		for _, message := range slices.Backward(request.Messages) {
			if message.Role == llm.Assistant && len(message.Source.ReplayState) > 0 {
				if last = reader.StateOf(&message.Source); last.Kind != "" {
					break
				}
			}
		}
		reader.Epoch = last.Epoch
		again, first := false, true
		for chunk := range send(reader) {
			if again = first && last.Kind != "" && refusesSealed(chunk); again {
				break
			}
			if first = false; !yield(chunk) {
				return
			}
		}
		if reader.Epoch++; again {
			send(reader)(yield)
		}
	}
}

func refusesSealed(chunk llm.Chunk) bool {
	if chunk.Reason == nil || chunk.Reason.Failure == nil {
		return false
	}
	failure := chunk.Reason.Failure
	text := strings.NewReplacer("`", "", "_", " ").Replace(strings.ToLower(failure.Message))
	return failure.Code != llm.CodeContextExceeded && failure.Code != llm.CodeAuth && slices.ContainsFunc(
		[]string{"signature", "thinking block", "encrypted content", "type 'reasoning'", "'reasoning' item", "with id 'rs "},
		func(phrase string) bool { return strings.Contains(text, phrase) })
}
