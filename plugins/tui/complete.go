package tui

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/internal/walk"
)

const (
	menuRows = 8
	// maxMatches is more than anyone steps through.
	maxMatches = 500
	maxFiles   = 500_000
)

// menu completes the word before the cursor.
type menu struct {
	// word begins with / or @, or is empty if there is nothing to complete.
	word       string
	candidates []option
	options    []option
	at         int
}

func (m *model) complete() {
	word, before := "", m.editor.Before()
	last := before[strings.LastIndexAny(before, " \n\t(")+1:]
	if strings.HasPrefix(last, "@") || strings.HasPrefix(last, "/") && last == m.editor.Shown() && strings.Count(last, "/") == 1 {
		word = last
	}
	if word == "" {
		m.menu = menu{}
		return
	}
	if m.menu.word == "" || m.menu.word[0] != word[0] {
		m.menu.candidates = nil
		m.loadCandidates(word[:1])
	}
	m.menu.word, m.menu.at, m.menu.options = word, 0, matching(m.menu.candidates, word[1:], maxMatches)
}

// loadCandidates lists them afresh for each word, as files and commands come and go.
func (m *model) loadCandidates(sigil string) {
	m.u.start("", func(ctx context.Context) error {
		candidates := m.u.commandOptions
		if sigil == "@" {
			candidates = m.u.fileOptions
		}
		found := candidates(ctx)
		m.u.post(func(m *model) {
			if strings.HasPrefix(m.menu.word, sigil) {
				m.menu.candidates = found
				m.complete()
			}
		})
		return nil
	})
}

func (m *model) menuKey(name string) bool {
	menu := &m.menu
	if len(menu.options) == 0 {
		return false
	}
	switch chosen := menu.options[menu.at].value; name {
	case "esc":
		menu.word, menu.options, m.lastKey = "", nil, ""
	case "tab", "enter":
		if name == "enter" && menu.word[0] == '/' && !strings.HasPrefix(chosen, menu.word) && menu.at == 0 {
			return false // only a near match: what was typed stands
		}
		m.editor.Replace(len(menu.word), chosen)
		if name == "enter" && menu.word[0] == '/' {
			m.send(agent.NextStep)
		}
		m.complete()
	default:
		return step(&menu.at, len(menu.options), name)
	}
	return true
}

func (u *ui) commandOptions(context.Context) (options []option) {
	var infos []human.CommandInfo
	if commands, ok := human.CommandService.Lookup(u.c); ok {
		infos = slices.Clone(commands.List(u.agent()))
	}
	for _, own := range u.ownCommands() {
		if own.description != "" {
			infos = append(infos, human.CommandInfo{Name: own.name, Description: own.description})
		}
	}
	slices.SortStableFunc(infos, func(a, b human.CommandInfo) int { return cmp.Compare(a.Name, b.Name) })
	for _, info := range slices.CompactFunc(infos, func(a, b human.CommandInfo) bool { return a.Name == b.Name }) {
		if info.Input != nil {
			info.Description += " " + info.Input.Hint
		}
		options = append(options, option{label: "/" + info.Name, detail: info.Description, value: "/" + info.Name + " "})
	}
	return options
}

// fileOptions lists the files that are not ignored and their folders, the shallowest first.
func (u *ui) fileOptions(ctx context.Context) []option {
	var mu sync.Mutex
	var count int
	var byDepth [][]string
	add := func(name string) error {
		depth := strings.Count(strings.TrimSuffix(name, "/"), "/")
		mu.Lock()
		defer mu.Unlock()
		for len(byDepth) <= depth {
			byDepth = append(byDepth, nil)
		}
		byDepth[depth] = append(byDepth[depth], name)
		if count++; count > maxFiles {
			return fs.SkipAll
		}
		return nil
	}
	var folders sync.Map
	// What could be read is worth offering, whatever stopped the walk.
	_ = walk.Walk(ctx, agent.Cwd(u.agent()), walk.Options{}, func(f walk.File) error {
		name := f.Path()
		for folder := above(name); folder != ""; folder = above(folder) {
			if _, known := folders.LoadOrStore(folder, nil); known {
				break
			}
			_ = add(folder) // the file reports it
		}
		return add(name)
	})
	options := make([]option, 0, count)
	for _, names := range byDepth {
		slices.Sort(names)
		for _, name := range names {
			options = append(options, fileOption(name))
		}
	}
	return options
}

// above is the folder that holds a file or folder, with its slash, or "" at the top.
func above(name string) string {
	folder, _ := path.Split(strings.TrimSuffix(name, "/"))
	return folder
}

func fileOption(name string) option {
	switch {
	case strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' }):
		return option{label: name, value: "@" + strconv.Quote(name) + " "}
	case strings.HasSuffix(name, "/"):
		return option{label: name, value: "@" + name}
	}
	value := "@" + name + " "
	return option{label: value[1 : len(value)-1], value: value} // one string serves as both
}
