package modelhttp

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/transcript"
)

// Blocks gathers a reply's fragments and turns them into chunks. The zero value is ready to use.
type Blocks struct {
	all     []*Block
	dirty   []*Block
	scratch []byte
	added   int // bytes of content, of all blocks
}

// Block is a text, a reasoning or a tool call in the making.
type Block struct {
	// ID and Name belong to a tool call, and may be corrected until the reply ends.
	ID, Name string

	owner            *Blocks
	kind             llm.BlockType
	index            int
	escaped          []byte // fragments still in JSON's escapes, behind an opening quote
	text             strings.Builder
	sent             int
	started, isDirty bool
}

// Open starts a block.
func (b *Blocks) Open(kind llm.BlockType) *Block {
	block := &Block{owner: b, kind: kind, index: len(b.all), escaped: append(make([]byte, 0, 128), '"')}
	b.all = append(b.all, block)
	block.touch()
	return block
}

// Add appends a valid JSON string. Fragments are joined before they are
// decoded, so a character that was split between two of them comes out whole.
func (b *Block) Add(quoted []byte) {
	b.escaped = append(b.escaped, quoted[1:len(quoted)-1]...)
	b.owner.added += len(quoted) - 2
	b.touch()
}

func (b *Block) touch() {
	if !b.isDirty {
		b.isDirty, b.owner.dirty = true, append(b.owner.dirty, b)
	}
}

// Text returns the content so far.
func (b *Block) Text() string {
	b.decode(wholeCharacters(b.escaped))
	return b.text.String()
}

// Clear drops the content so far. Deltas already passed on are overruled by the block's end.
func (b *Block) Clear() {
	b.text.Reset()
	b.escaped, b.sent = b.escaped[:1], 0
}

// Settle makes text the whole content, as when a server repeats a block at its end.
func (b *Block) Settle(text string) {
	rest, continues := strings.CutPrefix(text, b.Text())
	if !continues {
		b.Clear()
	}
	b.escaped = b.escaped[:1]
	b.text.WriteString(rest)
	b.owner.added += len(rest)
	b.touch()
}

// IsObject reports whether the content so far is a whole JSON object.
func (b *Block) IsObject() bool {
	text := strings.TrimSpace(b.Text())
	return strings.HasSuffix(text, "}") && transcript.IsObject(text)
}

// Identify gives a tool call the server's id, or a new one if that is empty or in use.
func (b *Block) Identify(id string, inHistory func(id string) bool) {
	if id == "" || inHistory(id) || slices.ContainsFunc(b.owner.all, func(other *Block) bool { return other.ID == id }) {
		id = "call_" + rand.Text()
	}
	b.ID = id
}

// decode moves the first n escaped bytes to the text.
func (b *Block) decode(n int) {
	if n == 1 {
		return
	}
	held := string(b.escaped[n:])
	// The only error reports what was replaced with U+FFFD.
	b.owner.scratch, _ = jsontext.AppendUnquote(b.owner.scratch[:0], append(b.escaped[:n], '"'))
	b.text.Write(b.owner.scratch)
	b.escaped = append(b.escaped[:1], held...)
}

// wholeCharacters is the length of escaped without a last character that lacks its end.
func wholeCharacters(escaped []byte) int {
	end := len(escaped)
	if at := end - len(`\ud800`); at > 0 && string(escaped[at:at+2]) == `\u` {
		unit, _ := strconv.ParseUint(string(escaped[at+2:]), 16, 16)
		run := at
		for escaped[run-1] == '\\' {
			run--
		}
		if utf16.IsSurrogate(rune(unit)) && unit < 0xDC00 && (at-run)%2 == 0 {
			return at
		}
	}
	for at := end - 1; at > max(0, end-utf8.UTFMax); at-- {
		if utf8.RuneStart(escaped[at]) && !utf8.FullRune(escaped[at:]) {
			return at
		}
	}
	return end
}

// flush yields one delta for each block that has grown, and reports whether to go on.
func (b *Blocks) flush(yield func(llm.Chunk) bool) bool {
	dirty := b.dirty
	b.dirty = b.dirty[:0]
	for _, block := range dirty {
		first := !block.started
		block.started, block.isDirty = true, false
		if first && !yield(llm.Chunk{Type: llm.BlockStart, Index: block.index, BlockType: block.kind}) {
			return false
		}
		fresh := block.Text()[block.sent:]
		block.sent += len(fresh)
		if (fresh != "" || first && block.kind == llm.ToolCallBlock) && !yield(block.delta(fresh)) {
			return false
		}
	}
	return true
}

func (b *Block) delta(text string) llm.Chunk {
	switch b.kind {
	case llm.ToolCallBlock:
		return llm.Chunk{Type: llm.ToolCallDelta, Index: b.index, ID: b.ID, Name: b.Name, ArgumentsDelta: text}
	case llm.ReasoningBlock:
		return llm.Chunk{Type: llm.ReasoningDelta, Index: b.index, Text: text}
	}
	return llm.Chunk{Type: llm.TextDelta, Index: b.index, Text: text}
}

// end returns the chunks that close every block.
func (b *Blocks) end() []llm.Chunk {
	chunks := make([]llm.Chunk, 0, len(b.all)+2)
	for _, block := range b.all {
		block.decode(len(block.escaped))
		whole := &llm.Block{Type: block.kind, ID: block.ID, Name: block.Name}
		if block.kind == llm.ToolCallBlock {
			whole.Arguments = block.text.String()
		} else {
			whole.Text = block.text.String()
		}
		chunks = append(chunks, llm.Chunk{Type: llm.BlockEnd, Index: block.index, Block: whole})
	}
	return chunks
}
