// Package briefing tells the model things in messages of their own. These are
// only ever appended, so nothing that was sent before changes.
package briefing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/promptfile"
	"github.com/dsh/dsh/kernel"
)

// Add puts compose's messages after a step's own. It never causes a step, and
// compose runs after later listeners, so it sees what a compaction has left.
// It also runs before a refused request is sent again with a compacted history.
func Add(c *kernel.Context, compose func(context.Context, agent.Proposal) []*llm.Message) {
	agent.PreStep.On(c, func(ctx context.Context, step agent.Proposal, next kernel.Next[agent.Admission]) (agent.Admission, error) {
		admission, err := next(ctx)
		afterTools := step.Step.Step > 1 && len(step.Messages) == 0
		if err != nil || admission.Kind != agent.Enter || len(admission.Messages) == 0 && !afterTools {
			return admission, err
		}
		step.Messages = admission.Messages
		admission.Messages = append(slices.Clip(admission.Messages), compose(ctx, step)...)
		return admission, nil
	})
	agent.RequestError.On(c, func(ctx context.Context, failed agent.FailedRequest, next kernel.Next[*agent.Recovery]) (*agent.Recovery, error) {
		log := failed.Agent.Session()
		rewrites, seen := log.Rewrites(), map[string]bool{}
		for _, message := range log.DeriveMessages() {
			seen[message.Source.Kind] = true
		}
		recovery, err := next(ctx)
		if err != nil || recovery == nil || log.Rewrites() == rewrites {
			return recovery, err
		}
		// A retry has no pre-step, where a preset may drop a kind of message: only those that were there return.
		for _, message := range compose(ctx, agent.Proposal{Step: failed.Step}) {
			if err == nil && seen[message.Source.Kind] {
				_, err = session.UserMessage.Append(log, message)
			}
		}
		return recovery, err
	}, kernel.Prepend)
}

// Reminder is a message that the user did not type. Details, unless nil, join its source.
func Reminder(source llm.Source, details any, text string) *llm.Message {
	if details != nil {
		source.Extra = jsonx.Must(details)
	}
	text = strings.ReplaceAll(strings.TrimSpace(text), "</system-reminder", `<\/system-reminder`)
	return llm.NewMessage(llm.User, source, llm.Text("<system-reminder>\n"+text+"\n</system-reminder>"))
}

// Visible returns the sources' details of the messages of one kind that the model still sees.
func Visible[T any](s *session.Session, kind string) (details []T) {
	for _, message := range s.DeriveMessages() {
		if message.Source.Kind == kind {
			var one T
			if jsonx.Unmarshal(message.Source.Extra, &one) == nil {
				details = append(details, one)
			}
		}
	}
	return details
}

// Guard refuses files that may hold secrets. Nobody has asked for a file that
// is read unprompted, so this holds in every sandbox mode.
func Guard(c *kernel.Context) func(path string) error {
	return func(path string) error {
		if sandbox, ok := machine.Sandbox.Lookup(c); ok && sandbox.CheckRead(machine.Policy{Mode: machine.ReadOnly}, path) != nil {
			return fmt.Errorf("it leads to %s, which may hold secrets", path)
		}
		return nil
	}
}

// Files reads Markdown for the model through [Guard], and warns of each bad file once.
func Files[T any](c *kernel.Context, maxBytes int64, parse func(path, text string) (T, error)) *promptfile.Cache[T] {
	return &promptfile.Cache[T]{
		MaxBytes: maxBytes, Guard: Guard(c), Parse: parse,
		Refused: func(err error) { c.Log().Warn("skipped " + err.Error()) },
		Garbled: func(err error) { c.Log().Warn(err.Error()) },
	}
}

// Line returns the text of the item "- key: text" in a Markdown list of short texts for the model.
func Line(list, key string) string {
	_, rest, _ := strings.Cut(list, "- "+key+": ")
	text, _, _ := strings.Cut(rest, "\n")
	return text
}
