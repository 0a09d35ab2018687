// Package instructions gives the model the AGENTS.md and CLAUDE.md files that
// apply to its work, and /init.
//
// What the model has been told is read from the messages that it still sees, so
// a resumed session repeats nothing and a compacted one is told again. A step
// that only read files in known folders costs no system call.
package instructions

import (
	"cmp"
	"context"
	"crypto/sha1"
	_ "embed" // for the Markdown beside this file
	"encoding/hex"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/promptfile"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	DSHHome         string   `json:"dshHome,omitzero"`
	RootMarkers     []string `json:"projectRootMarkers"`
	MaxBytes        int      `json:"maxBytes"`
	MaxSourceBytes  int64    `json:"maxSourceBytes"`
	Candidates      []string `json:"instructionFileCandidates"`
	LocalCandidates []string `json:"localInstructionFileCandidates"`
}

// PresetKeys implements [preset.Adjustable].
func (Config) PresetKeys() []string { return []string{"maxBytes"} }

//go:embed init.md
var initPrompt string

// Plugin is the row agent-instructions.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:  "@deepseek-ai/dsh-agent-instructions",
	Needs: []kernel.Dep{launch.Service},
	Defaults: Config{
		RootMarkers: []string{".git"}, MaxBytes: 65536, MaxSourceBytes: 1 << 20,
		Candidates: []string{"AGENTS.md", "CLAUDE.md"}, LocalCandidates: []string{"AGENTS.local.md", "CLAUDE.local.md"},
	},
	Setup: func(c *kernel.Context, config Config) error {
		if config.MaxBytes <= 0 {
			return nil
		}
		run := launch.Service.Get(c)
		r := &reader{
			Config: config, c: c, home: paths.Absolute(cmp.Or(config.DSHHome, run.Home), run.Cwd),
			names: slices.Concat(config.Candidates, config.LocalCandidates),
			files: briefing.Files(c, config.MaxSourceBytes, func(_, text string) (content, error) {
				return content{strings.TrimSpace(text), digestOf(text), mentions(text)}, nil
			}),
		}
		briefing.Add(c, r.brief)
		machine.Observed.On(c, r.touch)
		tool.Finished.On(c, r.afterTool)
		info := human.CommandInfo{Name: "init", Description: "Write an AGENTS.md for this project", Input: &human.CommandInput{Hint: "[wishes]"}}
		human.OfferIfPossible(c, info, askForFile)
		return nil
	},
})

func askForFile(_ context.Context, in human.Invocation) (human.CommandResult, error) {
	return human.CommandResult{}, in.Agent.Followup(llm.UserText(strings.TrimSpace(initPrompt + "\n" + strings.TrimSpace(in.RawInput))))
}

const (
	sourceKind = "agent-instructions"
	// homeFolder stands for DSH_HOME among folders, which otherwise start at the project's root.
	homeFolder = "$DSH_HOME"
)

type reader struct {
	Config
	c        *kernel.Context
	home     string
	names    []string
	files    *promptfile.Cache[content]
	sessions session.Local[state]
	warned   sync.Map
}

type content struct {
	text, digest string
	mentions     []string
}

func digestOf(text string) string {
	digest := sha1.Sum([]byte(text))
	return hex.EncodeToString(digest[:])
}

func (r *reader) touch(seen machine.Sighting) {
	if seen.Actor == nil || seen.Actor.Agent == nil {
		return
	}
	s := r.lock(seen.Actor.Agent)
	defer s.Unlock()
	dir, name := filepath.Split(realfile.Join(seen.Actor.Cwd(), seen.Target.DisplayPath))
	folder, ok := s.noteUnder(s.root, dir)
	if !ok { // the project may be known by a link
		if s.realRoot == "" {
			s.realRoot, _ = realfile.Resolve(s.root)
		}
		folder, ok = s.noteUnder(s.realRoot, dir)
	}
	if ok && slices.Contains(r.names, name) {
		s.due[folder] = true
	}
}

// afterTool has the files that the model knows looked at again if a call may have changed them.
func (r *reader) afterTool(outcome tool.Outcome) {
	a := outcome.Call.Agent
	if a == nil {
		return
	}
	s := r.lock(a)
	defer s.Unlock()
	tools, ok := tool.Service.Lookup(r.c)
	if !ok || len(s.told) == 0 {
		return
	}
	if used := tools.Get(outcome.Call.Name, a); used != nil && used.Effects != tool.NoEffects {
		for file := range s.told {
			s.due[path.Dir(file)] = true
		}
	}
}

func (r *reader) brief(_ context.Context, step agent.Proposal) []*llm.Message {
	s := r.lock(step.Agent)
	defer s.Unlock()
	log := step.Agent.Session()
	if rewrites := log.Rewrites(); step.Step.Step == 1 || s.told == nil || rewrites != s.rewrites {
		s.rewrites = rewrites
		s.recall(log)
	}
	if len(s.due) == 0 {
		return nil
	}
	baseline := len(s.told) == 0
	var changes []change
	for _, folder := range slices.SortedFunc(maps.Keys(s.due), generalFirst) {
		changes = append(changes, r.look(s, folder)...)
	}
	clear(s.due)
	budget := preset.ConfigFor(log, r.Config).MaxBytes
	if len(changes) == 0 || budget <= 0 {
		return nil
	}
	s.apply(changes)
	source := llm.Source{Kind: sourceKind, Form: "instructions"}
	return []*llm.Message{briefing.Reminder(source, details{baseline, changes}, r.render(changes, budget))}
}

func generalFirst(a, b string) int {
	depth := func(folder string) int {
		if at := slices.Index([]string{homeFolder, "."}, folder); at >= 0 {
			return at
		}
		return 2 + strings.Count(folder, "/")
	}
	return cmp.Or(depth(a)-depth(b), cmp.Compare(a, b))
}

// look compares a folder's files with what the model has been told.
func (r *reader) look(s *state, folder string) (changes []change) {
	root, dir, names, scope := s.root, filepath.Join(s.root, folder), r.names, folder
	if folder == homeFolder {
		root, dir, names, scope = "", r.home, []string{"AGENTS.md", "CLAUDE.md"}, "user-global"
	}
	seen := []string{""} // empty files and repeats say nothing
	for _, name := range names {
		file, ok := r.files.Load(filepath.Join(dir, name))
		c := change{Action: "set", Scope: scope + "\x00" + name, Path: path.Join(folder, name)}
		old, told := s.told[c.Path]
		if !ok || slices.Contains(seen, file.text) {
			if c.Action = "remove"; told {
				changes = append(changes, c)
			}
			continue
		}
		seen = append(seen, file.text)
		file = r.withImports(file, root, dir, name, names)
		if told {
			c.Action = "replace"
		}
		if c.Digest, c.text = file.digest, file.text; !told || old != file.digest {
			changes = append(changes, c)
		}
	}
	return changes
}
