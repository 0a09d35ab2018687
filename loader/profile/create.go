package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

const (
	newPatch = `# Patches for this profile. "dsh --profile NAME --dump-config" lists the rows to address.
# To begin, replace the empty list below.
[]
`
	newWorkspace = "packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n"
	newManifest  = `{"name":%s,"private":true,"dependencies":{},"dsh":{"profile":{"bundles":%s}}}`
)

// Create writes the files of a new profile with these bundles. It does nothing
// if the profile exists, and may be called many times at once.
func (p *Profile) Create(bundles []string) error {
	if _, err := os.Lstat(filepath.Join(p.Dir, manifestFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	manifest, err := jsonx.Indented(jsontext.Value(fmt.Sprintf(newManifest, jsonx.Must("dsh-profile-"+p.Name), jsonx.Must(bundles))))
	if err := errors.Join(err, os.MkdirAll(p.Dir, 0o700)); err != nil {
		return err
	}
	// The manifest comes last, as it marks the profile complete.
	for _, file := range [][2]string{
		{patchFile, newPatch}, {"pnpm-workspace.yaml", newWorkspace}, {manifestFile, string(manifest)},
	} {
		if err := writeNew(filepath.Join(p.Dir, file[0]), file[1]); err != nil {
			return err
		}
	}
	return nil
}

// writeNew makes a file appear whole, unless one is there.
func writeNew(path, content string) error {
	draft := fmt.Sprintf("%s.%d.tmp", path, rand.Uint64())
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(content), 0o644); err != nil {
		return err
	}
	err := os.Link(draft, path)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(draft, path) // the file system has no hard links
}
