package hooks

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
)

type fields = map[string]any

// input is what a hook reads on standard input, if it matches the occasion.
func (r *runner) input(h *hook, at occasion) (fields, bool) {
	in := fields{"hook_event_name": h.event, "cwd": (&tool.Call{Agent: at.agent}).Cwd(), "session_id": "", "transcript_path": ""}
	if at.call != nil && !describeCall(h, at, in) || at.subject != "" && !h.matches(at.subject) {
		return nil, false
	}
	maps.Copy(in, at.fields)
	in["permission_mode"] = "default"
	if sandbox, ok := machine.Sandbox.Lookup(r.c); ok && sandbox.Standing(at.agent).Mode == machine.FullAccess {
		in["permission_mode"] = "bypassPermissions"
	}
	if at.agent == nil {
		return in, true
	}
	main := agent.Eldest(at.agent)
	in["session_id"], in["transcript_path"] = main.ID(), r.transcript(main)
	if main != at.agent {
		in["agent_id"], in["agent_type"], in["agent_transcript_path"] = at.agent.ID(), subagentType, r.transcript(at.agent)
	}
	if h.dialect == codex {
		in["model"], in["turn_id"] = cmp.Or(h.model, at.agent.Model().Model), fmt.Sprint(turnOf(at.agent))
	}
	return in, true
}

// transcript brings the log's file up to date, as the hook may read it.
func (r *runner) transcript(a agent.Agent) string {
	if store, ok := session.Persistence.Lookup(r.c); ok {
		if location := store.Locate(a.Session().Header()); location != nil {
			_ = a.Session().Commit(session.Written) // the next append reports a failure
			return location.Path
		}
	}
	return ""
}

// describeCall shows a call as the tool that the matcher names: the other program's, or else ours.
func describeCall(h *hook, at occasion, in fields) bool {
	call := at.call
	arguments, _ := jsonx.Convert[fields](call.Arguments) // the tool refuses what is no object
	if arguments == nil {
		arguments = fields{}
	}
	names, theirs := translate(call, maps.Clone(arguments))
	if h.dialect == codex && (names[0] == "Edit" || names[0] == "Write") {
		theirs["command"], names = patch(names[0], theirs), []string{"apply_patch", "Edit", "Write"}
	}
	switch {
	case !h.meetsCondition(names, theirs):
		return false
	case slices.ContainsFunc(names, h.matches):
		in["tool_name"], in["tool_input"] = names[0], theirs
	case h.matches(call.Name):
		in["tool_name"], in["tool_input"] = call.Name, arguments
	default:
		return false
	}
	if in["tool_use_id"] = call.ID; at.result == nil {
		return true
	}
	text := llm.TextOf(at.result.Content)
	switch name := in["tool_name"]; {
	case at.result.IsError:
		in["error"] = text
	case h.dialect == claudeCode && name == "Bash":
		in["tool_response"] = shellResponse(at.result.Value, text)
	case h.dialect == claudeCode && (name == "Edit" || name == "Write"):
		in["tool_response"] = fields{"filePath": theirs["file_path"], "success": true}
	default:
		in["tool_response"] = text
	}
	return true
}

func shellResponse(value any, text string) fields {
	result, _ := jsonx.Convert[machine.ShellResult](value)
	if result.ExitCode == nil && result.Signal == nil { // a job or a terminal
		result.Stdout.Text = text
	}
	return fields{"stdout": result.Stdout.Text, "stderr": result.Stderr.Text, "interrupted": result.Aborted || result.TimedOut, "exit_code": result.ExitCode}
}

// claudeNames gives Claude Code's names for one of our tools, the usual one first.
func claudeNames(name string) []string {
	switch name {
	case "bash", "terminal_send":
		return []string{"Bash"}
	case "pwsh":
		return []string{"PowerShell", "Bash"}
	case "read", "write", "glob", "grep", "skill":
		return []string{strings.ToUpper(name[:1]) + name[1:]}
	case "edit":
		return []string{"Edit", "MultiEdit"}
	case "subagent", "subagent_fork":
		return []string{"Agent", "Task"}
	case "web_fetch", "web_search", "todo_write", "ask_user_question", "exit_plan_mode":
		var camel string
		for word := range strings.SplitSeq(name, "_") {
			camel += strings.ToUpper(word[:1]) + word[1:]
		}
		return []string{camel}
	}
	return []string{name}
}

// translate adds Claude Code's keys to a call's arguments.
func translate(call *tool.Call, in fields) ([]string, fields) {
	name := call.Name
	// The tool never reads the new key, so what the model put there must not reach the hook.
	rename := func(pairs ...string) {
		for pair := range slices.Chunk(pairs, 2) {
			if in[pair[1]] = in[pair[0]]; in[pair[0]] == nil {
				delete(in, pair[1])
			}
		}
	}
	switch name {
	case "bash", "pwsh":
		rename("timeoutMs", "timeout")
	case "terminal_send":
		rename("text", "command")
	case "grep":
		rename("include", "glob")
	case "skill":
		rename("name", "skill")
	case "web_search":
		queries, _ := jsonx.Convert[[]string](in["queries"])
		in["query"] = strings.Join(queries, "\n")
	case "str_replace_editor":
		name = cmp.Or(map[string]string{"view": "read", "create": "write"}[fmt.Sprint(in["command"])], "edit")
		rename("path", "file_path", "file_text", "content", "old_str", "old_string", "new_str", "new_string")
	}
	if path, ok := in["file_path"].(string); ok && (name == "read" || name == "write" || name == "edit") {
		if !filepath.IsAbs(path) {
			path = filepath.Join(call.Cwd(), path)
		}
		in["file_path"] = filepath.Clean(path)
	}
	return claudeNames(name), in
}

// patch writes a change in the form that Codex's hooks read.
func patch(name string, in fields) string {
	marked := func(mark, key string) string {
		text, _ := in[key].(string)
		return mark + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+mark) + "\n"
	}
	body := fmt.Sprintf("*** Update File: %v\n@@\n%s%s", in["file_path"], marked("-", "old_string"), marked("+", "new_string"))
	if name == "Write" {
		body = fmt.Sprintf("*** Add File: %v\n%s", in["file_path"], marked("+", "content"))
	}
	return "*** Begin Patch\n" + body + "*** End Patch\n"
}

// meetsCondition applies a hook's "if", such as Bash(git push *) or Edit(*.ts).
// It errs towards running the hook: the pattern may match anywhere in the command or path.
func (h *hook) meetsCondition(names []string, in fields) bool {
	name, pattern, _ := strings.Cut(strings.TrimSuffix(h.If, ")"), "(")
	if name == "" {
		return true
	}
	if !slices.Contains(names, name) && (name != "Edit" || names[0] != "Write") {
		return false
	}
	key := "file_path"
	if slices.Contains(names, "Bash") {
		key = "command"
	}
	subject, known := in[key].(string)
	pattern = strings.NewReplacer(" *", "*", ":*", "*", "**/", "*").Replace(strings.TrimLeft(pattern, "./~"))
	matched, _ := regexp.MatchString("(?s)"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*"), filepath.ToSlash(subject))
	return matched || !known
}
