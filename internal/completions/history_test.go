package completions

import (
	"bytes"
	"context"
	"flag"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/transcript"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may choose another
	m.Run()
}

func assistant(blocks ...llm.Block) *llm.Message {
	return llm.NewMessage(llm.Assistant, llm.Source{Kind: llm.FromModel, Provider: "p", Model: "m"}, blocks...)
}

func remembered(reply *llm.Reply) *llm.Message {
	message := assistant(reply.Blocks()...)
	message.Source.ReplayState = reply.ReplayState
	return message
}

func thought(text string) llm.Block { return llm.Block{Type: llm.ReasoningBlock, Text: text} }

func toolCall(id, arguments string) llm.Block {
	return llm.Block{Type: llm.ToolCallBlock, ID: id, Name: "t", Arguments: arguments}
}

func result(id, text string) *llm.Message {
	return session.ResultMessage(id, []llm.Block{llm.Text(text)}, false)
}

func list(encoded []byte) string { return "[" + string(bytes.TrimPrefix(encoded, []byte(","))) + "]" }

func encode(route *llm.Route, messages ...*llm.Message) string {
	history, done := new(transcript.Cache).Open(context.Background(), request(messages...), formatFor(route), nil)
	defer done()
	return list(history.Bytes)
}

// checkHistory applies the rules of the strictest servers.
func checkHistory(t interface{ Fatalf(string, ...any) }, history string) {
	var messages []struct {
		Role, Content string
		CallID        string `json:"tool_call_id"`
		Calls         []struct {
			ID       string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	if err := json.Unmarshal([]byte(history), &messages, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatalf("%v in %s", err, history)
	}
	var owed []string
	used := map[string]bool{"": true}
	for _, m := range messages {
		if (m.Role == "tool") != (len(owed) > 0) || m.Role == "tool" && m.CallID != owed[0] || m.Content == "" && len(m.Calls) == 0 {
			t.Fatalf("a misplaced or empty %s message in %s", m.Role, history)
		}
		owed = owed[min(1, len(owed)):]
		for _, c := range m.Calls {
			if used[c.ID] || c.Function.Name == "" || !transcript.IsObject(c.Function.Arguments) {
				t.Fatalf("a bad call %q in %s", c.ID, history)
			}
			owed, used[c.ID] = append(owed, c.ID), true
		}
	}
	if len(owed) > 0 {
		t.Fatalf("a call has no result in %s", history)
	}
}

func TestAnyLogGivesAnAcceptableHistory(t *testing.T) {
	t.Parallel()
	ids := rapid.SampledFrom([]string{"", "a", "a_2", "b"})
	texts := rapid.SampledFrom([]string{"", "text", "{}", `{"a":`, "[1]", "\xff\"\n"})
	message := rapid.Custom(func(t *rapid.T) *llm.Message {
		id, text := ids.Draw(t, "id"), texts.Draw(t, "text")
		return rapid.SampledFrom([]*llm.Message{
			llm.UserText(text), result(id, text), assistant(llm.Text(text)), assistant(thought(text)),
			assistant(toolCall(id, text)), assistant(toolCall(id, "{}"), toolCall(ids.Draw(t, "other"), text)),
		}).Draw(t, "message")
	})
	rapid.Check(t, func(t *rapid.T) {
		log, cache := rapid.SliceOf(message).Draw(t, "log"), new(transcript.Cache)
		for n := range len(log) + 1 {
			growing := request(log[:n]...)
			growing.FromLog = true
			history, done := cache.Open(context.Background(), growing, format{}, nil)
			kept := list(history.Bytes)
			done()
			checkHistory(t, kept)
			if fresh := encode(&llm.Route{}, log[:n]...); kept != fresh {
				t.Fatalf("kept %s\nfresh %s", kept, fresh)
			}
		}
	})
}

func TestHistory(t *testing.T) {
	t.Parallel()
	const call = `"tool_calls":[{"id":"x","type":"function","function":{"name":"t","arguments":"{}"}`
	step := []*llm.Message{assistant(toolCall("x", "")), llm.UserText("hi"), result("x", "")}
	image := llm.Block{Type: llm.ImageBlock, Attachment: &llm.Attachment{Name: "a.png"}}
	foreign := assistant(toolCall("call|item", "{}"))
	foreign.Source.Provider = "other"
	for name, test := range map[string]struct {
		compat llm.Compat
		log    []*llm.Message
		want   string
	}{
		"result moves up to its call": {log: step, want: call + `}]},{"role":"tool","content":"(no output)","tool_call_id":"x"},{"role":"user"`},
		"interrupted while reasoning": {log: []*llm.Message{assistant(thought("hm")), llm.UserText("hi")}, want: `[{"role":"user","content":"hi"}]`},
		"invalid arguments":           {log: []*llm.Message{assistant(toolCall("x", "{a"))}, want: `"arguments":"{\"invalid_json\":\"{a\"}"`},
		"result of a forgotten call":  {log: []*llm.Message{result("x", "found")}, want: `found"}]`},
		"another provider's odd id":   {log: []*llm.Message{foreign}, want: `"tool_call_id":"call_`},
		"image":                       {log: []*llm.Message{llm.NewMessage(llm.User, llm.Source{}, image)}, want: `image \"a.png\" is left out`},
		"reasoning even when empty":   {llm.Compat{RequiresReasoningContentOnAssistantMessages: true}, step, `"content":"","reasoning_content":"",`},
		"named results":               {llm.Compat{RequiresToolResultName: true}, step, `"tool_call_id":"x","name":"t"}`},
		"assistant after results":     {llm.Compat{RequiresAssistantAfterToolResult: true}, step, `"tool_call_id":"x"},{"role":"assistant"`},
		"another model's call":        {llm.Compat{RequiresThoughtSignature: true}, step, call + "," + unsigned[1:]},
		"thinking as text":            {llm.Compat{RequiresThinkingAsText: true}, []*llm.Message{assistant(thought("hm"), llm.Text("hi"))}, `"content":"hm\n\nhi"}`},
	} {
		t.Run(name, func(t *testing.T) {
			dshtest.Contains(t, encode(&llm.Route{Compat: test.compat}, test.log...), test.want)
		})
	}
}

func TestOpaqueFieldsGoBackToTheirModelAlone(t *testing.T) {
	t.Parallel()
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	route := serve(t, playing(
		send(`{"reasoning":"h","reasoning_details":[{"type":"reasoning.text","text":"h","index":0,"format":"f"}]}`)+
			send(`{"reasoning":"m","reasoning_details":[{"type":"reasoning.text","text":"m","index":0}]}`)+
			send(`{"reasoning_details":[{"type":"reasoning.text","signature":"s","index":0},{"type":"reasoning.encrypted","data":"d"}]}`)+
			calls(fragment(first+","+signature, "read", a))))
	message := remembered(ask(t, route))

	dshtest.Contains(t, encode(route, message), `"reasoning":"hm"`, signature+"}]",
		`"reasoning_details":[{"format":"f","index":0,"signature":"s","text":"hm","type":"reasoning.text"},{"data":"d","type":"reasoning.encrypted"}]`)
	route.Model.ID = "other"
	dshtest.Lacks(t, encode(route, message), "reasoning", "extra_content")
}

func TestRequestBody(t *testing.T) {
	t.Parallel()
	high, off := &llm.Thinking{Enabled: true, Effort: "high"}, &llm.Thinking{}
	style := func(name string) llm.Compat { return llm.Compat{ThinkingFormat: name, SupportsReasoningEffort: true} }
	template := style("chat-template")
	template.ChatTemplateKwargs = object{"on": object{"$var": "thinking.enabled"}, "level": object{"$var": "thinking.effort", "omitWhenOff": true}, "n": 1}
	for name, test := range map[string]struct {
		compat   llm.Compat
		thinking *llm.Thinking
		want     string
	}{
		"bare":         {want: `{"messages":[{"role":"system","content":"s"},{"role":"user","content":"hi"}],"model":"m","stream":true}`},
		"openai":       {style("openai"), high, `"model":"m","reasoning_effort":"high","stream":true}`},
		"openai off":   {style("openai"), off, `"model":"m","stream":true}`},
		"deepseek":     {style("deepseek"), high, `"reasoning_effort":"high","stream":true,"thinking":{"type":"enabled"}}`},
		"deepseek off": {style("deepseek"), off, `"model":"m","stream":true,"thinking":{"type":"disabled"}}`},
		"openrouter":   {style("openrouter"), off, `"reasoning":{"effort":"none"},"stream"`},
		"qwen":         {style("qwen"), high, `"enable_thinking":true,"model":"m","stream"`},
		"template":     {template, high, `"chat_template_kwargs":{"level":"high","n":1,"on":true}`},
		"template off": {template, off, `"chat_template_kwargs":{"n":1,"on":false}`},
		"cache marks": {llm.Compat{CacheControlFormat: "anthropic"}, nil,
			`"text":"s","cache_control":{"type":"ephemeral"}}]},{"role":"user","content":[{"type":"text","text":"hi","cache_control":{"type":"ephemeral"}}]}]`},
	} {
		bodies := make(chan []byte, 1)
		route := serve(t, func(_ http.ResponseWriter, r *http.Request) { body, _ := io.ReadAll(r.Body); bodies <- body })
		route.Compat, route.Thinking = test.compat, test.thinking
		asked := request(llm.UserText("hi"))
		asked.System = "s"
		llm.Collect(new(Protocol).Stream(t.Context(), route, asked))
		if body := <-bodies; !strings.Contains(string(body), test.want) || !jsontext.Value(body).IsValid() {
			t.Errorf("%s: sent %s", name, body)
		}
	}
}
