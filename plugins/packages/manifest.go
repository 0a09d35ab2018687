package packages

import (
	"bytes"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/compile"
	"github.com/dsh/dsh/internal/jsonfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/textfile"
)

const (
	manifestFile = "package.json"
	patchFile    = "cordis.patch.yml"
	modulesDir   = "node_modules"
	// storeDir, in the profile, has a folder for each installed package and its dependencies.
	storeDir = ".packages"
)

// manifest is what we read of a package.json, a profile's or a package's.
type manifest struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Description  string            `json:"description"`
	Type         string            `json:"type"`
	Main         string            `json:"main"`
	Exports      any               `json:"exports"`
	Scripts      map[string]string `json:"scripts"`
	Dependencies map[string]string `json:"dependencies"`
	Optional     map[string]string `json:"optionalDependencies"`
	Peers        map[string]string `json:"peerDependencies"`
	DSH          struct {
		Profile struct {
			Bundles []string `json:"bundles"`
		} `json:"profile"`
		Installed map[string]record `json:"installed"`
		Bundle    struct {
			Patch string `json:"patch"`
		} `json:"bundle"`
		compile.Halves
	} `json:"dsh"`

	text jsontext.Value
}

// record is what a profile remembers of a package.
type record struct {
	Revision string `json:"revision,omitzero"`
	// Folder differs for each install, so that a running dsh sees the manifest change.
	Folder string `json:"folder,omitzero"`
	// Position is where in the list a disabled bundle stood, counted from 1.
	Position int `json:"position,omitzero"`
}

func readText(path string) (string, error) {
	data, err := bounded.File(path, bounded.Config)
	if err != nil {
		return "", err
	}
	document, err := textfile.Decode(data)
	return document.Text, bounded.Blame(path, err)
}

func readManifest(dir string) (*manifest, error) {
	path, m := filepath.Join(dir, manifestFile), new(manifest)
	if err := jsonfile.ReadManifest(path, &m.text); err != nil {
		return nil, err
	}
	return m, jsonfile.Decode(path, m.text, m)
}

func (m *manifest) isBundle() bool {
	return m.DSH.Bundle.Patch+m.DSH.Bundled(hostHalf)+m.DSH.Bundled(clientHalf) != ""
}

// set changes the value at a path of keys, or removes it if it is nil. All else keeps its order.
func (m *manifest) set(value any, path ...string) { m.text = with(m.text, path, value) }

func (m *manifest) list(bundles []string) {
	m.DSH.Profile.Bundles = bundles
	m.set(append([]string{}, bundles...), "dsh", "profile", "bundles")
}

func (m *manifest) unlist(name string) {
	m.list(slices.DeleteFunc(m.DSH.Profile.Bundles, func(listed string) bool { return listed == name }))
}

func (m *manifest) encode() ([]byte, error) {
	text := m.text.Clone()
	err := text.Indent(jsontext.WithIndent("  "))
	return append(bytes.TrimSpace(text), '\n'), err
}

// with takes valid JSON, so decoding it can't fail.
func with(object jsontext.Value, path []string, value any) jsontext.Value {
	if len(path) == 0 {
		if value == nil {
			return nil
		}
		return jsonx.Must(value)
	}
	var members [][]byte
	add := func(key string, v jsontext.Value) {
		if v != nil {
			members = append(members, slices.Concat(jsonx.Must(key), []byte(":"), v))
		}
	}
	found := false
	if object.Kind() == '{' {
		decoder := jsontext.NewDecoder(bytes.NewReader(object), jsonx.Options)
		for _, _ = decoder.ReadToken(); decoder.PeekKind() == '"'; {
			token, _ := decoder.ReadToken()
			key := token.String()
			member, _ := decoder.ReadValue()
			if key == path[0] {
				member, found = with(member, path[1:], value), true
			}
			add(key, member)
		}
	}
	if !found && value != nil {
		add(path[0], with(nil, path[1:], value))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}
