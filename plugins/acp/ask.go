package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/rpc"
)

var errDismissed = errors.New("the user dismissed the question")

// button is an option of a request for permission.
type button struct {
	ID      string `json:"optionId"`
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	outcome human.Outcome
}

func (s *server) approve(ctx context.Context, request human.ApprovalRequest, next func(context.Context) (human.Outcome, error)) (human.Outcome, error) {
	t := s.threadOf(request.Agent)
	if t == nil {
		return next(ctx)
	}
	buttons := []button{{"allow-once", "Allow", "allow_once", human.AllowedOnce}}
	if rules := strings.Join(request.Rules, ", "); rules != "" {
		buttons = append(buttons,
			button{"allow-session", "Allow " + rules + " in this session", "allow_always", human.AllowedForSession},
			button{"allow-always", "Always allow " + rules, "allow_always", human.AllowedAlways})
	}
	buttons = append(buttons, button{"reject-once", "Reject", "reject_once", human.Rejected})

	call := t.describe(request.CallID, cmp.Or(request.Card, &tool.Card{Title: request.ToolName}))
	call["content"] = append(t.blocks([]llm.Block{llm.Text(request.Reason)}), call["content"].([]object)...)
	if request.Call != nil {
		call["rawInput"] = request.Call.Arguments
	}
	// The client has not been shown the calls of a subagent or of a script.
	shown := request.Agent == t.Agent && request.Call != nil && request.Call.Parent == nil
	chosen, err := t.choose(ctx, call, shown, buttons)
	switch {
	case errors.Is(err, errDismissed), errors.Is(err, rpc.ErrClosed):
		return human.Cancelled, nil
	case chosen < 0:
		return human.Rejected, err
	}
	return buttons[chosen].outcome, nil
}

// choose shows a call with buttons, and returns the index of the one pressed, or -1.
func (t *thread) choose(ctx context.Context, call object, shown bool, buttons []button) (chosen int, err error) {
	if !shown {
		call["toolCallId"] = uuid.NewString()
		t.feed.Then(func() { t.view.update("tool_call", object{"toolCallId": call["toolCallId"], "title": call["title"]}) })
	}
	if err := t.feed.CatchUp(ctx); err != nil {
		return -1, err
	}
	var answer struct {
		Outcome struct {
			Outcome  string `json:"outcome"`
			OptionID string `json:"optionId"`
		} `json:"outcome"`
	}
	call["status"] = "pending"
	err = t.conn.Call(ctx, "session/request_permission", object{"sessionId": t.id, "toolCall": call, "options": buttons}, &answer)
	if err == nil && answer.Outcome.Outcome != "selected" {
		err = errDismissed
	}
	chosen = slices.IndexFunc(buttons, func(b button) bool { return err == nil && b.ID == answer.Outcome.OptionID })
	status := "completed"
	settled := chosen < 0 && errors.Is(context.Cause(ctx), human.ErrSettled)
	if !settled && (chosen < 0 || buttons[chosen].Kind == "reject_once") {
		status = "failed"
	} else if shown {
		status = "in_progress" // its result ends it
	}
	t.feed.Then(func() { t.view.update("tool_call_update", object{"toolCallId": call["toolCallId"], "status": status}) })
	return chosen, err
}

// Ask implements [human.QuestionProvider].
func (s *server) Ask(ctx context.Context, request human.QuestionRequest) (answers human.Answers, err error) {
	t := s.threadOf(request.Agent)
	if t == nil {
		return answers, llm.Fail(human.CodeNobodyToAsk, "the client does not have the session yet")
	}
	for _, q := range request.Questions {
		ask := t.askWithButtons
		if s.forms.Load() && q.Intent == nil {
			ask = t.askWithForm
		}
		answer, err := ask(ctx, q)
		if err != nil {
			return answers, err
		}
		answers.Answers = append(answers.Answers, answer)
	}
	return answers, nil
}

func (t *thread) askWithButtons(ctx context.Context, q human.Question) (human.Answer, error) {
	if len(q.Options) == 0 {
		return human.Answer{}, errors.New("this client shows only questions with options; ask in your reply instead")
	}
	call := object{"title": q.Question, "kind": "other"}
	if q.Detail != "" {
		call["content"] = []object{wrapped(textPart(q.Detail))}
	}
	if q.Intent != nil && q.Intent.Kind == "plan-review" {
		call["kind"] = "switch_mode"
	}
	buttons := make([]button, len(q.Options))
	for i, option := range q.Options {
		buttons[i] = button{ID: strconv.Itoa(i), Name: option.Label, Kind: "allow_once"}
		if q.Intent != nil && q.Intent.Approve != option.Label {
			buttons[i].Kind = "reject_once"
		}
	}
	chosen, err := t.choose(ctx, call, false, buttons)
	if chosen < 0 {
		return human.Answer{}, cmp.Or(err, errDismissed)
	}
	return human.Answer{ID: q.ID, Selected: []string{q.Options[chosen].Label}}, nil
}

func (t *thread) askWithForm(ctx context.Context, q human.Question) (human.Answer, error) {
	var labels []string
	for _, option := range q.Options {
		labels = append(labels, option.Label)
	}
	fields := object{"custom": object{"type": "string", "title": "In your own words"}}
	if title := cmp.Or(q.Header, "Answer"); len(labels) > 0 && q.MultiSelect {
		fields["choices"] = object{"type": "array", "title": title, "items": object{"type": "string", "enum": labels}}
	} else if len(labels) > 0 {
		fields["choice"] = object{"type": "string", "title": title, "enum": labels}
	}
	var form struct {
		Action  string `json:"action"`
		Content struct {
			Choice  string   `json:"choice"`
			Choices []string `json:"choices"`
			Custom  string   `json:"custom"`
		} `json:"content"`
	}
	err := t.feed.CatchUp(ctx)
	if err == nil {
		err = t.conn.Call(ctx, "elicitation/create", object{
			"sessionId": t.id, "mode": "form", "message": strings.TrimSpace(q.Question + "\n\n" + q.Detail),
			"requestedSchema": object{"type": "object", "properties": fields},
		}, &form)
	}
	if err != nil || form.Action != "accept" {
		return human.Answer{}, cmp.Or(err, errDismissed)
	}
	selected := slices.DeleteFunc(append(form.Content.Choices, form.Content.Choice), func(label string) bool { return !slices.Contains(labels, label) })
	return human.Answer{ID: q.ID, Selected: selected, Custom: form.Content.Custom}, nil
}
