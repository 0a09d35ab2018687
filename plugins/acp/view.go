package acp

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/jsonx"
)

// The kinds of update that carry a piece of a message.
const (
	userChunk    = "user_message_chunk"
	answerChunk  = "agent_message_chunk"
	thoughtChunk = "agent_thought_chunk"
)

// view turns a thread's log into updates. Except for progress, only the thread's feed calls it.
type view struct {
	thread *thread

	// Fragments that are waiting together go out as one update.
	pendingKind string
	pending     strings.Builder
	streamed    bool // this step's reply has been shown as it arrived
	answering   bool // and some of that was not thought

	calls    map[string]session.Call // those without a result
	mode     string
	model    llm.Selection
	commands jsontext.Value

	outputMu sync.Mutex
	output   map[string]*output
}

func (t *thread) update(kind string, update object) {
	update["sessionUpdate"] = kind
	t.notify("session/update", object{"sessionId": t.id, "update": update})
}

func (v *view) update(kind string, update object) {
	v.flush()
	v.thread.update(kind, update)
}

func textPart(text string) object { return object{"type": "text", "text": text} }

func (v *view) write(kind, text string) {
	if kind != v.pendingKind {
		v.flush()
	}
	v.pendingKind = kind
	v.pending.WriteString(text)
}

func (v *view) flush() {
	if v.pending.Len() > 0 {
		v.thread.update(v.pendingKind, object{"content": textPart(v.pending.String())})
		v.pending.Reset()
	}
}

func (v *view) show(events iter.Seq[*session.Event]) {
	changed := false
	for e := range events {
		if chunk, ok := session.AssistantChunk.Of(e); ok {
			v.showChunk(chunk.Chunk)
			continue
		}
		changed = true
		v.showEvent(e)
		if e.Type == string(session.StepEnd) {
			v.answering = false
			v.showUsage()
		}
	}
	v.flush()
	if changed {
		v.showSettings()
	}
}

// showHistory sends the conversation that the feed has passed.
func (v *view) showHistory() {
	streamed := v.streamed
	for e := range v.thread.Agent.Session().Since(0,
		string(session.UserMessage), string(session.AssistantMessage), string(session.ToolCall), string(session.ToolResult),
		string(plan.TodosWritten), string(title.Changed), string(human.CommandStarted), string(human.CommandEnded),
	) {
		if message, ok := session.UserMessage.Of(e); ok && message.Source.Kind == llm.FromUser && !replaces(e) {
			v.showBlocks(userChunk, message.Content)
		}
		if command, ok := human.CommandStarted.Of(e); ok {
			if v.write(userChunk, "/"+command.Name); command.Args != nil {
				v.write(userChunk, *command.Args)
			}
		}
		v.streamed = false
		v.showEvent(e)
		v.flush()
	}
	v.streamed = streamed
	v.showUsage()
}

// replaces reports an event that rewrites what the model sees, which a reader has seen already.
func replaces(e *session.Event) bool { return e.Op != nil && e.Op.Replace }

func (v *view) showChunk(chunk llm.Chunk) {
	switch {
	case chunk.Type == llm.TextDelta:
		v.write(answerChunk, chunk.Text)
		v.answering = v.answering || chunk.Text != ""
	case chunk.Type == llm.ReasoningDelta:
		v.write(thoughtChunk, chunk.Text)
	case chunk.Reason != nil && chunk.Reason.Kind == llm.Errored:
		v.showBreak()
	}
	v.streamed = v.streamed || chunk.Text != ""
}

// showBreak parts a failed reply, which can't be taken back, from what follows. Many clients hide thoughts.
func (v *view) showBreak() {
	if !v.answering {
		return
	}
	v.answering = false
	v.update(answerChunk, object{"content": textPart("\n\n*(This reply broke off and is discarded.)*\n\n"), "_meta": object{"dsh/discarded": true}})
}

func (v *view) showEvent(e *session.Event) {
	if replaces(e) {
		return
	}
	if reply, ok := session.AssistantMessage.Of(e); ok {
		if !v.streamed {
			v.showBlocks(answerChunk, reply.Message.Content)
		}
		v.streamed = false
	}
	if call, ok := session.ToolCall.Of(e); ok {
		v.showCall(call)
	}
	if result, ok := session.ToolResult.Of(e); ok {
		v.showResult(result)
	}
	if list, ok := plan.TodosWritten.Of(e); ok {
		entries := make([]object, len(list.Todos))
		for i, todo := range list.Todos {
			entries[i] = object{"content": todo.Content, "status": todo.Status, "priority": "medium"}
		}
		v.update("plan", object{"entries": entries})
	}
	if named, ok := title.Changed.Of(e); ok {
		v.update("session_info_update", object{"title": named.Title})
	}
	if command, ok := human.CommandEnded.Of(e); ok && command.Text != "" {
		if strings.Contains(command.Text, "\n") { // tables and diffs are laid out for a terminal
			command.Text = fenced(command.Text)
		}
		v.write(answerChunk, command.Text+"\n\n")
	}
	if retry, ok := agent.RetryScheduled.Of(e); ok {
		v.showBreak() // a reply may also just end
		v.write(thoughtChunk, "\n\nThe request failed and is tried again: "+retry.Failure.Message+"\n\n")
		v.streamed = false
	}
}

func (v *view) showBlocks(kind string, blocks []llm.Block) {
	for _, block := range blocks {
		switch block.Type {
		case llm.TextBlock:
			v.write(kind, block.Text)
		case llm.ReasoningBlock:
			v.write(thoughtChunk, block.Text)
		case llm.ImageBlock:
			v.update(kind, object{"content": v.thread.imagePart(block)})
		}
	}
}

func (t *thread) imagePart(block llm.Block) object {
	if store, ok := attachment.Service.Lookup(t.c); ok && block.Attachment != nil {
		if image, err := store.ReadImage(t.c.Lifetime(), *block.Attachment); err == nil {
			return object{"type": "image", "data": image.Data, "mimeType": image.Ref.MediaType}
		}
	}
	return textPart("[an image that is no longer stored]")
}

func (v *view) showUsage() {
	service, ok := usage.Service.Lookup(v.thread.c)
	if !ok {
		return
	}
	if report := service.Of(v.thread.Agent.Session()); report.Context.Window > 0 {
		update := object{"used": report.Context.Tokens, "size": report.Context.Window}
		if report.Cost != nil {
			update["cost"] = object{"amount": *report.Cost, "currency": "USD"}
		}
		v.update("usage_update", update)
	}
}

// showSettings reports a mode or a model that has changed, whoever changed it.
func (v *view) showSettings() {
	mode, model := v.thread.mode(), v.thread.Agent.Model()
	if mode != v.mode {
		v.update("current_mode_update", object{"currentModeId": mode})
	}
	if mode != v.mode || model != v.model {
		v.update("config_option_update", object{"configOptions": v.thread.configOptions()})
	}
	v.mode, v.model = mode, model
}

func (v *view) showCommands() {
	commands, ok := human.CommandService.Lookup(v.thread.c)
	if !ok || v.thread.ending() || !slices.Contains(v.thread.all(), v.thread) {
		return
	}
	if list := jsonx.Must(commands.List(v.thread.Agent)); !bytes.Equal(list, v.commands) {
		v.commands = list
		v.update("available_commands_update", object{"availableCommands": list})
	}
}
