package sessioncli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/title"
	spending "github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/inert"
)

// How much is shown of what is not conversation. With --json nothing is left out.
const (
	lineBytes   = 200
	resultLines = 8
)

func (cmd *command) show(ctx context.Context) error {
	asJSON := cmd.flags.Bool("json", false, "")
	history, err := cmd.named(ctx)
	if err != nil {
		return err
	}
	if *asJSON {
		var line []byte
		for e := range history.Log().Since(0) {
			line = e.AppendLine(line[:0])
			if err := cmp.Or(cmd.printJSON(line), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	}
	cmd.showHeader(history.Header())
	if named, ok := title.Changed.Of(history.Latest(string(title.Changed))); ok {
		cmd.say("Title    %s", oneLine(named.Title))
	}
	cmd.showUsage(history)
	events := history.Log().Since(0, string(session.TurnStart), string(session.TurnEnd),
		string(session.UserMessage), string(session.AssistantMessage), string(session.ToolResult))
	for e := range events {
		cmd.showEvent(e)
	}
	if history.InTurn() {
		cmd.say("\n[the turn has not ended]")
	}
	return nil
}

func (cmd *command) say(format string, args ...any) {
	fmt.Fprintln(cmd.out, inert.Text(fmt.Sprintf(format, args...)))
}

func (cmd *command) showHeader(header session.Header) {
	cmd.say("Session  %s", header.ID)
	cmd.say("Started  %s", time.UnixMilli(header.CreatedAt).Format(minuteLayout))
	if header.Cwd != "" {
		cmd.say("Folder   %s", header.Cwd)
	}
	if header.ParentSession != "" {
		cmd.say("Parent   %s", header.ParentSession)
	}
}

func (cmd *command) showUsage(history *session.History) {
	if ledger, ok := spending.Service.Lookup(cmd.c); ok {
		cmd.say("Usage    %s", ledger.OfHistory(history).Line())
	}
}

func (cmd *command) showEvent(e *session.Event) {
	if e.Op != nil && e.Op.Replace {
		if e.Type != string(session.ToolResult) {
			cmd.say("\n[the model sees a summary in place of earlier messages]")
		}
	} else if start, ok := session.TurnStart.Of(e); ok {
		cmd.say("\n== Turn %d ==", start.Turn)
	} else if end, ok := session.TurnEnd.Of(e); ok {
		cmd.showEnding(end.Reason)
	} else if message, ok := session.UserMessage.Of(e); ok && message != nil {
		cmd.showPrompt(message)
	} else if reply, ok := session.AssistantMessage.Of(e); ok && reply.Message != nil {
		cmd.showReply(reply.Message)
	} else if result, ok := session.ToolResult.Of(e); ok && result.Message != nil {
		for _, block := range result.Message.Content {
			cmd.showResult(inert.Output(llm.TextOf(block.Content)))
		}
	}
}

func (cmd *command) showEnding(ending session.Ending) {
	switch {
	case ending.Error != nil:
		cmd.say("\n[failed: %s]", ending.Error.Message)
	case ending.Kind != session.Completed:
		cmd.say("\n[%s]", ending.Kind)
	}
}

func (cmd *command) showPrompt(message *llm.Message) {
	if source := message.Source; source.Kind != llm.FromUser {
		cmd.say("\n[context: %s]", oneLine(cmp.Or(source.Summary, source.Plugin, source.Kind)))
		return
	}
	cmd.say("\n> %s", strings.ReplaceAll(strings.TrimSpace(llm.TextOf(message.Content)), "\n", "\n> "))
}

func (cmd *command) showReply(message *llm.Message) {
	if text := strings.TrimSpace(llm.TextOf(message.Content)); text != "" {
		cmd.say("\n%s", text)
	}
	for _, block := range message.Content {
		if block.Type == llm.ToolCallBlock {
			cmd.say("\n* %s", oneLine(brief(block.Name+" "+block.Arguments, lineBytes)))
		}
	}
}

func (cmd *command) showResult(text string) {
	lines := strings.SplitN(strings.TrimRight(text, "\n"), "\n", resultLines+1)
	for _, line := range lines[:min(len(lines), resultLines)] {
		cmd.say("    %s", brief(line, lineBytes))
	}
	if len(lines) > resultLines {
		cmd.say("    … %d more lines", strings.Count(lines[resultLines], "\n")+1)
	}
}
