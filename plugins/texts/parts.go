package texts

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/jsonx"
)

// kind says what a part of a conversation is.
type kind string

const (
	heading   kind = "turn"
	prompt    kind = "user"
	reply     kind = "assistant"
	reasoning kind = "reasoning"
	call      kind = "call"
	result    kind = "result"
	failure   kind = "failure"
	remark    kind = "remark"
	named     kind = "title"
)

// part is a piece of a conversation as a person reads it.
type part struct {
	kind        kind
	label, text string
}

var readable = []string{
	string(session.TurnStart), string(session.TurnEnd), string(title.Changed),
	string(session.UserMessage), string(session.AssistantMessage), string(session.ToolResult),
}

func partsOf(e *session.Event) []part {
	if e.Op != nil && e.Op.Replace {
		return nil // what it replaces is in the log too
	} else if start, ok := session.TurnStart.Of(e); ok {
		return []part{{kind: heading, text: fmt.Sprint("Turn ", start.Turn)}}
	} else if end, ok := session.TurnEnd.Of(e); ok && end.Reason.Error != nil {
		return []part{{kind: remark, text: "The turn failed: " + end.Reason.Error.Message}}
	} else if ok && end.Reason.Kind != session.Completed {
		return []part{{kind: remark, text: "The turn ended: " + string(end.Reason.Kind)}}
	} else if t, ok := title.Changed.Of(e); ok && t.Source.Kind != title.FromFallback {
		return []part{{kind: named, text: t.Title}}
	} else if m, _ := session.UserMessage.Of(e); m != nil && m.Source.Kind == llm.FromUser {
		return []part{{kind: prompt, text: textOf(m.Content)}}
	} else if r, _ := session.AssistantMessage.Of(e); r.Message != nil {
		return blockParts(r.Message.Content)
	} else if r, _ := session.ToolResult.Of(e); r.Message != nil {
		return blockParts(r.Message.Content)
	}
	return nil
}

func blockParts(blocks []llm.Block) (parts []part) {
	for _, block := range blocks {
		switch {
		case block.Type == llm.ToolCallBlock:
			parts = append(parts, part{call, block.Name, argumentText(block.Arguments)})
		case block.Type == llm.ToolResultBlock && block.IsError:
			parts = append(parts, part{failure, "Error", inert.Output(textOf(block.Content))})
		case block.Type == llm.ToolResultBlock:
			parts = append(parts, part{result, "Result", inert.Output(textOf(block.Content))})
		case strings.TrimSpace(block.Text) == "":
		case block.Type == llm.ReasoningBlock:
			parts = append(parts, part{reasoning, "Reasoning", block.Text})
		default:
			parts = append(parts, part{kind: reply, text: block.Text})
		}
	}
	return parts
}

func textOf(blocks []llm.Block) string {
	text := llm.TextOf(blocks)
	for _, block := range blocks {
		if image := block.Attachment; image != nil {
			text += "\n[image: " + cmp.Or(image.Name, image.MediaType) + "]"
		}
	}
	return text
}

// argumentText writes a call's arguments one a line, with strings as they were meant.
func argumentText(arguments string) string {
	in := jsontext.NewDecoder(strings.NewReader(arguments), jsonx.Options)
	if open, err := in.ReadToken(); err != nil || open.Kind() != '{' {
		return arguments
	}
	var lines []string
	for in.PeekKind() != '}' {
		key, err := in.ReadToken()
		if err != nil {
			return arguments
		}
		name := key.String()
		value, err := in.ReadValue()
		if err != nil {
			return arguments
		}
		value = value.Clone()
		_ = value.Format(jsontext.AllowDuplicateNames(true), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // spells out \u escapes, or changes nothing
		text := string(value)
		if value.Kind() == '"' && jsonx.Unmarshal(value, &text) == nil && strings.Contains(text, "\n") {
			lines = append(lines, name+":", text)
		} else {
			lines = append(lines, name+": "+text)
		}
	}
	return strings.Join(lines, "\n")
}
