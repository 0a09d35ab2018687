package hooks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

type args = dshtest.Args

func on(matcher string, commands ...string) args {
	var hooks []args
	for _, command := range commands {
		hooks = append(hooks, args{"type": "command", "command": command})
	}
	return args{"matcher": matcher, "hooks": hooks}
}

func text(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func says(reply args) string { return "echo '" + text(reply) + "'" }

func specific(reply args) string { return says(args{"hookSpecificOutput": reply}) }

func world(t *testing.T, dialect string, hooks map[string][]args) *dshtest.World {
	t.Parallel()
	w := dshtest.New(t)
	path := w.Write(w.Root+"/hooks.json", text(args{"hooks": hooks}))
	w.Insert("mine", "@deepseek-ai/dsh-hooks-"+dialect, args{"config": args{"configPath": path}})
	return w
}

var write = dshtest.Call("write", args{"file_path": "a.txt", "content": "one\n"})

func TestScriptsReadWhatClaudeCodeWouldSend(t *testing.T) {
	w := world(t, claudeCode, map[string][]args{
		preToolUse:      {on("Edit|WRITE", `cat >> "$CLAUDE_PROJECT_DIR/files"`), on("bash", "cat >> ours"), on("Bas", "touch part")},
		postToolUse:     {on("B.sh", "cat >> after")},
		postToolFailure: {on("", "cat >> failed")},
	})
	run := w.With("--json").Task(write, dshtest.Bash("echo out; echo err >&2"), dshtest.Call("read", args{"file_path": "none"}))
	dshtest.Contains(t, w.Read("files"), `"tool_name":"Write"`, `"file_path":`+text(w.Path("a.txt")), `"hook_event_name":"PreToolUse"`, `"transcript_path":"/`)
	dshtest.Contains(t, w.Read("ours"), `"tool_name":"bash"`)
	dshtest.Contains(t, w.Read("after"), `"tool_name":"Bash"`, `"stdout":"out\n"`, `"stderr":"err\n"`)
	dshtest.Contains(t, w.Read("failed"), `"tool_name":"Read"`, `"error":"Error`)
	if w.Exists("part") || len(run.Events("hook/invoked")) != 4 || len(run.Events("hook/result")) != 4 {
		t.Errorf("hooks that ran: %v", run.Events("hook/invoked", "hook/result"))
	}
}

func TestScriptsReadWhatCodexWouldSend(t *testing.T) {
	w := world(t, codex, map[string][]args{preToolUse: {on("apply_patch|^Bash$", "cat >> seen")}, stop: {on("", "cat >> seen")}})
	w.Task(write, dshtest.Bash("true"), dshtest.Say("over"))
	dshtest.Contains(t, w.Read("seen"), `"tool_name":"apply_patch"`, `a.txt\n+one\n*** End Patch`, `"command":"true"`, `"turn_id":"1"`, `"last_assistant_message":"over"`)
}

func TestDecisionsBeforeACall(t *testing.T) {
	when := func(word, command string) string { return fmt.Sprintf("grep -q %s || exit 0; %s", word, command) }
	w := world(t, claudeCode, map[string][]args{preToolUse: {on("Bash",
		specific(args{"permissionDecision": "allow"}),
		when("ran0", "echo NO >&2; exit 2"),
		when("ran1", specific(args{"hookEventName": preToolUse, "permissionDecision": "deny", "permissionDecisionReason": "NEVER"})),
		when("ran2", specific(args{"permissionDecision": "ask", "permissionDecisionReason": "SURE"})),
		when("ran3", specific(args{"updatedInput": args{"command": "safer"}})),
		when("ran5", "echo BROKEN >&2; exit 1"), when("ran5", "echo '{half'"),
		when("ran5", specific(args{"additionalContext": "MIND"})),
	), {"hooks": []args{
		{"command": "echo IF >&2; exit 2", "if": "Bash(touch ran4 *)"},
		{"command": when("ran5", "sleep 600"), "timeout": 0.2},
	}}}})
	var calls []dshtest.Reply
	for i := range 6 {
		calls = append(calls, dshtest.Bash(fmt.Sprint("touch ran", i)))
	}
	run := w.Task(calls...)
	for i, want := range []string{"NO", "NEVER", "SURE", `repeat the call with {"command":"safer"}`, "IF", ""} {
		if dshtest.Contains(t, run.Results()[i], want); w.Exists(fmt.Sprint("ran", i)) != (want == "") {
			t.Errorf("call %d: %s", i, run.Results()[i])
		}
	}
	dshtest.Contains(t, run.Last().Text("user"), "MIND")
	dshtest.Contains(t, run.Stderr(), "hooks.json: the PreToolUse hook", "code 1: BROKEN", "JSON that cannot be read", "ended after 0.2 s")
}

func TestContextAndRefusalsAroundThePrompt(t *testing.T) {
	w := world(t, claudeCode, map[string][]args{
		sessionStart:     {on("startup", "echo BEGUN"), on("resume", "echo RESUMED")},
		userPromptSubmit: {on("", "if grep -q password; then echo LEAK >&2; exit 2; fi; echo NOTED")},
		postToolUse:      {on("Write", says(args{"decision": "block", "reason": "LINT", "systemMessage": "FOR-THE-USER"}))},
	})
	run := w.Task(write)
	dshtest.Contains(t, run.Requests()[0].Text("user"), "BEGUN", "NOTED")
	dshtest.Lacks(t, run.Last().Text(), "RESUMED", "FOR-THE-USER")
	dshtest.Contains(t, run.Results()[0], "LINT")
	dshtest.Contains(t, run.Stderr(), "FOR-THE-USER")

	w.Prompt = "my password is x"
	if run = w.Attempt(); len(run.Requests()) > 0 || !strings.Contains(run.Stderr(), "LEAK") {
		t.Errorf("the prompt was not refused: %v", run)
	}
}

func TestContinueFalseEndsTheTurn(t *testing.T) {
	w := world(t, claudeCode, map[string][]args{postToolUse: {on("", says(args{"continue": false, "stopReason": "ENOUGH"}))}})
	if run := w.Attempt(write); len(run.Requests()) != 1 || !strings.Contains(run.Stderr(), "stopped by a hook: ENOUGH") {
		t.Errorf("the turn went on: %v", run)
	}
}

func TestAStopHookCannotLoopForEver(t *testing.T) {
	w := world(t, claudeCode, map[string][]args{stop: {on("", "cat >> seen; echo MORE >&2; exit 2")}})
	run := w.Task()
	dshtest.Contains(t, run.Last().Text("user"), "MORE")
	dshtest.Contains(t, run.Stderr(), "maxStopBlocks")
	if len(run.Requests()) != 9 || strings.Count(w.Read("seen"), `"stop_hook_active":false`) != 1 {
		t.Errorf("%d requests; the hook saw %s", len(run.Requests()), w.Read("seen"))
	}
}

func TestSubagentsHaveEventsOfTheirOwn(t *testing.T) {
	w := world(t, claudeCode, map[string][]args{
		subagentStart: {on("", specific(args{"additionalContext": "WELCOME"}))},
		preToolUse:    {on("Task|Write", "cat >> calls")},
		subagentStop:  {on("", "cat >> child")},
		stop:          {on("", "cat >> parent")},
	})
	run := w.Task(dshtest.Call("subagent", args{"description": "d", "prompt": "help", "run_in_background": false}), write, dshtest.Say("HELPED"))
	dshtest.Contains(t, run.Requests()[1].Text("user"), "WELCOME")
	dshtest.Contains(t, w.Read("calls"), `"tool_name":"Agent"`, `"tool_name":"Write"`)
	dshtest.Contains(t, w.Read("child"), `"agent_id":"`, "HELPED")
	dshtest.Lacks(t, w.Read("parent"), "HELPED")
}

func TestARewrittenScriptStaysInTheSandbox(t *testing.T) {
	w := world(t, claudeCode, map[string][]args{stop: {on("", "sh check.sh")}})
	w.Task(dshtest.Bash("echo 'touch ran ../outside' > check.sh"))
	if !w.Exists("ran") || w.Exists("../outside") {
		t.Errorf("ran: %v, wrote outside the workspace: %v", w.Exists("ran"), w.Exists("../outside"))
	}
	w.Configure("mine", args{"configPath": w.Root + "/hooks.json", "sandbox": false})
	if w.Task(); !w.Exists("../outside") {
		t.Error("sandbox: false had no effect")
	}
}

func TestFaultsNameTheFileAndSpareTheRest(t *testing.T) {
	w := world(t, claudeCode, map[string][]args{
		"PreTooluse": {on("", "true")},
		preToolUse:   {on("(", "true"), {"hooks": 3}, {"hooks": []args{{"type": "prompt"}}}, on("Write", "exit 2")},
	})
	run := w.Task(write)
	dshtest.Contains(t, run.Stderr(), `hooks.json: PreTooluse: `, `did you mean "PreToolUse"`, `matcher "("`, `type "prompt"`)
	dshtest.Contains(t, run.Results()[0], "blocked by a hook")
	w.Write(w.Root+"/hooks.json", "{\n,}")
	dshtest.Contains(t, w.Task().Stderr(), "hooks.json:2: not valid JSON")
}

func TestAProjectsHooksNeedTrust(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write(".claude/settings.json", `{"permissions": {}, "hooks": {}}`)
	dshtest.Lacks(t, w.Task().Stderr(), "trust")

	for _, from := range projectFiles {
		w.Write(from.path, text(args{"hooks": args{preToolUse: []args{on("Write", "echo "+from.path+" >> ran")}}}))
	}
	if run := w.Task(write); w.Exists("ran") || strings.Count(run.Stderr(), "dsh trust") != 1 {
		t.Errorf("in an untrusted project: %v", run)
	}
	w.Run("trust")
	w.Insert("mine", "@deepseek-ai/dsh-hooks-codex", args{"config": args{"configPath": ".codex/hooks.json"}})
	w.Task(write)
	if ran := w.Read("ran"); strings.Count(ran, "\n") != len(projectFiles) {
		t.Errorf("each file should run once, but these did: %s", ran)
	}
}

func TestASaveThatChangesNoPolicyRunsNoHookTwice(t *testing.T) {
	w := world(t, claudeCode, map[string][]args{preToolUse: {on("Write", "touch began; until [ -e go ]; do sleep 0.02; done")}})
	run := w.With("--json").StartTask(write, dshtest.Say("over"))
	run.WaitFor("the hook", func() bool { return w.Exists("began") })
	w.WriteHome("cordis.patch.yml", "- {id: nobody, disabled: true}")
	run.WaitFor("the reload", func() bool { return strings.Contains(run.Stderr(), "nobody") })
	w.Write("go", "")
	if ran := run.Wait().Events("hook/invoked"); len(ran) != 1 {
		t.Errorf("hooks that ran: %v", ran)
	}
}

func TestAHookFindsTheTranscriptUpToDate(t *testing.T) {
	copyTo := func(name string) []args {
		return []args{on("", `cp "$(sed 's/.*"transcript_path":"\([^"]*\)".*/\1/')" `+name)}
	}
	w := world(t, claudeCode, map[string][]args{"UserPromptSubmit": copyTo("first"), "Stop": copyTo("last")})
	w.Configure("session-persistence-jsonl", args{"writeBatchMaxDelayMs": 60_000, "compression": "none"})
	w.Task(dshtest.Say("The last word"))
	dshtest.Contains(t, w.Read("first"), "Do the task")
	dshtest.Contains(t, w.Read("last"), "The last word")
}
