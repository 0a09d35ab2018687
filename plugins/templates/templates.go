// Package templates turns Markdown files into slash commands that send their
// text as a prompt. Nothing in a template is run, and no folder is read until
// someone looks for a command.
package templates

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/internal/promptfile"
	"github.com/dsh/dsh/kernel"
)

// Plugin is the row prompt-templates.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:prompt-templates",
	Needs: []kernel.Dep{human.CommandService, launch.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		run := launch.Service.Get(c)
		files := briefing.Files(c, promptfile.MaxBytes, parse)
		_, err := human.CommandService.Get(c).RegisterSource(c, func(a agent.Agent) []*human.Command {
			root := project.Root(agent.Cwd(a))
			s := scan{files: files, foldersLeft: maxFolders}
			for _, base := range []string{filepath.Join(root, ".dsh"), filepath.Join(root, ".claude"), run.Home, "~/.claude"} {
				s.folder(filepath.Join(paths.Absolute(base, run.Cwd), "commands"), "")
			}
			return append(s.commands, s.shortNames()...)
		})
		return err
	},
})

// Links can make a folder endless.
const (
	maxDepth   = 4
	maxFolders = 256
)

type scan struct {
	files       *promptfile.Cache[promptfile.Document]
	foldersLeft int
	commands    []*human.Command
}

func parse(file, text string) (promptfile.Document, error) {
	document, err := promptfile.Split(file, text)
	switch {
	case err != nil:
		return document, err
	case !human.IsCommandName(nameOf(filepath.Base(file))):
		return document, errors.New("a command's name can hold only a to z, digits, _ and -")
	case document.Body == "":
		return document, errors.New("it has no text to send")
	}
	return document, nil
}

func nameOf(file string) string {
	return strings.ReplaceAll(strings.TrimSuffix(promptfile.Name(file), ".md"), ".", "-")
}

// folder adds dir's templates; git/push.md is /git:push.
func (s *scan) folder(dir, prefix string) {
	entries, _ := os.ReadDir(dir) // most don't exist
	for _, entry := range entries {
		file, name := filepath.Join(dir, entry.Name()), prefix+nameOf(entry.Name())
		switch {
		case entry.Name()[0] == '.':
		case !entry.IsDir() && strings.EqualFold(filepath.Ext(file), ".md"):
			if document, ok := s.files.Load(file); ok {
				s.commands = append(s.commands, command(name, document))
			}
		case !entry.Type().IsRegular() && human.IsCommandName(name) && strings.Count(prefix, ":") < maxDepth && s.foldersLeft > 0:
			s.foldersLeft--
			s.folder(file, name+":")
		}
	}
}

// shortNames offers /git:push as /push too, if no other template ends that way.
func (s *scan) shortNames() (aliases []*human.Command) {
	short := func(c *human.Command) string { return c.Name[strings.LastIndex(c.Name, ":")+1:] }
	uses := map[string]int{}
	for _, c := range s.commands {
		uses[short(c)]++
	}
	for _, c := range s.commands {
		if alias := *c; short(c) != c.Name && uses[short(c)] == 1 {
			alias.Name = short(c)
			aliases = append(aliases, &alias)
		}
	}
	return aliases
}

func command(name string, document promptfile.Document) *human.Command {
	return &human.Command{
		CommandInfo: human.CommandInfo{
			Name: name, Description: document.Description(),
			Input: &human.CommandInput{Hint: document.Text("argument-hint"), Images: true},
		},
		Handler: func(_ context.Context, in human.Invocation) (human.CommandResult, error) {
			return human.CommandResult{}, in.Agent.Followup(human.Prompt(expand(document.Body, strings.TrimSpace(in.RawInput)), in))
		},
	}
}

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(?:ARGUMENTS\b|\d+(?:[.,]\d+)?)`) })
	argument    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"|'([^']*)'|([^\s\pZ]+)`) })
)

// expand fills in $ARGUMENTS and $1 to $9 in one pass, so that the input stays
// text. Input that has no place is added at the end.
func expand(body, input string) string {
	words, placed := argument().FindAllStringSubmatch(input, 9), false
	text := placeholder().ReplaceAllStringFunc(body, func(mark string) string {
		if mark == "$ARGUMENTS" {
			placed = true
			return input
		}
		if len(mark) > 2 || mark == "$0" { // a price, or a shell's own
			return mark
		}
		placed = true
		if at := int(mark[1] - '1'); at < len(words) {
			return strings.Join(words[at][1:], "")
		}
		return ""
	})
	if !placed && input != "" {
		text += "\n\n" + input
	}
	return text
}
