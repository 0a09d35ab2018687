package files

import (
	"context"
	_ "embed" // for the descriptions
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/schema"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/kernel"
)

var (
	//go:embed write.md
	writeDescription string
	//go:embed edit.md
	editDescription string
)

type writeInput struct {
	Path    string `json:"file_path"`
	Content string `json:"content"`
}

type writeArgs struct {
	writeInput
	machine.Escalation
}

type writeValue struct {
	Path      string  `json:"path"`
	Operation string  `json:"operation" enum:"create,update"`
	Before    *string `json:"before"`
	After     string  `json:"after"`
}

type editInput struct {
	Path       string `json:"file_path"`
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitzero" jsonschema:"Replace every match."`
}

type editArgs struct {
	editInput
	machine.Escalation
}

type editValue struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// offering leaves the escalation out of a tool's parameters where there is no sandbox to leave.
func offering[Input any](t *toolbox, definition *tool.Definition) *tool.Definition {
	if !t.confined {
		definition.Parameters = schema.For[Input]().JSON()
	}
	return definition
}

func (t *toolbox) writeTool() *tool.Definition {
	card := func(args writeArgs) *tool.Card { return diffCard("Write", args.Path, "", args.Content) }
	return offering[writeInput](t, tool.Define(tool.Spec[writeArgs, writeValue]{
		Name: "write", Description: strings.TrimSpace(writeDescription), Effects: t.effects(), FilesOnly: true,
		Run: t.write,
		Text: func(_ writeArgs, value writeValue) string {
			opening, closing := envelope(value.Path)
			if value.Operation == machine.Created {
				return opening + "Created file" + closing
			}
			return opening + "Updated file" + closing
		},
		Meta:       func(args writeArgs, value writeValue) any { return loggedDiff(args.Path, value.Before, value.After) },
		CallCard:   card,
		ResultCard: func(args writeArgs, shown tool.Shown) *tool.Card { return withLoggedDiff(card(args), shown) },
	}))
}

func (t *toolbox) write(ctx context.Context, call *tool.Call, args writeArgs) (writeValue, error) {
	if strings.HasSuffix(args.Path, "/") {
		return writeValue{}, tool.InvalidArgs("file_path %q names a folder; folders are made when a file is written in them", args.Path)
	}
	ctx, f, err := t.open(ctx, call, args.Path, args.Escalation)
	if err != nil {
		return writeValue{}, err
	}
	intent, err := f.intent(ctx, machine.WriteIntent)
	if err != nil {
		return writeValue{}, err
	}
	written, err := f.writeText(ctx, args.Content, intent)
	return writeValue{f.target.DisplayPath, written.Operation, written.Before, written.After}, err
}

func (f *file) intent(ctx context.Context, event kernel.Waterfall[machine.FileAccess, *machine.Intent]) (*machine.Intent, error) {
	access := machine.FileAccess{Target: f.target, Actor: f.Call}
	intent, err := event.Run(ctx, f.c, access, func(context.Context) (*machine.Intent, error) { return nil, nil })
	if hasCode(err, machine.CodeNotObserved) {
		// Don't send the model to read what it cannot.
		if _, unreadable := f.statRegular(ctx, "edit"); unreadable != nil {
			return nil, unreadable
		}
	}
	return intent, err
}

func (f *file) writeText(ctx context.Context, content string, intent *machine.Intent) (machine.Written, error) {
	written, err := f.fs.WriteText(ctx, f.target, content, intent, f.Policy)
	if err == nil {
		f.observe(machine.Present, written.Version)
	} else if hasCode(err, machine.CodeStaleVersion) {
		if info, failure := f.fs.Stat(ctx, f.target); info == nil && failure == nil {
			f.observe(machine.Absent, "")
			err = fmt.Errorf("%w; if you still want it, write it again", err)
		}
	}
	return written, err
}

func (t *toolbox) editTool() *tool.Definition {
	card := func(args editArgs) *tool.Card { return diffCard("Edit", args.Path, args.Old, args.New) }
	return offering[editInput](t, tool.Define(tool.Spec[editArgs, editValue]{
		Name: "edit", Description: strings.TrimSpace(editDescription), Effects: t.effects(), FilesOnly: true,
		Run: t.edit,
		Text: func(args editArgs, value editValue) string {
			if args.ReplaceAll {
				return "The file " + value.Path + " has been updated at every match."
			}
			return "The file " + value.Path + " has been updated successfully."
		},
		Meta:       func(args editArgs, value editValue) any { return loggedDiff(args.Path, &value.Before, value.After) },
		CallCard:   card,
		ResultCard: func(args editArgs, shown tool.Shown) *tool.Card { return withLoggedDiff(card(args), shown) },
	}))
}

func (t *toolbox) edit(ctx context.Context, call *tool.Call, args editArgs) (editValue, error) {
	switch {
	case args.Old == "":
		return editValue{}, tool.InvalidArgs("old_string is empty; use write to create a file or to fill an empty one")
	case args.Old == args.New:
		return editValue{}, tool.InvalidArgs("old_string and new_string are the same")
	case textfile.View(args.Old) == textfile.View(args.New):
		return editValue{}, tool.InvalidArgs("only line endings differ, and edit keeps the file's own; use a command to convert them")
	}
	ctx, f, err := t.open(ctx, call, args.Path, args.Escalation)
	if err != nil {
		return editValue{}, err
	}
	written, err := f.editText(ctx, machine.Edit{OldString: args.Old, NewString: args.New, ReplaceAll: args.ReplaceAll})
	return editValue{f.target.DisplayPath, orEmpty(written.Before), written.After}, err
}

func (f *file) editText(ctx context.Context, edit machine.Edit) (machine.Written, error) {
	intent, err := f.intent(ctx, machine.EditIntent)
	if err != nil {
		return machine.Written{}, err
	}
	written, err := f.fs.EditText(ctx, f.target, edit, intent, f.Policy)
	if err == nil {
		f.observe(machine.Present, written.Version)
	}
	return written, err
}
