// Package presets provides the agentPresets service and /preset.
//
// The profile's rows serve every agent, so the standard preset costs nothing.
// Any other is mounted in the scope of each agent that has it. An agent whose
// preset can't be mounted whole is not created.
package presets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	Default string `json:"default"`
	// Roots are further folders of presets.
	Roots           []Root `json:"roots,omitzero"`
	IncludeUserRoot bool   `json:"includeUserRoot"`
}

// Root is a folder with a folder for each preset. A relative path starts at the home.
type Root struct {
	Path  string `json:"path"`
	Trust string `json:"trust,omitzero"`
}

type choice struct {
	Default string `json:"default"`
}

// Plugin is the row agent-presets.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-agent-presets",
	Needs:    []kernel.Dep{launch.Service, launch.LoaderService},
	Defaults: Config{Default: preset.Standard, IncludeUserRoot: true},
	Setup: func(c *kernel.Context, config Config) (err error) {
		s := &service{loader: launch.LoaderService.Get(c), roots: []Root{{shippedRoot, "system"}}}
		if config.IncludeUserRoot {
			config.Roots = append(config.Roots, Root{Path: ".agent-presets"})
		}
		for _, root := range config.Roots {
			if !filepath.IsAbs(root.Path) {
				root.Path = filepath.Join(launch.Service.Get(c).Home, root.Path)
			}
			s.roots = append(s.roots, root)
		}
		if s.chosen, err = settings.Bind(c, "agent-presets", choice{config.Default}); err != nil {
			return err
		}
		agent.Preparing.On(c, s.prepare)
		human.OfferIfPossible(c, human.CommandInfo{
			Name: "preset", Description: "Show the presets, or choose one before the first message", Input: &human.CommandInput{Hint: "[id]"},
		}, s.command)
		return preset.Service.Provide(c, s)
	},
})

type service struct {
	loader launch.Loader
	roots  []Root
	chosen func() *choice
}

// worn is the preset that an agent has. It lives with the agent, and so outlasts a reload of this row.
type worn struct {
	sync.Mutex
	id       string
	fiber    *kernel.Fiber // nil for the standard preset
	prepared bool
}

var wardrobe session.Local[worn]

func (s *service) DefaultID() string { return cmp.Or(s.chosen().Default, preset.Standard) }

func isBlank(log *session.Session) bool { return log.Latest(string(session.TurnStart)) == nil }

func logged(log *session.Session) string {
	if selected, ok := preset.Selected.Latest(log); ok {
		return selected.AgentPreset
	}
	return log.Header().AgentPreset
}

func (s *service) Current(a agent.Agent) string {
	return cmp.Or(logged(a.Session()), preset.Standard)
}

func (s *service) prepare(ctx context.Context, subject agent.Subject) error {
	a := subject.Agent
	w := wardrobe.Of(a.Session())
	w.Lock()
	defer w.Unlock()
	w.prepared = true
	id := s.Current(a)
	switch parent := agent.Parent(a); {
	case parent != nil:
		id = s.Current(parent)
	case w.id != "": // its creator has chosen
		return nil
	case logged(a.Session()) == "" && isBlank(a.Session()):
		id = s.DefaultID()
	}
	return s.wear(ctx, a, w, id)
}

func (s *service) Select(ctx context.Context, a agent.Agent, id string) error {
	w := wardrobe.Of(a.Session())
	w.Lock()
	defer w.Unlock()
	change := func(ctx context.Context) error {
		if current := s.Current(a); id != current && (!isBlank(a.Session()) || agent.Parent(a) != nil) {
			return fmt.Errorf("this session has begun with the preset %s, and keeps it; start a new one for %s", current, id)
		}
		return s.wear(ctx, a, w, id)
	}
	if !w.prepared || !isBlank(a.Session()) {
		return change(ctx)
	}
	return a.RunMaintenance(ctx, change) // no turn may start in between
}

// wear exchanges an agent's preset, and logs it.
func (s *service) wear(ctx context.Context, a agent.Agent, w *worn, id string) error {
	if id == w.id {
		return nil
	}
	old := w.id
	err := s.exchange(ctx, a, w, id)
	if err == nil && id != s.Current(a) {
		_, err = preset.Selected.Append(a.Session(), preset.Selection{AgentPreset: id})
	}
	if err != nil && old != "" && old != w.id {
		err = errors.Join(err, s.exchange(context.WithoutCancel(ctx), a, w, old))
	}
	return err
}

func (s *service) exchange(ctx context.Context, a agent.Agent, w *worn, id string) (err error) {
	var f *folder
	if id != preset.Standard {
		if f, err = s.find(id); err != nil {
			return err
		}
	}
	if w.fiber != nil { // first, as the two may use the same names
		w.fiber.Dispose()
		err = w.fiber.Wait(ctx)
	}
	if w.id, w.fiber = "", nil; err == nil && f != nil {
		w.fiber, err = s.mount(ctx, a, f)
	}
	if err != nil {
		return fmt.Errorf("preset %s: %w", id, err)
	}
	w.id = id
	return nil
}

func (s *service) command(ctx context.Context, in human.Invocation) (human.CommandResult, error) {
	if id := strings.TrimSpace(in.RawInput); id != "" {
		if err := s.Select(ctx, in.Agent, id); err != nil {
			return human.CommandResult{}, err
		}
		return human.Success("The preset is now " + id + ".")
	}
	var lines []string
	for _, p := range s.all() {
		line := p.ID
		if p.ID == s.Current(in.Agent) {
			line += " (current)"
		}
		if p.Broken != "" {
			p.Description = "broken: " + p.Broken
		}
		lines = append(lines, strings.TrimSuffix("- "+line+": "+cmp.Or(p.Description, p.Name), ": "))
	}
	return human.Success(strings.Join(lines, "\n"))
}
