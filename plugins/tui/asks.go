package tui

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/subagent"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/tui/cards"
	"github.com/dsh/dsh/plugins/tui/markdown"
	"github.com/dsh/dsh/plugins/tui/paint"
)

func (u *ui) approve(ctx context.Context, request human.ApprovalRequest, _ kernel.Next[human.Outcome]) (human.Outcome, error) {
	d := &dialog{
		title: asker(request.Agent) + "Allow " + request.ToolName + "?", interrupts: true, escape: "refuses and stops",
		body:    remembered(func(width int) []string { return describeRequest(request, width) }),
		options: []option{{key: "y", label: "Yes, once", value: string(human.AllowedOnce)}},
	}
	if len(request.Rules) > 0 {
		d.options = append(d.options,
			option{key: "s", label: "Yes, for this session", value: string(human.AllowedForSession)},
			option{key: "a", label: "Yes, always", value: string(human.AllowedAlways)})
	}
	d.options = append(d.options, option{key: "n", label: "No", value: string(human.Rejected)})
	outcome, err := u.choose(ctx, d)
	if errors.Is(err, errDismissed) {
		return human.Rejected, u.interrupt(ctx)
	} else if err != nil {
		return human.Cancelled, nil
	}
	return human.Outcome(outcome), nil
}

func describeRequest(request human.ApprovalRequest, width int) (lines []string) {
	if request.Card != nil {
		lines = append(cards.Pen{Width: width}.Exact(request.Card), "")
	}
	if request.Escalation != "" {
		lines = append(lines, paint.Wrap("It asks to run with "+paint.Red.On(paint.OneLine(request.Escalation))+".", width)...)
	}
	if request.Reason != "" {
		lines = append(lines, paint.Wrap(paint.Clean(request.Reason), width)...)
	}
	if len(request.Rules) > 0 {
		lines = append(lines, paint.Wrap(paint.Dim.On("s and a allow: ")+paint.Clean(strings.Join(request.Rules, ", ")), width)...)
	}
	return lines
}

// remembered draws again only for another width.
func remembered(draw func(width int) []string) func(int) []string {
	var lines []string
	drawnAt := -1
	return func(width int) []string {
		if width != drawnAt {
			lines, drawnAt = draw(width), width
		}
		return slices.Clone(lines)
	}
}

// asker names the subagent that a question comes from, if it does.
func asker(a agent.Agent) string {
	if a == nil || agent.Parent(a) == nil {
		return ""
	}
	described, _ := subagent.Described.Latest(a.Session())
	return strings.TrimSpace("Subagent "+paint.OneLine(described.Label)) + ": "
}

// Ask implements [human.QuestionProvider].
func (u *ui) Ask(ctx context.Context, request human.QuestionRequest) (all human.Answers, _ error) {
	for i, q := range request.Questions {
		d := questionDialog(q)
		if d.title = asker(request.Agent) + d.title; len(request.Questions) > 1 {
			d.title += " (" + strconv.Itoa(i+1) + " of " + strconv.Itoa(len(request.Questions)) + ")"
		}
		if q.Intent != nil && q.Intent.Kind == "plan-review" { // it is worth keeping in sight
			u.print(paint.Indent(d.body(u.width()-2), paint.Magenta.On("│ "), paint.Magenta.On("│ "))...)
			d.body, d.field = nil, "or say what should change"
		}
		a, err := u.ask(ctx, d)
		if errors.Is(err, errDismissed) {
			err = errors.Join(err, u.interrupt(ctx))
		}
		if err != nil {
			return human.Answers{}, err
		}
		all.Answers = append(all.Answers, human.Answer{ID: q.ID, Selected: append([]string{}, a.values...), Custom: a.text})
	}
	return all, nil
}

func questionDialog(q human.Question) *dialog {
	d := &dialog{title: q.Question, interrupts: true, escape: "stops", several: q.MultiSelect && len(q.Options) > 0, field: "type your answer"}
	if q.Header != "" {
		d.title = q.Header + ": " + q.Question
	}
	detail := q.Detail
	for i, choice := range q.Options {
		o := option{label: choice.Label, detail: choice.Description, value: choice.Label}
		if i < 9 {
			o.key = strconv.Itoa(i + 1)
		}
		if paint.Width(o.label+o.detail) > 64 { // its line may be cut off
			detail += "\n\n" + strconv.Itoa(i+1) + ". **" + o.label + "**\n   " + o.detail
			o.detail = ""
		}
		d.options, d.field = append(d.options, o), "or type your own answer"
	}
	if d.body = remembered(func(width int) []string { return markdown.Render(detail, width) }); detail == "" && q.Intent == nil {
		d.body = nil
	}
	return d
}
