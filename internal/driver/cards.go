package driver

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Cards gives the cards of one agent's calls. They come from the log and the
// tools alone, so they are the same live and resumed.
type Cards struct {
	tools tool.Tools // nil if no plugin provides them
	agent agent.Agent
}

// CardsOf takes nil for a session that is only read.
func CardsOf(c *kernel.Context, a agent.Agent) Cards {
	tools, _ := tool.Service.Lookup(c)
	return Cards{tools, a}
}

// Call never returns nil.
func (c Cards) Call(name string, arguments jsontext.Value) *tool.Card {
	if c.tools == nil {
		return &tool.Card{Card: tool.GenericCard, Title: name, RawInput: arguments}
	}
	return c.tools.PresentCall(name, arguments, c.agent)
}

// Result returns nil if the tool has no card for its results.
func (c Cards) Result(name string, arguments jsontext.Value, shown tool.Shown) *tool.Card {
	if c.tools == nil {
		return nil
	}
	return c.tools.PresentResult(name, arguments, shown, c.agent)
}

// Outcome unwraps a logged result. The id is empty if it holds none.
func Outcome(result session.Result) (callID string, shown tool.Shown) {
	if result.Message == nil || len(result.Message.Content) == 0 {
		return "", shown
	}
	block := result.Message.Content[0]
	return block.ToolCallID, tool.Shown{IsError: block.IsError, Content: block.Content, Meta: result.Meta}
}
