package halves

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/compile"
	"github.com/dsh/dsh/internal/jsonfile"
	"github.com/dsh/dsh/sdk"
)

// manifest is what a package.json says of a browser half.
type manifest struct {
	Name    string         `json:"name"`
	Exports any            `json:"exports"`
	DSH     compile.Halves `json:"dsh"`

	dir string
}

func readManifest(dir string) (*manifest, error) {
	file, m := filepath.Join(dir, "package.json"), &manifest{dir: dir}
	if err := jsonfile.ReadManifest(file, m); err != nil {
		return nil, err
	}
	m.Name = cmp.Or(m.Name, filepath.Base(dir))
	return m, nil
}

// packageOf finds the package that a row's plugin belongs to, if that has a browser half.
func packageOf(row launch.Row, profileDir string) *manifest {
	if sdk.Reserved(row.Name) {
		return nil
	}
	name, place := row.Name, filepath.Dir(row.Place)
	var m *manifest
	switch {
	case name == launch.BrowserOnlyName:
		m = nearest(place, "")
	case strings.HasPrefix(name, "."):
		m = nearest(filepath.Join(place, name), "")
	case filepath.IsAbs(name):
		m = nearest(name, "")
	case strings.HasPrefix(name, "file:"):
		main, _ := compile.Find(name) // the row itself reports a missing file
		m = nearest(main, "")
	default:
		name, _ = compile.SplitSpecifier(name)
		m = cmp.Or(nearest(profileDir, "node_modules/"+name), nearest(place, "node_modules/"+name))
	}
	if m == nil || !m.DSH.InBrowser() {
		return nil
	}
	return m
}

// nearest reads the manifest in the folder below, at or above dir.
func nearest(dir, below string) *manifest {
	for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if m, err := readManifest(filepath.Join(dir, below)); err == nil {
			return m
		}
	}
	return nil
}
