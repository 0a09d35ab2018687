package files

import (
	"context"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/textfile"
)

const (
	maxLoggedDiff = 64 << 10
	maxPreview    = 64 << 20
)

// diffMeta is logged for write and edit. With no diffs, the card shows the call's arguments.
type diffMeta struct {
	Diffs     []tool.Diff `json:"diffs"`
	Truncated bool        `json:"truncated,omitzero"`
}

func loggedDiff(path string, before *string, after string) diffMeta {
	if before == nil {
		return diffMeta{}
	}
	meta, size := diffMeta{Diffs: diffs(path, *before, after)}, 0
	for i, diff := range meta.Diffs {
		if size += len(path) + len(diff.NewText); diff.OldText != nil {
			size += len(*diff.OldText)
		}
		if size > maxLoggedDiff {
			return diffMeta{Diffs: meta.Diffs[:i], Truncated: true}
		}
	}
	return meta
}

func diffs(path, before, after string) []tool.Diff {
	hunks := textfile.Hunks(before, after)
	out := make([]tool.Diff, len(hunks))
	for i, hunk := range hunks {
		out[i] = tool.Diff{Path: path, NewText: strings.TrimSuffix(hunk.New, "\n")}
		if hunk.Old != "" {
			out[i].OldText = new(strings.TrimSuffix(hunk.Old, "\n"))
		}
	}
	return out
}

func diffCard(verb, path, old, fresh string) *tool.Card {
	diff := tool.Diff{Path: path, NewText: fresh}
	if old != "" {
		diff.OldText = &old
	}
	return &tool.Card{Card: tool.DiffCard, Title: verb + " " + path, Diffs: []tool.Diff{diff}, Locations: []tool.Location{{Path: path}}}
}

func withLoggedDiff(card *tool.Card, shown tool.Shown) *tool.Card {
	if shown.IsError {
		return nil
	}
	var meta diffMeta
	if jsonx.Unmarshal(shown.Meta, &meta) == nil && len(meta.Diffs) > 0 {
		card.Diffs, card.Truncated = meta.Diffs, meta.Truncated
	}
	return card
}

// preview answers [machine.PreviewChange]. It asks nobody, and does not count as reading the file.
func (t *toolbox) preview(ctx context.Context, call *tool.Call) (*tool.Card, error) {
	var args struct {
		editInput
		Content string `json:"content"`
	}
	if call.Name != "write" && call.Name != "edit" || jsonx.Unmarshal(call.Arguments, &args) != nil {
		return nil, nil
	}
	verb, after := "Write", textfile.View(args.Content)
	before, err := t.currentView(ctx, call, args.Path)
	if err == nil && call.Name == "edit" {
		verb = "Edit"
		after, err = textfile.Replace(before, args.Old, args.New, args.ReplaceAll, maxPreview)
	}
	if err != nil {
		return nil, nil // the call itself will report it
	}
	card := diffCard(verb, args.Path, "", "")
	card.Diffs = diffs(args.Path, before, after)
	return card, nil
}

// currentView is "" for a missing file.
func (t *toolbox) currentView(ctx context.Context, call *tool.Call, path string) (string, error) {
	ctx, f, err := t.open(ctx, call, path, machine.Escalation{})
	if err != nil {
		return "", err
	}
	text, err := f.fs.ReadText(ctx, f.target)
	if hasCode(err, machine.CodeNotFound) {
		return "", nil
	}
	return textfile.View(text), err
}
