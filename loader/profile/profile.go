// Package profile finds the layers that make up a profile in a home folder.
//
// The folder may be shared with DeepSeek Harness. This package creates a
// profile's files in the form that it expects, and never changes a file that exists.
package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/loader/rowset"
)

const (
	manifestFile = "package.json"
	patchFile    = "cordis.patch.yml"
)

// Shipped is what the binary carries.
type Shipped struct {
	// Profiles gives the bundles of each profile that exists without any file.
	Profiles map[string][]string
	// Bundle returns a bundle's layers, or none if it isn't shipped.
	Bundle func(name string) ([]*rowset.Layer, error)
}

// Profile is a named list of bundles with a patch file and a folder for packages.
type Profile struct {
	Name string
	Dir  string

	home    string
	shipped Shipped
}

// Open checks the name and touches no file.
func Open(home, name string, shipped Shipped) (*Profile, error) {
	if slices.Contains([]string{"", ".", "..", "node_modules"}, name) || strings.ContainsAny(name, `/\`) {
		return nil, fmt.Errorf("%q can't be the name of a profile", name)
	}
	return &Profile{Name: name, Dir: filepath.Join(home, "profiles", name), home: home, shipped: shipped}, nil
}

// BundleLayers returns the layers of the profile's bundles, in order. It calls
// watch with each file before it reads it.
func (p *Profile) BundleLayers(watch func(path string)) ([]*rowset.Layer, error) {
	watch(filepath.Join(p.Dir, manifestFile))
	names, err := p.bundles()
	if err != nil {
		return nil, err
	}
	var layers []*rowset.Layer
	for _, name := range names {
		found, err := p.shipped.Bundle(name)
		if err == nil && found == nil {
			found, err = p.installed(name, watch)
		}
		if err != nil {
			return nil, err
		}
		layers = append(layers, found...)
	}
	return layers, nil
}

// UserLayers returns the profile's patch file and then the home's, if they exist.
func (p *Profile) UserLayers(watch func(path string)) ([]*rowset.Layer, error) {
	var layers []*rowset.Layer
	for _, dir := range []string{p.Dir, p.home} {
		path := filepath.Join(dir, patchFile)
		watch(path)
		switch layer, err := rowset.ReadLayer(path); {
		case err == nil:
			layers = append(layers, layer)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return layers, nil
}

func (p *Profile) bundles() ([]string, error) {
	path := filepath.Join(p.Dir, manifestFile)
	m, err := readManifest(path)
	template, isShipped := p.shipped.Profiles[p.Name]
	switch listed := m.DSH.Profile.Bundles; {
	case errors.Is(err, fs.ErrNotExist) && isShipped:
		return template, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, p.unknown()
	case err != nil:
		return nil, err
	case listed == nil:
		return nil, fmt.Errorf("%s: the list dsh.profile.bundles is missing", path)
	case p.Name == "headless" && slices.Equal(listed, oldHeadless):
		return template, nil
	default:
		return listed, nil
	}
}

// oldHeadless is what early releases of DeepSeek Harness wrote for the headless profile.
var oldHeadless = []string{"@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", "@deepseek-ai/dsh-headless"}

func (p *Profile) unknown() error {
	names := slices.Collect(maps.Keys(p.shipped.Profiles))
	entries, _ := os.ReadDir(filepath.Dir(p.Dir)) // a home without profiles has the shipped ones only
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(filepath.Dir(p.Dir), entry.Name(), manifestFile)); err == nil {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return fmt.Errorf("there is no profile %q (only %s)%s", p.Name, strings.Join(names, ", "), suggest.Hint(p.Name, names))
}
