package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/suggest"
)

const oneRuleEach = "write each rule as an item of its own"

var (
	twoRules = lazily(`^[^(]*\).*\(`)
	// A comma counts outside braces, and in them before a space.
	twoPaths = lazily(`^(\\.|\{[^}]*\}|[^\\{])*,|[^\\](, |，)`)
	// Outside quotes a comma counts in the first word, after a wildcard and before a word, unlike that of cut -d, -f1.
	twoCommands = lazily(`^[^\s\\"']*,|^(\\.|"[^"]*"|'[^']*'|[^\\"'])*(\*,|, +[^- ]|，)`)
	// A program's path may have spaces, but then a slash comes first.
	quotedCommand = lazily(`^[^/\s]+\s`)
)

// lazily keeps a pattern out of the program's start.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// slip says how to mend a pattern that is well-formed, yet would match nothing that its writer meant.
func (r rule) slip() string {
	quoted := strings.IndexAny(r.pattern, "\"'`“‘") == 0
	switch {
	case r.tool == familyCommand:
		if quoted && quotedCommand().MatchString(r.words[0].Text) || strings.IndexAny(r.pattern, "“‘") == 0 {
			return "leave out the quotes"
		}
		if twoCommands().MatchString(r.pattern) {
			return "write one command in each rule, and quotes around a comma that belongs to it"
		}
	case quoted:
		return "leave out the quotes"
	case twoRules().MatchString(r.pattern):
		return oneRuleEach
	case r.tool == familyFetch:
		if strings.ContainsAny(r.pattern, "/, ，") {
			return "write one host alone, as in web_fetch(example.com)"
		}
	case twoPaths().MatchString(r.pattern):
		return `write one path in each rule, and \, for a comma in a name`
	}
	return ""
}

// warnOfMisspelt tells once of each restricting rule that names no tool, but nearly.
// It is no error, as the tool may be that of another profile or project.
func (s *service) warnOfMisspelt(rules []rule, a agent.Agent) {
	for _, r := range rules {
		if r.pattern != "" || !r.restricts() || familyOf(r.tool) != "" || r.tool == "web_search" {
			continue
		}
		if _, seen := s.spelt.LoadOrStore(r.tool, nil); seen {
			continue
		}
		names := []string{familyCommand, familyRead, familyEdit, familyFetch}
		for _, schema := range tool.Service.Get(s.c).Schemas(a) {
			names = append(names, schema.Name)
		}
		meant := r.tool
		if meant == "task" || meant == "agent" { // Claude Code's, but no aliases, as a plugin's tool may have either name
			meant = "subagent"
		}
		if hint := suggest.Hint(meant, names); hint != "" && !slices.ContainsFunc(names, r.names) {
			s.c.Log().Warn(fmt.Sprintf("the %s rule %q names no tool%s", r.Effect, r.Text, hint))
		}
	}
}
