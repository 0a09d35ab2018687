package transcript

import (
	"strings"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/plugins/tui/markdown"
	"github.com/dsh/dsh/plugins/tui/paint"
)

const thinkingLines = 3

// reply is the model's message that is arriving.
type reply struct {
	stream        markdown.Stream
	text, thought strings.Builder // not drawn yet
	// Which kinds of block came as fragments, so that the whole message adds nothing.
	sawText, sawThought bool
	begun               bool // a line of the text has been handed out
}

func (r *reply) margin(lines []string) []string {
	if lines = paint.Indent(lines, "  ", "  "); len(lines) > 0 && !r.begun {
		return append([]string{""}, lines...)
	}
	return lines
}

func (t *Transcript) chunk(c session.Chunk) {
	switch r, chunk := &t.reply, c.Chunk; {
	case chunk.Type == llm.TextDelta && chunk.Text != "":
		r.sawText = true
		t.addText(chunk.Text)
	case chunk.Type == llm.ReasoningDelta && chunk.Text != "":
		r.sawThought = true
		t.addThought(chunk.Text)
	case chunk.Type == llm.ToolCallDelta && chunk.Name != "":
		t.activity = "Writing a call of " + paint.OneLine(chunk.Name)
	}
}

func (t *Transcript) message(m session.Reply) {
	for _, block := range m.Message.Content {
		if block.Type == llm.TextBlock && !t.reply.sawText {
			t.addText(block.Text)
		} else if block.Type == llm.ReasoningBlock && !t.reply.sawThought {
			t.addThought(block.Text)
		}
	}
	t.endReply()
	t.afterPrompt = false
}

func (t *Transcript) addText(text string) {
	t.endThought()
	t.reply.text.WriteString(text)
	t.activity = ""
}

func (t *Transcript) addThought(text string) {
	t.endText()
	t.reply.thought.WriteString(text)
	t.activity = "Thinking"
}

func (t *Transcript) endReply() {
	t.endThought()
	t.endText()
	t.reply.sawText, t.reply.sawThought, t.activity = false, false, ""
}

func (t *Transcript) flushText() {
	r := &t.reply
	r.stream.Width = t.Width - 2
	t.addLines(r.stream.Write(r.text.String()))
	r.text.Reset()
}

func (t *Transcript) endText() {
	t.flushText()
	t.addLines(t.reply.stream.Close())
	t.reply.begun = false
}

func (t *Transcript) addLines(lines []string) {
	t.out = append(t.out, t.reply.margin(lines)...)
	t.reply.begun = t.reply.begun || len(lines) > 0
}

func (t *Transcript) endThought() {
	thought, style := strings.TrimSpace(t.reply.thought.String()), paint.Dim.And(paint.Italic)
	switch t.reply.thought.Reset(); {
	case thought == "":
	case t.Unfolded:
		t.block(paint.Hang(paint.Dim.On("∴ "), style.On(paint.Clean(thought)), t.Width)...)
	default:
		t.block(paint.Fit(paint.Dim.On("∴ ")+style.On(paint.OneLine(cut.Head(thought, 4*t.Width))), t.Width))
	}
}

// thinking draws the end of a thought that is still arriving.
func (t *Transcript) thinking() []string {
	// Starting at a round offset keeps the lines still between frames.
	const stride = 4 << 10
	thought := t.reply.thought.String()
	thought = cut.Resume(thought[max(0, len(thought)/stride-1)*stride:])
	lines := paint.Wrap(paint.Dim.And(paint.Italic).On(paint.OneLine(thought)), t.Width-2)
	return append([]string{""}, paint.Indent(lines[max(0, len(lines)-thinkingLines):], paint.Dim.On("∴ "), "  ")...)
}
