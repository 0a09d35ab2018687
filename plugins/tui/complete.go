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
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/walk"
)

const (
	menuRows = 8
	maxFiles = 100_000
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
	m.menu.word, m.menu.at, m.menu.options = word, 0, matching(m.menu.candidates, word[1:])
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
func (u *ui) fileOptions(ctx context.Context) (options []option) {
	var mu sync.Mutex
	paths := map[string]bool{}
	// What could be read is worth offering, whatever stopped the walk.
	_ = walk.Walk(ctx, briefing.Cwd(u.agent()), walk.Options{}, func(f walk.File) error {
		mu.Lock()
		defer mu.Unlock()
		for name := f.Path(); name != "./" && !paths[name]; name = path.Dir(strings.TrimSuffix(name, "/")) + "/" {
			paths[name] = true
		}
		if len(paths) > maxFiles {
			return fs.SkipAll
		}
		return nil
	})
	for name := range paths {
		o := option{label: name, value: "@" + name + " "}
		if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' }) {
			o.value = "@" + strconv.Quote(name) + " "
		} else if strings.HasSuffix(name, "/") {
			o.value = "@" + name
		}
		options = append(options, o)
	}
	depth := func(o option) int { return strings.Count(strings.TrimSuffix(o.label, "/"), "/") }
	slices.SortFunc(options, func(a, b option) int { return cmp.Or(depth(a)-depth(b), cmp.Compare(a.label, b.label)) })
	return options
}
