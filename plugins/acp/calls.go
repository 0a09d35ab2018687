package acp

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/inert"
)

// outputTail is how much of a running call's output the client is shown.
const outputTail = 8 << 10

// output is what a running call has printed.
type output struct {
	tail   string
	queued bool
}

func (v *view) showCall(call session.Call) {
	v.calls[call.CallID] = call
	arguments := tool.ParseArguments(call.Arguments)
	card := v.thread.cards().Call(call.Name, arguments)
	update := v.thread.describe(call.CallID, card)
	update["name"], update["status"], update["rawInput"] = call.Name, "in_progress", arguments
	update["title"] = cmp.Or(card.Title, call.Name)
	v.update("tool_call", update)
}

func (v *view) showResult(result session.Result) {
	id, shown := driver.Outcome(result)
	call, announced := v.calls[id]
	if !announced {
		return
	}
	delete(v.calls, id)
	v.outputMu.Lock()
	delete(v.output, id)
	v.outputMu.Unlock()

	update := object{"toolCallId": id, "status": "completed", "content": v.thread.blocks(printed(shown.Content))}
	if shown.IsError {
		update["status"] = "failed"
	} else if diffs := v.changes(call, shown); len(diffs) > 0 {
		update["content"] = diffs
	}
	v.update("tool_call_update", update)
}

// changes is the diffs that a finished call made.
func (v *view) changes(call session.Call, shown tool.Shown) []object {
	cards, arguments := v.thread.cards(), tool.ParseArguments(call.Arguments)
	card := cards.Result(call.Name, arguments, shown)
	if card == nil {
		card = cards.Call(call.Name, arguments)
	}
	return v.thread.diffs(card)
}

func (t *thread) cards() driver.Cards { return driver.CardsOf(t.c, t.Agent) }

// progress keeps one update queued for a call, however fast it prints.
func (v *view) progress(partial tool.Partial) {
	if partial.Call.Parent != nil || partial.Call.InBackground() {
		return
	}
	id := partial.Call.ID
	v.outputMu.Lock()
	defer v.outputMu.Unlock()
	out := cmp.Or(v.output[id], new(output))
	v.output[id], out.tail = out, cut.Tail(out.tail+partial.Text, outputTail)
	if out.queued {
		return
	}
	out.queued = true
	v.thread.feed.Then(func() {
		v.outputMu.Lock()
		tail := out.tail
		out.queued = false
		v.outputMu.Unlock()
		if _, running := v.calls[id]; running {
			v.update("tool_call_update", object{"toolCallId": id, "content": v.thread.blocks([]llm.Block{llm.Text(inert.Output(tail))})})
		}
	})
}

// describe is a call's card as the protocol has it.
func (t *thread) describe(id string, card *tool.Card) object {
	kind := cmp.Or(card.Kind, map[tool.CardKind]string{tool.TerminalCard: "execute", tool.DiffCard: "edit"}[card.Card])
	if !slices.Contains([]string{"read", "edit", "delete", "move", "search", "execute", "fetch"}, kind) {
		kind = "other"
	}
	locations := slices.Clone(card.Locations)
	for i := range locations {
		locations[i].Path = t.absolute(locations[i].Path)
	}
	content := append(t.diffs(card), t.blocks(card.Content)...)
	return object{"toolCallId": id, "title": card.Title, "kind": kind, "locations": locations, "content": content}
}

func (t *thread) diffs(card *tool.Card) (content []object) {
	for _, diff := range card.Diffs {
		content = append(content, object{"type": "diff", "path": t.absolute(diff.Path), "oldText": diff.OldText, "newText": diff.NewText})
	}
	return content
}

// blocks shows what a tool gave. Clients draw text as Markdown, which would fetch the images that it names.
func (t *thread) blocks(blocks []llm.Block) (content []object) {
	for _, block := range blocks {
		switch {
		case block.Type == llm.ImageBlock:
			content = append(content, wrapped(t.imagePart(block)))
		case block.Text != "":
			content = append(content, wrapped(textPart(fenced(inert.Text(block.Text)))))
		}
	}
	return content
}

// printed gives a tool's output without its colour codes.
func printed(blocks []llm.Block) []llm.Block {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		blocks[i].Text = inert.Output(blocks[i].Text)
	}
	return blocks
}

func wrapped(part object) object { return object{"type": "content", "content": part} }

func (t *thread) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.Agent.Session().Header().Cwd, path)
}
