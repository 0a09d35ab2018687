package terminal

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/scrollback"
)

// The shell's prompts carry marks, as commands to the terminal that show nothing.
const (
	promptMark  = "777;dsh;prompt"
	commandMark = "777;dsh;command"
	maxLine     = 64 << 10
)

func osc(mark string) string { return "\x1b]" + mark + "\a" }

type parseState int

const (
	inText parseState = iota
	inEscape
	inControl // until a final byte
	inString  // until a bell or an escape
)

// plain turns a terminal's output into text: escape sequences and control
// characters go, and a line that is redrawn counts as it was last drawn.
type plain struct {
	text     scrollback.Buffer
	prompts  int  // how many the shell has shown
	atPrompt bool // no command has started since the last

	state    parseState
	sequence []byte
	line     []byte // what may still be redrawn
	returned bool   // the cursor is at the line's start
	begun    bool   // the line's start is in text already
}

func (p *plain) write(data []byte) {
	for _, b := range data {
		switch {
		case b == 0x1b:
			p.endString()
			p.state = inEscape
		case p.state == inText:
			p.put(b)
		case b == '\n': // a broken sequence hides no more than its line
			p.state, p.sequence = inText, p.sequence[:0]
			p.put(b)
		case p.state == inString && b == '\a':
			p.endString()
		case p.state == inString:
			if len(p.sequence) <= len(commandMark) {
				p.sequence = append(p.sequence, b)
			}
		case p.state == inControl:
			if b >= '@' {
				p.state = inText
			}
		case b == '[':
			p.state = inControl
		case strings.IndexByte("]PX^_", b) >= 0:
			p.state = inString
		case b >= '0':
			p.state = inText
		}
	}
}

func (p *plain) endString() {
	switch string(p.sequence) {
	case promptMark:
		p.prompts++
		p.atPrompt = true
	case commandMark:
		p.atPrompt = false
	}
	p.state, p.sequence = inText, p.sequence[:0]
}

func (p *plain) put(b byte) {
	switch {
	case b == '\r':
		p.returned = true
	case b == '\n':
		p.line = append(p.line, b)
		p.flush()
		p.returned, p.begun = false, false
	case b == '\b':
		_, size := utf8.DecodeLastRune(p.line)
		p.line = p.line[:len(p.line)-size]
	case b >= ' ' || b == '\t':
		if p.returned {
			if p.line, p.returned = p.line[:0], false; p.begun {
				p.text.Add("\n")
				p.begun = false
			}
		}
		if p.line = append(p.line, b); len(p.line) >= maxLine {
			p.flush()
		}
	}
}

// flush moves the line's whole characters to the text.
func (p *plain) flush() {
	end := len(cut.Whole(p.line))
	p.text.Add(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, string(p.line[:end])))
	p.begun = p.begun || end > 0
	p.line = append(p.line[:0], p.line[end:]...)
}
