package completions

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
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
	f := format{
		provider: route.Model.Provider, model: route.Model.ID, systemRole: "system",
		namedResults: compat.RequiresToolResultName, replyAfterResults: compat.RequiresAssistantAfterToolResult,
		thinkingAsText: compat.RequiresThinkingAsText, alwaysReasoning: compat.RequiresReasoningContentOnAssistantMessages,
		signedCalls: compat.RequiresThoughtSignature,
	}
	if compat.SupportsDeveloperRole && route.Model.Reasoning != nil {
		f.systemRole = "developer"
	}
	return f
}

// Append implements [transcript.Format].
func (f format) Append(dst []byte, entry transcript.Entry) []byte {
	text := textOf(entry.Content, llm.TextBlock)
	switch {
	case entry.Role == llm.Assistant:
		return f.appendAssistant(dst, entry, text)
	case text == "":
		return dst
	case entry.AfterResults && f.replyAfterResults:
		dst = append(appendMessage(dst, "assistant", "I have the results."), '}')
	}
	role := "user"
	if entry.Role == llm.System {
		role = f.systemRole
	}
	return append(appendMessage(dst, role, text), '}')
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
		entry.Calls = portable(entry.Calls)
	}
	reasoning := textOf(entry.Content, llm.ReasoningBlock)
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
	for _, call := range entry.Calls {
		dst = appendMessage(dst, "tool", cmp.Or(textOf(call.Result.Content, llm.TextBlock), "(no output)"))
		if dst = appendField(dst, "tool_call_id", call.ID); f.namedResults {
			dst = appendField(dst, "name", plainName(call.Block.Name))
		}
		dst = append(dst, '}')
	}
	return dst
}

// portable replaces the ids of another model's calls if they are longer or odder than all servers allow.
func portable(calls []transcript.Call) []transcript.Call {
	calls = slices.Clone(calls)
	for i, call := range calls {
		if len(call.ID) > 40 || plainName(call.ID) != call.ID {
			calls[i].ID = fmt.Sprintf("call_%.12x", sha256.Sum256([]byte(call.ID)))
		}
	}
	return calls
}

func appendCalls(dst []byte, calls []transcript.Call, opaque map[string]jsontext.Value) []byte {
	if len(calls) == 0 {
		return dst
	}
	dst = append(dst, `,"tool_calls":[`...)
	for _, call := range calls {
		dst = jsonx.AppendString(append(dst, `{"id":`...), call.ID)
		dst = jsonx.AppendString(append(dst, `,"type":"function","function":{"name":`...), plainName(call.Block.Name))
		dst = append(appendField(dst, "arguments", argumentsObject(call.Block.Arguments)), '}')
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

// textOf joins the blocks of one kind. Among text, a note stands in for each image.
func textOf(blocks []llm.Block, kind llm.BlockType) string {
	texts := make([]string, 0, 4)
	for i := range blocks {
		switch block := &blocks[i]; {
		case block.Type == kind:
			texts = append(texts, block.Text)
		case block.Type == llm.ImageBlock && kind == llm.TextBlock:
			name := ""
			if block.Attachment != nil && block.Attachment.Name != "" {
				name = fmt.Sprintf(" %q", block.Attachment.Name)
			}
			texts = append(texts, "[The image"+name+" is left out: only text is sent to this model.]")
		}
	}
	return strings.Join(texts, "")
}

// argumentsObject returns the text of a JSON object. Many servers parse the
// arguments of past calls, and would refuse the whole history for one bad call.
func argumentsObject(arguments string) string {
	switch {
	case isObject(arguments):
		return arguments
	case strings.TrimSpace(arguments) == "":
		return "{}"
	}
	return string(jsonx.Must(object{"invalid_json": arguments}))
}

func isObject(text string) bool {
	value := jsontext.Value(text)
	return value.Kind() == '{' && value.IsValid(jsonx.Options)
}

// plainName makes any name fit the pattern that servers hold past calls to.
func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), 128)], "unnamed")
}
