package completions

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/transcript"
)

// unsigned is what Gemini takes in place of a signature on a call that another model made.
const unsigned = `{"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}}`

// format is all that the encoding of a message depends on. Each message is written behind a comma.
type format struct {
	provider, model, systemRole string

	namedResults, replyAfterResults, thinkingAsText, alwaysReasoning, signedCalls bool
}

func formatFor(route *llm.Route) format {
	compat := &route.Compat
	return format{
		provider: route.Model.Provider, model: route.Model.ID, systemRole: route.SystemRole(),
		namedResults: compat.RequiresToolResultName, replyAfterResults: compat.RequiresAssistantAfterToolResult,
		thinkingAsText: compat.RequiresThinkingAsText, alwaysReasoning: compat.RequiresReasoningContentOnAssistantMessages,
		signedCalls: compat.RequiresThoughtSignature,
	}
}

// Append implements [transcript.Format].
func (f format) Append(dst []byte, entry transcript.Entry) []byte {
	if entry.Role == llm.Assistant {
		return f.appendAssistant(dst, entry, llm.TextOf(entry.Content))
	}
	return f.appendPrompt(dst, entry, entry.Parts(entry.Content))
}

func (f format) appendPrompt(dst []byte, entry transcript.Entry, parts []transcript.Part) []byte {
	if len(parts) == 0 {
		return dst
	}
	if entry.AfterResults && f.replyAfterResults {
		dst = append(appendMessage(dst, "assistant", "I have the results."), '}')
	}
	role := "user"
	if entry.Role == llm.System {
		role = f.systemRole
	}
	if text, plain := transcript.Plain(parts); plain {
		return append(appendMessage(dst, role, text), '}')
	}
	dst = append(dst, `,{"role":"user","content":`...)
	return append(transcript.AppendParts(dst, parts, "text", appendImage), '}')
}

func appendImage(dst []byte, image transcript.Part) []byte {
	return append(image.AppendURL(append(dst, `{"type":"image_url","image_url":{"url":`...)), "}}"...)
}

func (f format) appendAssistant(dst []byte, entry transcript.Entry, text string) []byte {
	// Servers refuse a message with nothing but reasoning, which an interruption can leave.
	if strings.TrimSpace(text) == "" && len(entry.Calls) == 0 {
		return dst
	}
	var state replay
	if entry.Source.Provider == f.provider && entry.Source.Model == f.model {
		state = replayOf(entry.Source.ReplayState)
	} else {
		entry.Calls = transcript.Portable(entry.Calls)
	}
	reasoning := reasoningOf(entry.Content)
	if f.thinkingAsText && reasoning != "" {
		text, reasoning = strings.TrimSuffix(reasoning+"\n\n"+text, "\n\n"), ""
	}
	dst = appendMessage(dst, "assistant", text)
	switch {
	case f.alwaysReasoning:
		dst = appendField(dst, "reasoning_content", reasoning)
	case reasoning != "" && state.ReasoningField != "":
		dst = appendField(dst, state.ReasoningField, reasoning)
	}
	if f.signedCalls && len(entry.Calls) > 0 && len(state.Calls) == 0 {
		state.Calls = map[string]jsontext.Value{entry.Calls[0].Block.ID: jsontext.Value(unsigned)}
	}
	dst = appendMembers(dst, state.Message)
	dst = append(appendCalls(dst, entry.Calls, state.Calls), '}')
	return f.appendResults(dst, entry)
}

// appendResults puts the results' images in a message after them, as a tool's message holds only text.
func (f format) appendResults(dst []byte, entry transcript.Entry) []byte {
	var images []transcript.Part
	for _, call := range entry.Calls {
		text := ""
		for _, part := range entry.Result(call) {
			if text += part.Text; part.Image != nil {
				text += "\n[The image follows the results.]\n"
				images = append(images, transcript.Part{Text: "Image from call " + call.ID + ":"}, part)
			}
		}
		dst = appendMessage(dst, "tool", text)
		if dst = appendField(dst, "tool_call_id", call.ID); f.namedResults {
			dst = appendField(dst, "name", transcript.PlainName(call.Block.Name))
		}
		dst = append(dst, '}')
	}
	return f.appendPrompt(dst, transcript.Entry{Role: llm.User, AfterResults: true}, images)
}

func appendCalls(dst []byte, calls []transcript.Call, opaque map[string]jsontext.Value) []byte {
	if len(calls) == 0 {
		return dst
	}
	dst = append(dst, `,"tool_calls":[`...)
	for _, call := range calls {
		dst = jsonx.AppendString(append(dst, `{"id":`...), call.ID)
		dst = jsonx.AppendString(append(dst, `,"type":"function","function":{"name":`...), transcript.PlainName(call.Block.Name))
		dst = append(appendField(dst, "arguments", call.Arguments()), '}')
		dst = append(appendMembers(dst, opaque[call.Block.ID]), "},"...)
	}
	dst[len(dst)-1] = ']'
	return dst
}

// appendMessage leaves the object open for more fields.
func appendMessage(dst []byte, role, content string) []byte {
	return appendField(jsonx.AppendString(append(dst, `,{"role":`...), role), "content", content)
}

// markLast splits encoded messages so that the last one's content carries a cache mark.
func markLast(messages []byte, control string) [][]byte {
	const field = `,"content":`
	last := bytes.LastIndex(messages, []byte(`{"role":"`))
	if control == "" || last < 0 || bytes.HasPrefix(messages[last:], []byte(`{"role":"assistant"`)) {
		return [][]byte{messages}
	}
	start := last + bytes.Index(messages[last:], []byte(field)) + len(field)
	text, err := jsontext.NewDecoder(bytes.NewBuffer(messages[start:])).ReadValue()
	if err != nil || text.Kind() != '"' {
		return [][]byte{messages}
	}
	marked := fmt.Appendf(nil, `[{"type":"text","text":%s,"cache_control":%s}]`, text, control)
	return [][]byte{messages[:start], marked, messages[start+len(text):]}
}

func appendField(dst []byte, name, value string) []byte {
	return jsonx.AppendString(append(jsonx.AppendString(append(dst, ','), name), ':'), value)
}

// appendMembers adds the members of a JSON object to the one that is open.
func appendMembers(dst []byte, members jsontext.Value) []byte {
	if members.Kind() != '{' || strings.TrimSpace(string(members[1:len(members)-1])) == "" {
		return dst
	}
	return append(append(dst, ','), members[1:len(members)-1]...)
}

func reasoningOf(blocks []llm.Block) (text string) {
	for i := range blocks {
		if blocks[i].Type == llm.ReasoningBlock {
			text += blocks[i].Text
		}
	}
	return text
}
