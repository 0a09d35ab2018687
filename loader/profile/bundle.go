package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/jsonfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/loader/rowset"
)

// manifest is what we read of a package.json.
type manifest struct {
	DSH struct {
		Profile struct {
			Bundles []string `json:"bundles"`
		} `json:"profile"`
		Bundle struct {
			Patch string `json:"patch"`
		} `json:"bundle"`
		// Bundles is read only if there is no patch, as packages use the key in other ways too.
		Bundles jsontext.Value `json:"bundles"`
	} `json:"dsh"`
}

func readManifest(path string) (m manifest, err error) {
	err = jsonfile.ReadManifest(path, &m)
	return m, err
}

// installed looks for a package where Node would, starting at the profile.
func (p *Profile) installed(name string, watch func(string)) ([]*rowset.Layer, error) {
	for dir, previous := p.Dir, ""; dir != previous; dir, previous = filepath.Dir(dir), dir {
		path := filepath.Join(dir, "node_modules", name, manifestFile)
		watch(path)
		if m, err := readManifest(path); err == nil {
			return m.layers(name, path, watch)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%s: the bundle %s is not installed; install it or take it out of dsh.profile.bundles",
		filepath.Join(p.Dir, manifestFile), name)
}

func (m manifest) layers(name, path string, watch func(string)) ([]*rowset.Layer, error) {
	// Each installed version has a folder of its own, so that an update makes new modules.
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	if patch := m.DSH.Bundle.Patch; patch != "" {
		watch(filepath.Join(dir, patch))
		layer, err := rowset.ReadLayer(filepath.Join(dir, patch))
		if err != nil {
			return nil, fmt.Errorf("bundle %s: %w", name, err)
		}
		layer.Label = name
		return []*rowset.Layer{layer}, nil
	}
	var halves struct {
		Host   string `json:"host"`
		Client string `json:"client"`
	}
	switch err := jsonx.Unmarshal(m.DSH.Bundles, &halves); {
	case err != nil || halves.Host+halves.Client == "":
		return nil, fmt.Errorf("%s: %s is not a bundle, as it has neither dsh.bundle.patch nor dsh.bundles.host", path, name)
	case halves.Host == "":
		return []*rowset.Layer{rowset.OneRow(name, path, name, launch.BrowserOnlyName)}, nil
	}
	return []*rowset.Layer{rowset.OneRow(name, path, name, filepath.Join(dir, halves.Host))}, nil
}
