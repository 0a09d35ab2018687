package rules

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/internal/mcpname"
	"github.com/dsh/dsh/internal/shellscan"
)

// The effects of a rule. An approved escalation has the sandbox mode as its effect.
const (
	allow = "allow"
	ask   = "ask"
	deny  = "deny"
)

// rule is "tool" or "tool(pattern)", parsed.
type rule struct {
	human.Rule
	tool    string
	pattern string
	words   []shellscan.Word // of a bash rule
}

// aliases are the names that Claude Code's rules use.
var aliases = map[string]string{"write": "edit", "multiedit": "edit", "webfetch": "web_fetch", "websearch": "web_search"}

func parse(source human.Rule) (rule, error) {
	r := rule{Rule: source}
	text := source.Text
	if r.restricts() { // one pasted from a web page would otherwise never match
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	name, rest, patterned := strings.Cut(strings.TrimSpace(text), "(")
	name = strings.TrimSpace(name)
	r.tool = strings.ToLower(name)
	if alias, ok := aliases[r.tool]; ok {
		r.tool = alias
	}
	if _, err := path.Match(r.tool, ""); err != nil || r.tool == "" || strings.ContainsAny(r.tool, " \t)") {
		return r, fmt.Errorf("rule %q: write a tool's name, as in edit or bash(git status)", source.Text)
	}
	if r.restricts() && strings.ContainsAny(r.tool, ",，;|") {
		return r, fmt.Errorf("rule %q: %s", source.Text, oneRuleEach)
	}
	if !patterned {
		if strings.HasPrefix(r.tool, mcpname.Prefix) {
			r.tool = strings.ToLower(offeredName(name[len(mcpname.Prefix):]))
		}
		return r, nil
	}
	pattern, closed := strings.CutSuffix(rest, ")")
	if r.pattern = strings.TrimSpace(pattern); !closed || r.pattern == "" {
		return r, fmt.Errorf("rule %q: the brackets must close and hold a pattern", source.Text)
	}
	switch r.tool {
	case familyCommand:
		if prefix, ok := strings.CutSuffix(r.pattern, ":*"); ok {
			r.pattern = prefix + " *"
		}
		commands, err := shellscan.Scan(r.pattern)
		if err != nil || len(commands) == 0 || !commands[0].Plain || commands[0].Source != r.pattern {
			return r, fmt.Errorf("rule %q: write one command, without variables, pipes or redirections", source.Text)
		}
		r.words = commands[0].Words
	case familyRead, familyEdit:
		if !doublestar.ValidatePattern(r.pattern) {
			return r, fmt.Errorf("rule %q: the path pattern is malformed", source.Text)
		}
	case familyFetch:
		r.pattern = strings.ToLower(strings.TrimPrefix(r.pattern, "domain:"))
	default:
		return r, fmt.Errorf("rule %q: only bash, read, edit and web_fetch take a pattern", source.Text)
	}
	if advice := r.slip(); advice != "" && r.restricts() { // one that allows nothing does no harm
		return r, fmt.Errorf("rule %q: %s", source.Text, advice)
	}
	return r, nil
}

// offeredName turns SERVER or SERVER__TOOL, as their own files spell them, into the name that the model sees.
func offeredName(written string) string {
	const wildcards = `*?[\`
	server, tool, hasTool := strings.Cut(written, "__")
	if strings.ContainsAny(server, wildcards) {
		return mcpname.Prefix + written
	}
	switch server = mcpname.Server(server); {
	case !hasTool:
		return mcpname.Prefix + server
	case strings.ContainsAny(tool, wildcards):
		return mcpname.Prefix + server + "__" + tool
	}
	return mcpname.Tool(server, tool)
}

func (r rule) restricts() bool { return r.Effect == ask || r.Effect == deny }

// weight is how specific the rule is.
func (r rule) weight() int {
	if r.pattern == "" {
		return len(strings.Trim(r.tool, "*"))
	}
	if r.pattern == "./**" { // its dot names nothing
		return 1000
	}
	return 1000 + len(strings.TrimSpace(strings.NewReplacer("*", "", "/", "").Replace(r.pattern)))
}

// fit is whether a rule applies. Perhaps is for what is only known at run time.
type fit int

const (
	no fit = iota
	perhaps
	yes
)

func fitIf(applies bool) fit {
	if applies {
		return yes
	}
	return no
}

// fits reads a restricting rule broadly and an allowing one narrowly.
func (r rule) fits(a action, root string) fit {
	switch {
	case r.pattern == "":
		return fitIf(!a.incidental && (r.names(a.tool) || r.tool == a.family || r.namesServer(a.server)))
	case r.tool != a.family:
		return no
	case a.unknown != "":
		return min(perhaps, fitIf(r.restricts()))
	case a.family == familyCommand && r.restricts():
		return mentions(normalize(a.command.Words), r.words)
	case a.family == familyCommand:
		return fitIf(a.command.Plain && equals(a.command.Words, r.words))
	case a.family == familyFetch:
		named, _ := path.Match(r.pattern, a.host)
		return fitIf(named || strings.HasSuffix(a.host, "."+r.pattern))
	}
	return fitIf(r.coversPath(a.realPath, root) || r.restricts() && r.coversPath(a.path, root))
}

// names reads mcp__SERVER in a restricting rule as all of that server's tools, as Claude Code does.
func (r rule) names(tool string) bool {
	tool = strings.ToLower(tool)
	named, _ := path.Match(r.tool, tool)
	return named || r.restricts() && strings.HasPrefix(r.tool, mcpname.Prefix) && strings.HasPrefix(tool, r.tool+"__")
}

// namesServer holds for a rule about all of a server's tools.
func (r rule) namesServer(server string) bool {
	return server != "" && strings.HasPrefix(r.tool, mcpname.Prefix) && r.names(mcpname.Prefix+server+"__")
}

// coversPath matches as .gitignore does: a pattern without a slash at any depth, and a folder with all in it.
// A restricting rule's backslash is read both as an escape and as Windows's slash.
func (r rule) coversPath(file, root string) bool {
	if slashed := r; r.restricts() && strings.Contains(r.pattern, `\`) {
		if slashed.pattern = strings.NewReplacer(`\,`, "[,]", `\`, "/").Replace(r.pattern); slashed.coversPath(file, root) {
			return true
		}
	}
	pattern, base := strings.TrimSuffix(r.pattern, "/"), root
	switch {
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		base, _ = os.UserHomeDir()
		pattern = "." + pattern[1:]
	case filepath.IsAbs(pattern):
		base = ""
	case strings.Contains(pattern, "/"):
	case r.restricts():
		base, pattern = "", "**/"+pattern
	default:
		pattern = "**/" + pattern
	}
	if base != "" {
		pattern = path.Join(escapeGlob(filepath.ToSlash(base)), pattern)
	}
	file, pattern = filepath.ToSlash(file), path.Clean(pattern)
	return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
}

func escapeGlob(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(text)
}

func sameWord(word, pattern shellscan.Word) bool {
	if !pattern.Glob || word.Text == pattern.Text {
		return word.Text == pattern.Text
	}
	// A slash is nothing special in an argument.
	flat := strings.NewReplacer("/", "\x00")
	matched, _ := path.Match(flat.Replace(pattern.Text), flat.Replace(word.Text))
	return matched
}

func isRest(w shellscan.Word) bool { return w.Glob && w.Text == "*" }

// equals matches word for word; a last * stands for any further words.
func equals(words, pattern []shellscan.Word) bool {
	if last := len(pattern) - 1; isRest(pattern[last]) {
		words, pattern = words[:min(last, len(words))], pattern[:last]
	}
	return slices.EqualFunc(words, pattern, sameWord)
}

// mentions matches a command that starts with the pattern's operands and has
// its options anywhere, so that rm -rf also means rm x -f -r.
func mentions(words, pattern []shellscan.Word) fit {
	got, want := split(words), split(normalize(pattern))
	if n := len(want.operands); n > 0 && isRest(want.operands[n-1]) {
		want.operands = want.operands[:n-1]
	}
	result := yes
	for i, operand := range want.operands {
		switch {
		case i >= len(got.operands):
			return no
		case !got.operands[i].Known && strings.HasPrefix(operand.Text, got.operands[i].Text):
			return perhaps
		case !sameWord(got.operands[i], operand):
			return no
		}
	}
	for _, option := range want.options {
		result = min(result, got.has(option))
	}
	return result
}
