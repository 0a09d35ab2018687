package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/kernel"
)

func (s *service) List(a agent.Agent) (listed []human.Rule) {
	for _, r := range s.bench(a).rules {
		listed = append(listed, r.Rule)
	}
	return listed
}

// Covers knows a question for ours alone by the rules that were proposed for it.
func (s *service) Covers(request human.ApprovalRequest) bool {
	switch {
	case request.Call == nil:
		return false
	case request.Escalation != "":
		return s.bench(request.Agent).coveredFor(request.Call, request.Escalation)
	}
	return len(request.Rules) > 0 && len(s.bench(request.Agent).judge(request.Call)) == 0
}

func (s *service) Propose(request human.ApprovalRequest) (proposed []string) {
	if request.Call == nil || request.Agent == nil {
		return nil
	}
	b := s.bench(request.Agent)
	objections := b.judge(request.Call)
	if request.Escalation != "" {
		objections = nil
		for _, a := range actionsOf(request.Call, false) {
			objections = append(objections, objection{action: a, narrow: request.Escalation == string(machine.FullAccess)})
		}
	} else if objections.reason() != request.Reason {
		return nil // another plugin asks, and would ask again
	}
	for _, o := range objections {
		text := b.proposal(o)
		r, err := parse(human.Rule{Effect: allow, Text: text})
		if err != nil || r.fits(o.action, b.root) != yes {
			return nil
		}
		if !slices.Contains(proposed, text) {
			proposed = append(proposed, text)
		}
	}
	return proposed
}

func (s *service) Remember(ctx context.Context, request human.ApprovalRequest, outcome human.Outcome) error {
	change := human.ApprovalChange{Effect: cmp.Or(request.Escalation, allow), Rules: request.Rules}
	return s.apply(ctx, request.Agent, change, outcome == human.AllowedAlways)
}

func (s *service) Forget(ctx context.Context, a agent.Agent, r human.Rule) error {
	if r.Source != fromAlways && r.Source != fromSession {
		return fmt.Errorf("%s is a rule of the %s: remove it from its file", r.Text, r.Source)
	}
	return s.apply(ctx, a, human.ApprovalChange{Effect: r.Effect, Rules: []string{r.Text}, Forgotten: true}, r.Source == fromAlways)
}

func (s *service) apply(ctx context.Context, a agent.Agent, change human.ApprovalChange, always bool) error {
	if !always {
		if a == nil {
			return errors.New("an approval for the session needs an agent")
		}
		// The session that the user means is the one they see, whichever subagent asked.
		_, err := human.Remembered.Append(agent.Eldest(a).Session(), change)
		return err
	}
	for {
		err := s.store(ctx, s.bench(a).root, change)
		if _, overtaken := errors.AsType[*settings.ConflictError](err); !overtaken {
			return err
		}
	}
}

// store replaces a whole list, so it does that only if no other writer has come since it read the list.
func (s *service) store(ctx context.Context, root string, change human.ApprovalChange) error {
	store, ok := settings.Service.Lookup(s.c)
	if !ok {
		return errors.New("no plugin provides the service settings")
	}
	var revision *int
	for _, section := range store.Describe(settings.DescribeOptions{}) {
		if section.Namespace == namespace {
			revision = &section.Revision
		}
	}
	rules := slices.DeleteFunc(slices.Clone(s.config().Always[root][change.Effect]), func(text string) bool { return slices.Contains(change.Rules, text) })
	if !change.Forgotten {
		rules = append(rules, change.Rules...)
	}
	return store.Update(ctx, namespace, map[string]any{"always": map[string]any{root: map[string]any{change.Effect: rules}}}, revision)
}

var slashCommand = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "/rules",
	Needs: []kernel.Dep{human.CommandService, human.RuleService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		return human.Offer(c, human.CommandInfo{Name: "rules", Description: "List the permission rules, or forget an approval", Input: &human.CommandInput{Hint: "[forget N]"}}, func(ctx context.Context, in human.Invocation) (human.CommandResult, error) {
			return listOrForget(ctx, human.RuleService.Get(c), in)
		})
	},
})

func listOrForget(ctx context.Context, rules human.Rules, in human.Invocation) (human.CommandResult, error) {
	listed := rules.List(in.Agent)
	if input := strings.TrimSpace(in.RawInput); input != "" {
		number, forget := strings.CutPrefix(input, "forget")
		n, err := strconv.Atoi(strings.TrimSpace(number))
		if !forget || err != nil || n < 1 || n > len(listed) {
			return human.CommandResult{}, errors.New("write /rules forget N, with a number that /rules shows")
		}
		return human.CommandResult{Text: "Forgot " + listed[n-1].Text}, rules.Forget(ctx, in.Agent, listed[n-1])
	}
	lines := make([]string, len(listed))
	for i, r := range listed {
		lines[i] = fmt.Sprintf("%d. %s %s (%s)", i+1, r.Effect, r.Text, r.Source)
	}
	return human.Success(cmp.Or(strings.Join(lines, "\n"), "There are no permission rules."))
}
