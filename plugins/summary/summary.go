// Package summary shows the model the top of the workspace's file tree, once a
// session. Both the text and the work of making it are bounded.
package summary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/walk"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	MaxBytes int `json:"maxBytes"`
}

// Validate leaves room for the heading and a line.
func (c *Config) Validate() error {
	if c.MaxBytes < 300 {
		return errors.New("maxBytes must be at least 300; disable the row to have no summary")
	}
	return nil
}

const (
	name       = "dsh:workspace-summary"
	heading    = "The workspace when the session began (top levels; hidden and ignored files left out):\n"
	frameBytes = len("<system-reminder>\n\n</system-reminder>")
	maxFolders = 24  // that are read
	maxNames   = 256 // that are read of one folder
	lineBytes  = 160 // for a folder below the root
)

// Plugin is the row workspace-summary.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     name,
	Defaults: Config{MaxBytes: 1500},
	Setup: func(c *kernel.Context, config Config) error {
		guard := briefing.Guard(c)
		briefing.Add(c, func(_ context.Context, step agent.Proposal) []*llm.Message {
			if step.Step.Step > 1 || step.Agent.Session().RequestHeader() != nil {
				return nil
			}
			tree := outline(agent.Cwd(step.Agent), config.MaxBytes-frameBytes-len(heading), guard)
			if tree == "" {
				return nil
			}
			source := llm.Source{Kind: llm.FromPlugin, Plugin: name, Form: "notice", Summary: "Workspace summary"}
			return []*llm.Message{briefing.Reminder(source, nil, heading+tree)}
		})
		return nil
	},
})

func outline(root string, budget int, guard func(string) error) string {
	var text strings.Builder
	folders := 0
	deny := func(path string) bool { return guard(path) != nil }
	// A workspace that can't be read has no summary; the tools will say why.
	_ = walk.Outline(root, maxNames, deny, func(shelf walk.Shelf) bool {
		room := min(lineBytes, budget-text.Len())
		if shelf.Path == "" {
			room = budget / 2
		}
		text.WriteString(line(shelf, room))
		folders++
		return folders < maxFolders && budget-text.Len() > lineBytes/4
	})
	return text.String()
}

// line lists as many of a folder's names as fit, subfolders first.
func line(shelf walk.Shelf, room int) string {
	names := slices.Concat(shelf.Folders, shelf.Files)
	text := plain(cmp.Or(shelf.Path, "./")) + ":"
	room -= len(" (999+ more)\n")
	if len(names) == 0 || len(text) > room {
		return ""
	}
	shown := 0
	for ; shown < len(names); shown++ {
		word := names[shown]
		if shown < len(shelf.Folders) {
			word += "/"
		}
		if word = " " + plain(word); len(text)+len(word) > room {
			break
		}
		text += word
	}
	switch left := len(names) - shown; {
	case shelf.Partial:
		text += fmt.Sprintf(" (%d+ more)", left)
	case left > 0:
		text += fmt.Sprintf(" (%d more)", left)
	}
	return text + "\n"
}

// plain quotes a name that could pass for several, or for a line of its own.
func plain(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` "<`, r) }) {
		return strconv.Quote(name)
	}
	return name
}
