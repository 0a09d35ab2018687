package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/suggest"
)

// The dialects.
const (
	claudeCode = "claude-code"
	codex      = "codex"
)

// The events.
const (
	sessionStart     = "SessionStart"
	userPromptSubmit = "UserPromptSubmit"
	preToolUse       = "PreToolUse"
	postToolUse      = "PostToolUse"
	postToolFailure  = "PostToolUseFailure"
	stop             = "Stop"
	subagentStart    = "SubagentStart"
	subagentStop     = "SubagentStop"
)

var events = []string{sessionStart, userPromptSubmit, preToolUse, postToolUse, postToolFailure, stop, subagentStart, subagentStop}

// source is a hook file with what its row says of it.
type source struct{ dialect, path, pluginRoot, projectDir, model string }

// handler is one hook as its file has it.
type handler struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Timeout float64  `json:"timeout"` // in seconds
	Async   bool     `json:"async"`
	If      string   `json:"if"`
}

type hook struct {
	*source
	handler
	event, matcher string
	pattern        *regexp.Regexp // nil matches everything
}

type group struct {
	Matcher string    `json:"matcher"`
	Hooks   []handler `json:"hooks"`
}

// file is what a hook file holds, and the faults for which parts of it were skipped.
type file struct {
	hooks    []*hook
	disabled bool
	faults   error
}

// parse reads the events under "hooks" or, without that key, at the top.
func parse(from *source, data []byte) (f file, _ error) {
	var document struct {
		Hooks    map[string]jsontext.Value `json:"hooks"`
		Disabled bool                      `json:"disableAllHooks"`
		Top      map[string]jsontext.Value `json:",embed"`
	}
	if err := jsonfile.DecodeCommands(from.path, data, &document); err != nil || document.Disabled {
		return file{disabled: document.Disabled}, err
	}
	byEvent := document.Hooks
	if byEvent == nil {
		byEvent = document.Top
		maps.DeleteFunc(byEvent, func(key string, _ jsontext.Value) bool { return !slices.Contains(events, key) })
	}
	for _, event := range slices.Sorted(maps.Keys(byEvent)) {
		if err := f.addEvent(from, event, byEvent[event]); err != nil {
			f.faults = errors.Join(f.faults, fmt.Errorf("%s: %s: %w", from.path, event, err))
		}
	}
	return f, nil
}

func (f *file) addEvent(from *source, event string, data jsontext.Value) (faults error) {
	var groups []jsontext.Value
	if err := jsonx.Unmarshal(data, &groups); err != nil || len(groups) == 0 {
		return err
	}
	if !slices.Contains(events, event) {
		return errors.New("dsh has no such event, so its hooks are skipped" + suggest.Hint(event, events))
	}
	for _, data := range groups {
		faults = errors.Join(faults, f.addGroup(from, event, data))
	}
	return faults
}

func (f *file) addGroup(from *source, event string, data jsontext.Value) (fault error) {
	var g group
	if err := jsonx.Unmarshal(data, &g); err != nil {
		return err
	}
	if g.Hooks == nil {
		return errors.New(`an entry has no list "hooks"`)
	}
	pattern, err := compile(from.dialect, g.Matcher)
	if err != nil {
		return fmt.Errorf("the hooks of matcher %q are skipped: %w", g.Matcher, err)
	}
	for _, h := range g.Hooks {
		switch {
		case cmp.Or(h.Type, "command") != "command":
			fault = fmt.Errorf("a hook of type %q is skipped; only commands run", h.Type)
		case strings.TrimSpace(h.Command) == "" || h.Timeout < 0:
			fault = errors.New("a hook with no command, or with a negative timeout, is skipped")
		default:
			f.hooks = append(f.hooks, &hook{from, h, event, g.Matcher, pattern})
		}
	}
	return fault
}

// compile takes a list of plain names as whole names for Claude Code, and all else as a regular expression.
func compile(dialect, matcher string) (*regexp.Regexp, error) {
	if matcher = strings.TrimSpace(matcher); matcher == "" || matcher == "*" {
		return nil, nil
	}
	if dialect == claudeCode && !strings.ContainsAny(matcher, `\.+*?()[]{}^$`) {
		names := strings.Fields(strings.NewReplacer("|", " ", ",", " ").Replace(matcher))
		for i, name := range names {
			if name != strings.ToLower(name) { // a name in lower case asks for our own tool
				names[i] = "(?i:" + name + ")"
			}
		}
		matcher = "^(" + strings.Join(names, "|") + ")$"
	}
	return regexp.Compile(matcher)
}

func (h *hook) matches(name string) bool { return h.pattern == nil || h.pattern.MatchString(name) }

// commandLine quotes a program with args, which no shell is to read.
func (h *hook) commandLine(env map[string]string) string {
	if h.Args == nil {
		return h.Command
	}
	words := append([]string{h.Command}, h.Args...)
	for i, word := range words {
		for name, value := range env {
			word = strings.ReplaceAll(word, "${"+name+"}", value)
		}
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}
