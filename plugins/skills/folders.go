package skills

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/skill"
	"github.com/dsh/dsh/internal/briefing"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/internal/promptfile"
	"github.com/dsh/dsh/kernel"
)

// FoldersConfig is the config of the row skill-filesystem.
type FoldersConfig = skill.Folders

// Folders is the row skill-filesystem.
var Folders = kernel.Define(kernel.Spec[FoldersConfig]{
	Name:     "@deepseek-ai/dsh-skill-filesystem",
	Needs:    []kernel.Dep{skill.Service, launch.Service},
	Defaults: FoldersConfig{ProviderName: "filesystem", IncludeDefaultRoots: true},
	Setup: func(c *kernel.Context, config FoldersConfig) error {
		_, err := skill.Service.Get(c).RegisterProvider(c, func(control skill.Control) skill.Provider { return newFolders(c, control, config) })
		return err
	},
})

func (*registry) FolderProvider(c *kernel.Context, control skill.Control, config skill.Folders) skill.Provider {
	return newFolders(c, control, config)
}

func newFolders(c *kernel.Context, control skill.Control, config FoldersConfig) *folders {
	machine.Observed.On(c, func(seen machine.Sighting) {
		if seen.Actor != nil && seen.Actor.Name != "read" && strings.Contains(filepath.ToSlash(seen.Target.DisplayPath), "skills/") {
			control.Invalidate()
		}
	})
	run, _ := launch.Service.Lookup(c)
	return &folders{config, run, briefing.Files(c, promptfile.MaxBytes, parse)}
}

const skillFile = "SKILL.md"

type folders struct {
	config FoldersConfig
	run    *launch.Launch
	files  *promptfile.Cache[skill.Definition]
}

type root struct {
	dir, source string
	rank        float64
}

func (f *folders) Name() string { return f.config.ProviderName }

func (f *folders) roots(cwd string) (roots []root) {
	add := func(rank float64, source, base string, below ...string) {
		if base != "" {
			roots = append(roots, root{filepath.Join(paths.Absolute(base, f.run.Cwd), filepath.Join(below...)), source, rank})
		}
	}
	bundled := f.config.BundledSkillDir
	if f.config.IncludeDefaultRoots {
		if cwd != "" {
			top := project.Root(cwd)
			add(100, "project-dsh", top, ".dsh", "skills")
			add(200, "project-agents", top, ".agents", "skills")
			add(210, "project-claude", top, ".claude", "skills")
		}
		add(400, "user-dsh", cmp.Or(f.config.DSHHome, f.run.Home), "skills")
		add(500, "user-agents", cmp.Or(f.config.AgentsHome, os.Getenv("DSH_AGENTS_HOME"), "~/.agents"), "skills")
		add(510, "user-claude", "~/.claude", "skills")
		bundled = cmp.Or(bundled, os.Getenv("DSH_BUNDLED_SKILL_DIR"))
	}
	for _, dir := range f.config.CustomSkillDirs {
		add(300, "custom", dir)
	}
	add(600, "bundled", bundled)
	return roots
}

func (f *folders) List(_ context.Context, options skill.Lookup) (skill.Listing, error) {
	listing := skill.Listing{Complete: true}
	for _, r := range f.roots(options.Cwd) {
		entries, _ := os.ReadDir(r.dir) // most roots don't exist
		for _, entry := range entries {
			name := entry.Name()
			if name[0] == '.' || strings.EqualFold(name, "README.md") {
				continue
			}
			file := filepath.Join(r.dir, name)
			if entry.IsDir() || filepath.Ext(name) != ".md" {
				file = filepath.Join(file, skillFile)
			}
			if found, ok := f.files.Load(file); ok {
				found.Source = r.source
				listing.Candidates = append(listing.Candidates, skill.Candidate{Summary: found.Summary, Rank: r.rank, Path: file, Metadata: found.Metadata})
			}
		}
	}
	return listing, nil
}

func (f *folders) Get(_ context.Context, candidate skill.Candidate, _ skill.Lookup) (*skill.Definition, error) {
	found, ok := f.files.Load(candidate.Path)
	if !ok {
		return nil, nil
	}
	found.Source = candidate.Source
	return &found, nil
}

func parse(file, text string) (skill.Definition, error) {
	document, err := promptfile.Split(file, text)
	if err != nil {
		return skill.Definition{}, err
	}
	dir, name := filepath.Dir(file), filepath.Base(file)
	if name == skillFile {
		name = filepath.Base(dir)
	}
	hidden, badModel := document.Flag("disable-model-invocation", false)
	typed, badUser := document.Flag("user-invocable", true)
	summary := skill.Summary{
		Name:        promptfile.Name(cmp.Or(document.Text("name"), strings.TrimSuffix(name, ".md"))),
		Description: document.Description(), WhenToUse: document.Text("when-to-use"),
		Invocation:   &skill.Invocation{Model: !hidden, User: typed},
		ResourceBase: &skill.ResourceBase{Kind: "directory", Path: dir},
	}
	definition := skill.Definition{Summary: summary, Content: document.Body, Path: file, Metadata: document.JSON("metadata")}
	return definition, cmp.Or(badModel, badUser, check(summary))
}
