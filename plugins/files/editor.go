package files

import (
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/kernel"
)

//go:embed editor.md
var editorDescription string

// EditorConfig is the config of [Editor].
type EditorConfig struct {
	MaxOutputChars int    `json:"maxOutputChars"`
	Description    string `json:"description"`
}

// Validate checks the keys.
func (c *EditorConfig) Validate() error {
	if c.MaxOutputChars < 1 || strings.TrimSpace(c.Description) == "" {
		return errors.New("maxOutputChars must be at least 1, and description must not be empty")
	}
	return nil
}

// Editor is the row tool-str-replace-editor: one tool that does the work of read, write and edit.
var Editor = kernel.Define(kernel.Spec[EditorConfig]{
	Name:     "@deepseek-ai/dsh-tool-str-replace-editor",
	Needs:    []kernel.Dep{tool.Service, machine.FS},
	Defaults: EditorConfig{MaxOutputChars: 16000, Description: editorDescription},
	Setup: func(c *kernel.Context, config EditorConfig) error {
		limits := defaults
		limits.ReadMaxBytes, limits.ReadMaxLineLength = config.MaxOutputChars, config.MaxOutputChars
		t := newToolbox(c, limits)
		_, err := tool.Service.Get(c).Register(c, tool.Define(tool.Spec[editorArgs, string]{
			Name: "str_replace_editor", Description: strings.TrimSpace(config.Description), Effects: t.effects(), FilesOnly: true,
			Run: t.runEditor, CallCard: editorCard,
		}))
		return err
	},
})

type editorArgs struct {
	Command    string  `json:"command" enum:"view,create,str_replace,insert"`
	Path       string  `json:"path" jsonschema:"Absolute path."`
	FileText   *string `json:"file_text,omitzero"`
	Old        string  `json:"old_str,omitzero"`
	New        *string `json:"new_str,omitzero"`
	InsertLine *int    `json:"insert_line,omitzero"`
	ViewRange  []int   `json:"view_range,omitzero" jsonschema:"First and last line, from 1; a last of -1 means the end."`
}

func (args editorArgs) check() error {
	r := args.ViewRange
	switch {
	case args.Command == "create" && args.FileText == nil:
		return tool.InvalidArgs("create needs file_text")
	case args.Command == "str_replace" && args.Old == "":
		return tool.InvalidArgs("str_replace needs old_str")
	case args.Command == "insert" && (args.InsertLine == nil || args.New == nil):
		return tool.InvalidArgs("insert needs insert_line and new_str")
	case args.Command == "view" && len(r) > 0 && (len(r) != 2 || r[0] < 1 || r[1] != -1 && r[1] < r[0]):
		return tool.InvalidArgs("view_range must be [first, last], with first at least 1 and last at least first, or -1")
	}
	return nil
}

