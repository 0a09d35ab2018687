package replay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/kernel"
)

const maxLogBytes = 1 << 30

// recording is a session with those of its subagents, oldest first.
type recording struct {
	*session.History
	stored   bool
	children []*session.History
}

func load(ctx context.Context, c *kernel.Context, name string) (r recording, err error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		if r.History, err = readFile(name); err != nil {
			return r, fmt.Errorf("%s: %w", name, err)
		}
		return r, nil
	}
	store, ok := session.Persistence.Lookup(c)
	if !ok {
		return r, fmt.Errorf("%s is not a file, and no plugin stores sessions", name)
	}
	id, err := store.Resolve(ctx, name)
	if err != nil {
		return r, fmt.Errorf("%w, and no such file; dsh sessions list shows the ids", err)
	}
	if r.History, err = store.Read(ctx, id); err != nil {
		return r, err
	}
	r.stored = true
	listed, err := store.List(ctx)
	slices.SortStableFunc(listed, func(a, b session.Listing) int { return int(a.CreatedAt - b.CreatedAt) })
	family := map[string]bool{id: true}
	for _, one := range listed {
		if one.DelegationDepth > 0 && family[one.ParentSession] {
			child, err := store.Read(ctx, one.ID)
			if err != nil {
				return r, err
			}
			family[one.ID], r.children = true, append(r.children, child)
		}
	}
	return r, err
}

// readText measures a log before it holds any of it. Only a pipe has to be read to be measured.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeDevice != 0:
		return nil, realfile.NotRegularError(info.Mode())
	case !strings.HasSuffix(path, ".zstd"):
		return bounded.Sized(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), info.Size(), maxLogBytes)
	}
	size, err := bounded.Expansion(io.NewSectionReader(file, 0, info.Size()), maxLogBytes)
	if err != nil {
		return nil, err
	}
	unpacked, err := zstd.NewReader(file)
	if err != nil {
		return nil, err
	}
	defer unpacked.Close()
	return bounded.Sized(unpacked, size, maxLogBytes)
}

func readFile(path string) (*session.History, error) {
	text, err := readText(path)
	if errors.Is(err, io.ErrUnexpectedEOF) { // a crash left the last write unfinished
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	} else if err != nil {
		return nil, err
	}
	first, rest, _ := bytes.Cut(append(bytes.TrimSpace(text), '\n'), []byte("\n"))
	var header session.Header
	if jsonx.Unmarshal(first, &header) != nil || header.ID == "" || header.Version != session.Version {
		return nil, fmt.Errorf("line 1 is not the header of a session log of version %d", session.Version)
	}
	history := session.NewHistory(header)
	return history, history.ReadLines(rest)
}

// tape is what one session's model said, and what came of it.
type tape struct {
	id    string
	turns []*turn
	calls []*call
}

type turn struct {
	prompt  *llm.Message // nil if a plugin began the turn
	replies []reply
}

type reply struct {
	blocks   []llm.Block
	planning bool
}

type call struct {
	llm.Block
	then *tool.Shown // nil if it never came to an end
	now  *tool.Shown
	// reused marks a call that was not run, as its result stands.
	reused bool
}

func newTape(h *session.History, from int) *tape {
	t, current, planning := &tape{id: h.Header().ID}, new(turn), false
	open := map[string]*call{}
	for e := range h.Log().Since(from, string(session.TurnStart), string(session.UserMessage),
		string(session.AssistantMessage), string(session.ToolResult), string(plan.ModeSet)) {
		if e.Op != nil && e.Op.Replace {
			continue
		}
		if e.Type == string(session.TurnStart) {
			current = new(turn)
		}
		if mode, ok := plan.ModeSet.Of(e); ok {
			planning = mode.Active
		}
		if message, ok := session.UserMessage.Of(e); ok && current.prompt == nil && message.Source.Kind != llm.FromPlugin && message.Source.Form == "" {
			current.prompt = message
		}
		if said, ok := session.AssistantMessage.Of(e); ok && len(said.Message.Content) > 0 {
			if current.replies = append(current.replies, reply{said.Message.Content, planning}); len(current.replies) == 1 {
				t.turns = append(t.turns, current)
			}
			for _, block := range said.Message.Content {
				if block.Type == llm.ToolCallBlock {
					open[block.ID] = &call{Block: block}
					t.calls = append(t.calls, open[block.ID])
				}
			}
		}
		if id, shown, cutShort := resultOf(e); open[id] != nil && !cutShort {
			open[id].then = shown
		}
	}
	return t
}

func resultOf(e *session.Event) (callID string, shown *tool.Shown, cutShort bool) {
	result, ok := session.ToolResult.Of(e)
	if !ok || len(result.Message.Content) == 0 {
		return "", nil, true
	}
	block := result.Message.Content[0]
	cutShort = result.Error != nil && slices.Contains(
		[]string{tool.CodeAborted, tool.CodeNotDispatched, "TOOL_NOT_STARTED", "TOOL_OUTCOME_UNKNOWN"}, result.Error.Code)
	return block.ToolCallID, &tool.Shown{IsError: block.IsError, Content: block.Content, Meta: result.Meta}, cutShort
}
