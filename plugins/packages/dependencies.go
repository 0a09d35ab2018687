package packages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/packages"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/sdk"
)

// noGit stands for git in npm's settings, as npm builds a dependency from git whatever it is told about scripts.
const noGit = "git-needs-consent"

// unresolved picks the dependencies that neither dsh supplies nor the package has with it.
func (in *install) unresolved(wanted map[string]string) map[string]string {
	missing := map[string]string{}
	maps.Copy(missing, wanted)
	maps.DeleteFunc(missing, func(name, _ string) bool {
		if in.folder == "" {
			return sdk.Reserved(name) || findPackage(in.path, name)
		}
		return sdk.Reserved(name) || exists(filepath.Join(in.path, modulesDir, name))
	})
	return missing
}

// installDependencies has npm fill the package's folder in the store. Of peers, it gets only those that are [install.borrowed].
func (in *install) installDependencies(ctx context.Context) error {
	needed, optional := in.unresolved(in.own.Dependencies), in.unresolved(in.own.Optional)
	peers := in.borrowed()
	for {
		maps.Copy(optional, peers) // a peer may be a plugin that no registry has
		if err := in.fill(ctx, needed, optional); err != nil {
			return err
		}
		if peers = in.peersOfPeers(peers, optional); len(peers) == 0 {
			return nil
		}
	}
}

func (in *install) fill(ctx context.Context, needed, optional map[string]string) error {
	for _, wanted := range []map[string]string{needed, optional} {
		for name, spec := range wanted {
			if protocol, _, _ := strings.Cut(spec, ":"); slices.Contains([]string{"file", "link", "workspace", "catalog"}, protocol) || strings.HasPrefix(spec, ".") || filepath.IsAbs(spec) {
				return fmt.Errorf("its dependency %s is %q, which exists only in its author's folders; install there and add that folder", name, spec)
			}
		}
	}
	// This manifest also keeps npm, and Node, from taking the profile for the project.
	project := jsonx.Must(map[string]any{"private": true, "dependencies": needed, "optionalDependencies": optional})
	if err := os.WriteFile(filepath.Join(in.folder, manifestFile), project, 0o644); err != nil || len(needed)+len(optional) == 0 {
		return err
	}
	if settings := filepath.Join(in.dir, ".npmrc"); exists(settings) {
		if err := os.Symlink(filepath.Join("..", "..", ".npmrc"), filepath.Join(in.folder, ".npmrc")); err != nil {
			return err
		}
	}
	args := []string{"install", "--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", "--no-package-lock"}
	if !in.options.AllowScripts {
		args = append(args, "--git="+noGit)
	}
	err := in.npm(ctx, in.fetcher.NPM.Env, args...)
	if err != nil && strings.Contains(err.Error(), noGit) {
		return errors.New("one of its dependencies comes from git, and npm would run that one's build; pass --allow-scripts to consent")
	}
	return err
}

func (in *install) npm(ctx context.Context, env map[string]string, args ...string) error {
	_, err := in.execute(ctx, in.folder, env, slices.Concat([]string{"npm"}, args, []string{"--prefix=.", "--loglevel=error", "--no-update-notifier"})...)
	return err
}

// runScripts runs the install scripts of the package and its dependencies, given consent.
func (in *install) runScripts(ctx context.Context) (err error) {
	scripts := scriptsIn(filepath.Join(in.folder, modulesDir))
	if len(scripts) == 0 {
		return nil
	}
	allowed := in.options.AllowScripts
	if !allowed && in.options.Consent != nil {
		if allowed, err = in.options.Consent(ctx, scripts); err != nil {
			return err
		}
	}
	if allowed {
		return in.npm(ctx, nil, "rebuild", "--ignore-scripts=false")
	}
	var names []string
	for _, script := range scripts {
		names = append(names, script.Package)
	}
	in.notef("the install scripts of %s were not run; if it needs them: dsh plugin --profile %s update --allow-scripts %s",
		strings.Join(slices.Compact(names), ", "), in.run.Profile, in.name)
	return nil
}

// scriptsIn lists what npm would run for the packages in a node_modules folder, at any depth.
func scriptsIn(modules string) (scripts []packages.Script) {
	plain, _ := fs.Glob(os.DirFS(modules), "[^@]*/"+manifestFile) // the patterns are valid
	scoped, _ := fs.Glob(os.DirFS(modules), "@*/*/"+manifestFile)
	for _, file := range append(plain, scoped...) {
		name := strings.TrimSuffix(file, "/"+manifestFile)
		dir := filepath.Join(modules, name)
		var own struct {
			Scripts map[string]any `json:"scripts"`
		}
		text, _ := readText(filepath.Join(dir, manifestFile))
		_ = jsonx.Unmarshal([]byte(text), &own) // npm runs nothing for a manifest that it can't read
		for _, event := range []string{"preinstall", "install", "postinstall"} {
			command, _ := own.Scripts[event].(string)
			if command == "" && event == "install" && exists(filepath.Join(dir, "binding.gyp")) {
				command = "node-gyp rebuild"
			}
			if command != "" {
				scripts = append(scripts, packages.Script{Package: name, Event: event, Command: command})
			}
		}
		scripts = append(scripts, scriptsIn(filepath.Join(dir, modulesDir))...)
	}
	return scripts
}
