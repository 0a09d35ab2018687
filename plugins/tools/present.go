package tools

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
)

// present turns a value into the model's text and the card's data.
func (run *run) present(made tool.Rendered) (result tool.Result, err error) {
	output, arguments, value := run.tool.Value.Output, run.arguments, made.Value
	result.Value = value
	switch {
	case made.Content.Kind() == '[' && jsonx.Unmarshal(made.Content, &result.Content) == nil:
	case output.Render != nil:
		result.Content, err = output.Render(arguments, value)
	default:
		result.Content, err = plain(value)
	}
	if err == nil && output.PresentationMeta != nil && run.call.Parent == nil {
		result.Meta, err = output.PresentationMeta(arguments, value)
	}
	if err != nil {
		return result, tool.Errorf("ToolOutputError", tool.CodeInvalidOutput, "tool %s ran, but its output cannot be shown: %v", run.call.Name, err)
	}
	return result, nil
}

func plain(value any) ([]llm.Block, error) {
	if text, err := jsonx.Convert[string](value); err == nil {
		return []llm.Block{llm.Text(text)}, nil
	}
	encoded, err := jsonx.Marshal(value)
	return []llm.Block{llm.Text(string(encoded))}, err
}

func (r *registry) PresentCall(name string, arguments jsontext.Value, a agent.Agent) *tool.Card {
	if e := r.find(name, a); e != nil && e.Value.PresentCall != nil {
		if card := orZero(e, func() *tool.Card { return e.Value.PresentCall(arguments) }); card != nil {
			return card
		}
	}
	return &tool.Card{Card: tool.GenericCard, Title: name, RawInput: arguments}
}

func (r *registry) PresentResult(name string, arguments jsontext.Value, shown tool.Shown, a agent.Agent) *tool.Card {
	if e := r.find(name, a); e != nil && e.Value.PresentResult != nil && !e.Value.startedJob(arguments, shown) {
		return orZero(e, func() *tool.Card { return e.Value.PresentResult(arguments, shown) })
	}
	return nil
}
