package spill

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/kernel"
)

// noticeRoom is kept free for the line that says what was left out.
const noticeRoom = 400

// PolicyConfig is the config of the row spill-policy.
type PolicyConfig struct {
	MaxInlineBytes int `json:"maxInlineBytes"`
}

// Policy is the row spill-policy. It cuts any tool's long text to its head and tail.
var Policy = kernel.Define(kernel.Spec[PolicyConfig]{
	Name:     "@deepseek-ai/dsh-spill-policy",
	Defaults: PolicyConfig{MaxInlineBytes: 50_000},
	Setup: func(c *kernel.Context, config PolicyConfig) error {
		// Outermost, so that it also bounds what other listeners put in.
		tool.PostExecute.On(c, func(ctx context.Context, outcome tool.Outcome, next kernel.Next[tool.Review]) (tool.Review, error) {
			review, err := next(ctx)
			// read bounds itself, and is how a spilled file is read; a program's calls never reach the model.
			if err != nil || review.Kind != tool.Accept || review.Value != nil || outcome.Call.Name == "read" || outcome.Call.Parent != nil {
				return review, err
			}
			content := review.Content
			if content == nil {
				content = outcome.Result.Content
			}
			if text := llm.TextOf(content); len(text) > config.MaxInlineBytes {
				others := slices.DeleteFunc(slices.Clone(content), func(b llm.Block) bool { return b.Type == llm.TextBlock })
				review.Content = append([]llm.Block{llm.Text(shorten(c, outcome.Call.Name, text, config.MaxInlineBytes))}, others...)
			}
			return review, nil
		}, kernel.Prepend)
		return nil
	},
})

func shorten(c *kernel.Context, name, text string, limit int) string {
	path, err := "", errors.New("no plugin provides the service spillStore")
	if store, ok := machine.Spill.Lookup(c); ok {
		path, err = store.Save(name+".txt", text)
	}
	where := "The whole result is in " + path
	if err != nil {
		where = "It could not be saved: " + err.Error()
	}
	half := max(limit-noticeRoom, 0) / 2
	head, tail := cut.Head(text, half), cut.Tail(text, half)
	return fmt.Sprintf("%s\n\n[%d bytes left out. %s]\n\n%s", head, len(text)-len(head)-len(tail), where, tail)
}
