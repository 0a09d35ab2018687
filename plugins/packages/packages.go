// Package packages provides the packages service, the command dsh plugin and
// the agent's tool for installing.
//
// A package is fetched, built and checked in a folder of its own, and then
// linked into the profile. If the profile's rows don't hold up with it, the
// links and files are put back. A package's scripts run only if the user
// consents; its plugins are started once, as a check.
package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/packages"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/packages/fetch"
	"github.com/dsh/dsh/sdk"
)

// Plugin is the row packages.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:packages",
	Needs: []kernel.Dep{launch.Service, launch.LoaderService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		run := launch.Service.Get(c)
		return packages.Service.Provide(c, &manager{c: c, run: run, dir: run.ProfileDir, loader: launch.LoaderService.Get(c)})
	},
})

type manager struct {
	c      *kernel.Context
	run    *launch.Launch
	dir    string
	loader launch.Loader
}

var errNoProfile = errors.New("packages are installed into a profile, and --config runs without one")

// profile reads the profile's manifest. One that doesn't exist yet has no packages.
func (m *manager) profile() (*manifest, error) {
	if m.dir == "" {
		return nil, errNoProfile
	}
	profile, err := readManifest(m.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return new(manifest), nil
	}
	return profile, err
}

func (m *manager) List(context.Context) ([]packages.Package, error) {
	profile, err := m.profile()
	if err != nil {
		return nil, err
	}
	list := []packages.Package{}
	for _, name := range slices.Sorted(maps.Keys(profile.Dependencies)) {
		list = append(list, m.describe(profile, name))
	}
	return list, nil
}

func (m *manager) describe(profile *manifest, name string) packages.Package {
	p := packages.Package{
		Name: name, Source: fetch.Redact(profile.Dependencies[name]), Revision: profile.DSH.Installed[name].Revision,
		Enabled: slices.Contains(profile.DSH.Profile.Bundles, name),
	}
	p.Dir, _ = filepath.EvalSymlinks(m.linkOf(name)) // reading it says what is wrong
	if own, err := readManifest(m.linkOf(name)); err != nil {
		p.Problem = err.Error()
	} else {
		p.Version, p.Description, p.Bundle = own.Version, own.Description, own.isBundle()
	}
	return p
}

func (m *manager) linkOf(name string) string { return filepath.Join(m.dir, modulesDir, name) }

func (m *manager) parse(text string, options packages.Options) (fetch.Source, error) {
	source, err := fetch.Parse(text, cmp.Or(options.Cwd, m.run.Cwd))
	source.Copy = source.Copy || options.Copy
	return source, err
}

func (m *manager) Locate(text string, options packages.Options) (packages.Source, error) {
	source, err := m.parse(text, options)
	if err != nil {
		return packages.Source{}, err
	}
	address := source.String()
	if source.Kind == fetch.Registry {
		address += " at " + fetch.ReadNPMConfig(m.dir).Registry(source.Location)
	}
	return packages.Source{Kind: string(source.Kind), Address: fetch.Redact(address)}, nil
}

func (m *manager) Add(ctx context.Context, sources []string, options packages.Options) ([]packages.Package, error) {
	var wanted []*install
	for _, text := range sources {
		source, err := m.parse(text, options)
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, &install{source: source})
	}
	return m.install(ctx, wanted, options)
}

func (m *manager) Update(ctx context.Context, names []string, options packages.Options) ([]packages.Package, error) {
	profile, err := m.profile()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(profile.Dependencies))
	}
	var wanted []*install
	for _, name := range names {
		if name, err = m.installedName(profile, name); err != nil {
			return nil, err
		}
		source, err := fetch.ParseSaved(name, profile.Dependencies[name], m.dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		wanted = append(wanted, &install{source: source, name: name, updating: true})
	}
	return m.install(ctx, wanted, options)
}

func (m *manager) installedName(profile *manifest, typed string) (string, error) {
	name := fetch.Retype(typed)
	if _, ok := profile.Dependencies[name]; ok && fetch.ValidName(name) {
		return name, nil
	}
	return "", fmt.Errorf("profile %s has no package %q%s", m.run.Profile, name, suggest.Hint(name, slices.Sorted(maps.Keys(profile.Dependencies))))
}