func (t *toolbox) runEditor(ctx context.Context, call *tool.Call, args editorArgs) (string, error) {
	if err := args.check(); err != nil {
		return "", err
	}
	ctx, f, err := t.open(ctx, call, args.Path, machine.Escalation{})
	if err != nil {
		return "", err
	}
	switch args.Command {
	case "view":
		return f.view(ctx, args.ViewRange)
	case "create":
		return "Created " + f.target.DisplayPath + ".", f.create(ctx, *args.FileText)
	case "insert":
		err = f.insert(ctx, *args.InsertLine, *args.New)
	default:
		_, err = f.editText(ctx, machine.Edit{OldString: args.Old, NewString: orEmpty(args.New)})
	}
	return "The file " + f.target.DisplayPath + " has been edited.", err
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func (f *file) view(ctx context.Context, lines []int) (string, error) {
	info, err := f.stat(ctx, "view")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if info.Type == machine.Directory {
		fmt.Fprintf(&out, "Two levels of %s, without hidden entries, node_modules and __pycache__:\n", f.target.DisplayPath)
		err := f.list(ctx, &out, f.target, 2)
		return f.clipped(out.String(), "View one of its folders."), err
	}
	offset, limit := 1, math.MaxInt
	if len(lines) > 0 {
		if offset = lines[0]; lines[1] != -1 {
			limit = lines[1] - offset + 1
		}
	}
	p, err := f.readPage(ctx, offset, limit)
	for _, line := range p.Lines {
		fmt.Fprintf(&out, "%6d  %s\n", line.Number, line.Text)
	}
	const advice = "Ask for the rest with view_range."
	text, total := f.clipped(out.String(), advice), fmt.Sprintf("%d lines", p.TotalLines)
	if text == out.String() && len(p.Lines) < limit && p.lastLine() < p.TotalLines {
		text += clipMark + advice
	}
	if p.Uncounted {
		total = "at least " + total
	}
	return fmt.Sprintf("%s (%s):\n%s", p.Path, total, text), err
}

const clipMark = "<response clipped> "

func (f *file) clipped(text, advice string) string {
	if text, cut := textfile.Clip(text, f.config.ReadMaxBytes); cut {
		return text + "\n" + clipMark + advice
	}
	return text
}

func (f *file) list(ctx context.Context, out *strings.Builder, folder machine.Target, depth int) error {
	entries, err := f.fs.ListDir(ctx, folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name, ".") || entry.Name == "node_modules" || entry.Name == "__pycache__" {
			continue
		}
		letter := "?"
		if entry.Type == machine.RegularFile || entry.Type == machine.Directory {
			letter = string(entry.Type[:1])
		}
		fmt.Fprintf(out, "%s\t%s\n", letter, entry.Target.DisplayPath)
		if entry.Type == machine.Directory && depth > 1 {
			_ = f.list(ctx, out, entry.Target, depth-1) // one closed folder doesn't spoil the list
		}
	}
	return err
}

func (f *file) create(ctx context.Context, content string) error {
	if info, err := f.fs.Stat(ctx, f.target); err != nil {
		return err
	} else if info != nil {
		return fmt.Errorf("cannot create %q: it already exists", f.target.DisplayPath)
	}
	// Listeners may refuse, but whatever they answer, nothing is replaced.
	if _, err := f.intent(ctx, machine.WriteIntent); err != nil {
		return err
	}
	_, err := f.writeText(ctx, content, &machine.Intent{Kind: machine.CreateIfAbsent})
	return err
}

func (f *file) insert(ctx context.Context, after int, text string) error {
	intent, err := f.intent(ctx, machine.EditIntent)
	if err != nil {
		return err
	}
	info, err := f.statRegular(ctx, "edit")
	if err != nil {
		return err
	}
	expected := &machine.Intent{Kind: machine.ReplaceIfVersion, Version: info.Version}
	if intent != nil {
		expected.Version = intent.Version
	}
	content, err := f.fs.ReadText(ctx, f.target)
	if err != nil {
		return err
	}
	// The file system gives the new lines the endings of their neighbours.
	lines := strings.Split(textfile.View(content), "\n")
	if after < 0 || after > len(lines) {
		return tool.InvalidArgs("insert_line must be from 0 to %d", strings.Count(strings.TrimSuffix(content, "\n"), "\n")+1)
	}
	if lines[len(lines)-1] == "" {
		after = min(after, len(lines)-1)
	}
	lines = slices.Insert(lines, after, strings.TrimSuffix(textfile.View(text), "\n"))
	_, err = f.writeText(ctx, strings.Join(lines, "\n"), expected)
	return err
}

func editorCard(args editorArgs) *tool.Card {
	switch args.Command {
	case "create":
		return diffCard(args.Command, args.Path, "", orEmpty(args.FileText))
	case "str_replace":
		return diffCard(args.Command, args.Path, args.Old, orEmpty(args.New))
	}
	card := &tool.Card{Card: tool.GenericCard, Title: args.Command + " " + args.Path, Kind: "read", Locations: []tool.Location{{Path: args.Path}}}
	if args.Command == "insert" && args.InsertLine != nil {
		card.Kind, card.Locations[0].Line = "edit", max(1, *args.InsertLine+1)
	}
	return card
}
