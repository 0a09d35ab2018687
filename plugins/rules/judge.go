package rules

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/realfile"
)

// bench is all that decides about one agent's calls.
type bench struct {
	rules []rule
	root  string
	// cautious turns on the built-in questions.
	cautious bool
	// fault, if set, says why the project's rules could not be read.
	fault string
}

// objection is why an action may not simply run.
type objection struct {
	action
	effect string
	reason string
	// narrow means that a pattern or a hazard objects, not a rule for the whole tool.
	narrow bool
}

// verdict is a call's objections, denials first.
type verdict []objection

func (v verdict) denied() bool { return len(v) > 0 && v[0].effect == deny }

func (v verdict) reason() string {
	var reasons []string
	for _, o := range v {
		if o.effect == v[0].effect && !slices.Contains(reasons, o.reason) && len(reasons) < 5 {
			reasons = append(reasons, o.reason)
		}
	}
	return strings.Join(reasons, "; ")
}

func (b bench) judge(call *tool.Call) (v verdict) {
	if len(b.rules) == 0 && b.fault == "" && familyOf(call.Name) != familyCommand {
		return nil
	}
	withPaths := slices.ContainsFunc(b.rules, func(r rule) bool {
		return r.restricts() && r.pattern != "" && (r.tool == familyRead || r.tool == familyEdit)
	})
	for _, a := range actionsOf(call, withPaths) {
		switch o := b.object(a); o.effect {
		case deny:
			return verdict{o}
		case ask:
			v = append(v, o)
		}
	}
	if b.fault != "" {
		v = append(v, objection{action: action{unknown: b.fault}, effect: ask, reason: b.fault})
	}
	return v
}

// object applies the order of precedence: a denial always wins; otherwise the
// most specific rule does, and of two as specific, the one that asks, unless the
// other is the user's answer to that very question.
func (b bench) object(a action) objection {
	var asking, allowing *rule
	for i := range b.rules {
		r := &b.rules[i]
		switch fit := r.fits(a, b.root); {
		case fit == no:
		case r.Effect == deny && fit == yes:
			return objection{a, deny, fmt.Sprintf("%s is denied by the rule %s (%s)", a.subject(), r.Text, r.Source), true}
		case r.restricts() && (asking == nil || r.weight() > asking.weight() || r.Effect == deny):
			asking = r
		case r.Effect == allow && (allowing == nil || r.rank() > allowing.rank()):
			allowing = r
		}
	}
	if asking != nil && (allowing == nil || asking.Effect == deny || allowing.rank() <= asking.rank()) {
		reason := fmt.Sprintf("%s falls under the rule to %s %s (%s)", a.subject(), asking.Effect, asking.Text, asking.Source)
		if a.unknown != "" && asking.pattern != "" || asking.Effect == deny {
			reason = strings.Replace(reason, " falls under", " may fall under", 1)
		}
		return objection{a, ask, reason, asking.pattern != "" || b.caution(a, nil) != ""}
	}
	if reason := b.caution(a, allowing); reason != "" {
		return objection{a, ask, reason, true}
	}
	return objection{}
}

func (r rule) rank() int {
	if r.Source == fromSession || r.Source == fromAlways {
		return 2*r.weight() + 1
	}
	return 2 * r.weight()
}

// caution is the built-in reason to ask. Only a rule that itself names the
// hazard lifts it: bash(git push --force *) does, and bash(git *) does not.
func (b bench) caution(a action, allowing *rule) string {
	if !b.cautious || a.family != familyCommand {
		return ""
	}
	if a.unknown != "" {
		if a.tool != familyCommand {
			return "" // a terminal may be running anything, and PowerShell is not Bash
		}
		return fmt.Sprintf("%s can't be judged, as %s", a.subject(), a.unknown)
	}
	harm, fit := hazard(a, b.root)
	if allowing != nil && allowing.words != nil {
		named := a
		named.command.Words = allowing.words
		if _, lifted := hazard(named, b.root); lifted == yes {
			return ""
		}
	}
	switch fit {
	case yes:
		return a.subject() + " " + harm
	case perhaps:
		return a.subject() + " has words that are only known when it runs, so it may be one that " + harm
	}
	return ""
}

func (a action) subject() string {
	switch {
	case a.path != "":
		return a.path
	case a.command.Source != "":
		return "`" + cut.Head(a.command.Source, 200) + "`"
	case a.host != "":
		return a.host
	}
	return a.tool
}

// proposal is the rule that would allow the action from now on, or "" if none can.
func (b bench) proposal(o objection) string {
	switch {
	case o.unknown != "":
		return ""
	case o.family == familyCommand:
		return commandProposal(o.action)
	case o.family == familyFetch:
		return familyFetch + "(" + o.host + ")"
	case o.family == "":
		return o.tool
	}
	if _, inside := realfile.Below(b.root, o.realPath); inside && !o.narrow {
		return o.family + "(./**)"
	}
	return o.family + "(" + escapeGlob(filepath.ToSlash(o.realPath)) + ")"
}

func commandProposal(a action) string {
	if !a.command.Plain || len(a.command.Words) == 0 {
		return ""
	}
	quoted := make([]string, len(a.command.Words))
	for i, w := range a.command.Words {
		var err error
		// As a rule, a wildcard would cover other commands than this one.
		if quoted[i], err = syntax.Quote(w.Text, syntax.LangBash); err != nil {
			return ""
		}
	}
	return familyCommand + "(" + strings.Join(quoted, " ") + ")"
}

// coveredFor reports whether approvals of an escalation to mode cover all that a call does.
func (b bench) coveredFor(call *tool.Call, mode string) bool {
	return !slices.ContainsFunc(actionsOf(call, false), func(a action) bool {
		return !slices.ContainsFunc(b.rules, func(r rule) bool { return r.Effect == mode && r.fits(a, b.root) == yes })
	})
}