func (m *manager) install(ctx context.Context, wanted []*install, options packages.Options) (done []packages.Package, err error) {
	if _, err := m.profile(); err != nil || len(wanted) == 0 {
		return nil, err
	}
	fetcher := &fetch.Fetcher{Run: m.execute, NPM: fetch.ReadNPMConfig(m.dir)}
	defer func() {
		for _, in := range wanted {
			if err != nil && in.folder != "" {
				m.discard(in.folder)
			}
		}
	}()
	for _, in := range wanted {
		in.manager, in.fetcher, in.options = m, fetcher, options
		if err := in.prepare(ctx); err != nil {
			return nil, errors.New(fetch.Redact(fmt.Sprintf("%s: %v", in.source, err)))
		}
	}
	err = m.change(ctx, func(t *transaction) error {
		for _, in := range wanted {
			if err := in.enter(ctx, t); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	installed, _ := m.List(ctx) // the manifest has just been written
	for _, in := range wanted {
		if i := slices.IndexFunc(installed, func(p packages.Package) bool { return p.Name == in.name }); i >= 0 {
			installed[i].Notes = in.notes
			done = append(done, installed[i])
		}
	}
	return done, nil
}

func (m *manager) Remove(ctx context.Context, names []string) error {
	return m.change(ctx, func(t *transaction) (err error) {
		for _, name := range names {
			// A bundle that is listed and no dependency breaks the profile, so it can be removed too.
			if !slices.Contains(t.profile.DSH.Profile.Bundles, name) || !fetch.ValidName(name) || sdk.Reserved(name) {
				if name, err = m.installedName(t.profile, name); err != nil {
					return err
				}
			}
			if err := t.withdraw(name); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *manager) SetEnabled(ctx context.Context, name string, enabled bool) error {
	return m.change(ctx, func(t *transaction) error {
		name = fetch.Retype(name)
		if _, ok := t.profile.Dependencies[name]; ok && (!enabled || m.describe(t.profile, name).Bundle) {
			t.switchBundle(name, enabled)
			return nil
		}
		return t.switchRow(name, enabled)
	})
}

func (m *manager) SetRowEnabled(ctx context.Context, id string, enabled bool) error {
	return m.change(ctx, func(t *transaction) error { return t.switchRow(id, enabled) })
}

// execute runs git or npm.
func (m *manager) execute(ctx context.Context, dir string, env map[string]string, argv ...string) (string, error) {
	processes, ok := machine.Subprocess.Lookup(m.c)
	if !ok {
		return "", fmt.Errorf("this needs %s, and the row subprocess is not running", argv[0])
	}
	if _, err := processes.ResolveExecutable(ctx, argv[0], nil); err != nil {
		return "", fmt.Errorf("this needs %s, which is not on PATH", argv[0])
	}
	output := machine.Stream{MaxBytes: 4 << 10}
	process, err := processes.Spawn(m.c, machine.SpawnSpec{Argv: argv, Cwd: dir, Env: env, Stdio: machine.Stdio{Stdout: output, Stderr: output}})
	if err != nil {
		return "", err
	}
	exit, err := process.Done(ctx)
	if err != nil {
		process.Terminate()
		<-process.Ended() // its folder is about to be removed
		return "", err
	}
	if exit.ExitCode == nil || *exit.ExitCode != 0 {
		return "", fmt.Errorf("%s failed:\n%s", argv[0], strings.TrimSpace(process.Collected().Stderr.ReadFrom(0).Text))
	}
	return process.Collected().Stdout.ReadFrom(0).Text, nil
}

// discard removes a folder of the store, and those above it that it leaves empty.
func (m *manager) discard(folder string) {
	if err := os.RemoveAll(folder); err != nil {
		m.c.Log().Warn(err.Error())
	}
	m.prune(filepath.Dir(folder))
}

func (m *manager) prune(dir string) {
	for dir != m.run.Home && isEmptyFolder(dir) && os.Remove(dir) == nil {
		dir = filepath.Dir(dir)
	}
}

func isEmptyFolder(path string) bool {
	info, err := os.Lstat(path)
	entries, _ := os.ReadDir(path)
	return err == nil && info.IsDir() && len(entries) == 0
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
