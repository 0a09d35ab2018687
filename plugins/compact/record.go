package compact

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/compaction"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/tokens"
)

//go:embed checkpoint.md
var preface string

// Sizes in tokens.
const (
	// mostPerTool is how much of a call or a result the summary is written from.
	mostPerTool = 2000
	// mostQuoted is the room for the user's own words, and leastQuote the least that is worth quoting of a request.
	mostQuoted, leastQuote = 20_000, 40
)

// transcript writes nodes as plain text, which any model can read and which can be cut anywhere.
func transcript(nodes []session.Node) string {
	var record strings.Builder
	for _, node := range nodes {
		if m := node.Message; m != nil {
			speaker := "context from " + cmp.Or(m.Source.Plugin, m.Source.Kind)
			switch {
			case m.Role == llm.Assistant:
				speaker = "agent"
			case m.Source.Kind == llm.FromUser:
				speaker = "user"
			case isCheckpoint(m):
				speaker = "earlier notes"
			}
			describe(&record, speaker, m.Content)
		}
	}
	return record.String()
}

func describe(record *strings.Builder, speaker string, content []llm.Block) {
	for _, block := range content {
		switch block.Type {
		case llm.TextBlock:
			fmt.Fprintf(record, "[%s]\n%s\n\n", speaker, block.Text)
		case llm.ImageBlock:
			fmt.Fprintf(record, "[%s: an image]\n\n", speaker)
		case llm.ToolCallBlock:
			fmt.Fprintf(record, "[agent calls %s]\n%s\n\n", block.Name, tokens.Clip(block.Arguments, mostPerTool))
		case llm.ToolResultBlock:
			outcome := "tool output"
			if block.IsError {
				outcome = "tool error"
			}
			fmt.Fprintf(record, "[%s]\n%s\n\n", outcome, tokens.Clip(llm.TextOf(block.Content), mostPerTool))
		}
	}
}

func isCheckpoint(m *llm.Message) bool {
	return m != nil && m.Source.Kind == llm.FromPlugin && m.Source.Plugin == compaction.SourcePlugin
}

func checkpoint(id compaction.Identity, summary, requests string) *llm.Message {
	source := llm.Source{Kind: llm.FromPlugin, Plugin: compaction.SourcePlugin, Extra: jsonx.Must(id)}
	return llm.NewMessage(llm.User, source, llm.Text(preface+"\n<compacted-summary>\n"+summary+"\n</compacted-summary>"+requests))
}

// requestsIn lists what the user wrote in nodes and in all that earlier summaries among them replaced.
func requestsIn(log session.Log, nodes []session.Node) (requests []string) {
	var visit func(e *session.Event)
	visit = func(e *session.Event) {
		m, ok := session.UserMessage.Of(e)
		switch {
		case !ok || m == nil:
		case isCheckpoint(m):
			for _, seq := range e.Sources {
				visit(log.At(seq))
			}
		case m.Source.Kind == llm.FromUser:
			if text := llm.TextOf(m.Content); text != "" {
				requests = append(requests, text)
			}
		}
	}
	for _, node := range nodes {
		visit(node.Event)
	}
	return requests
}

// quote fits requests into room. Short ones stay whole and long ones share the
// rest; if there are too many, the first and the newest are kept.
func quote(requests []string, room int) string {
	if len(requests) == 0 {
		return ""
	}
	const wrapping = 12
	heading := "\n\nThe user's own messages from that part, oldest first"
	for sum, i := 0, len(requests)-1; i > 0; i-- {
		if sum += wrapping + min(tokens.Text(requests[i]), leastQuote); sum > room*2/3 && i < len(requests)-1 {
			heading += fmt.Sprintf(" (%d after the first are left out)", i)
			requests = slices.Concat(requests[:1], requests[i+1:])
			break
		}
	}
	sizes := make([]int, len(requests))
	for i, request := range requests {
		sizes[i] = tokens.Text(request)
	}
	slices.Sort(sizes)
	left, share := room-wrapping*len(sizes), 0
	for i, size := range sizes {
		if share = left / (len(sizes) - i); size > share {
			break
		}
		left -= size
	}
	var text strings.Builder
	for _, request := range requests {
		fmt.Fprintf(&text, "\n<message>\n%s\n</message>", tokens.Clip(request, max(share, leastQuote)))
	}
	return heading + ":" + text.String()
}
