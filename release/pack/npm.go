package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/dsh/dsh/internal/jsonx"
)

// nodeNames maps Go's names of systems and processors to Node's, where they differ.
var nodeNames = map[string]string{"windows": "win32", "amd64": "x64"}

// packForNpm makes one package with every binary, so that installing it runs no script and downloads nothing more.
func packForNpm(dist string) error {
	var metadata struct {
		Version string `json:"version"`
	}
	var artifacts []struct {
		Type   string `json:"type"`
		Path   string `json:"path"`
		System string `json:"goos"`
		Arch   string `json:"goarch"`
	}
	if err := errors.Join(readJSON(filepath.Join(dist, "metadata.json"), &metadata), readJSON(filepath.Join(dist, "artifacts.json"), &artifacts)); err != nil {
		return err
	}
	files := map[string]string{
		"dsh.cjs": "release/npm/dsh.cjs", "LICENSE": "LICENSE", "README.md": "README.md", "README.zh.md": "README.zh.md",
		"THIRD_PARTY_NOTICES.txt": "bin/THIRD_PARTY_NOTICES.txt",
	}
	for _, a := range artifacts {
		if a.Type == "Binary" {
			platform := cmp.Or(nodeNames[a.System], a.System) + "-" + cmp.Or(nodeNames[a.Arch], a.Arch)
			files[filepath.Join(platform, filepath.Base(a.Path))] = a.Path
		}
	}
	folder := filepath.Join(dist, "npm")
	for name, source := range files {
		target := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.Link(source, target)); err != nil {
			return err
		}
	}
	manifest := jsonx.Must(map[string]any{
		"name": "@dsh/dsh", "version": metadata.Version, "license": "MIT",
		"description": "An AI coding agent in which everything is a plugin. Independent, and compatible with DeepSeek Harness.",
		"bin":         map[string]string{"dsh": "dsh.cjs"}, "engines": map[string]string{"node": ">=20"},
	})
	if err := os.WriteFile(filepath.Join(folder, "package.json"), manifest, 0o644); err != nil {
		return err
	}
	pack := exec.Command("npm", "pack", "--silent", "--pack-destination", "..")
	pack.Dir, pack.Stderr = folder, os.Stderr
	name, err := pack.Output()
	if err != nil {
		return err
	}
	return addChecksum(dist, strings.TrimSpace(string(name)))
}

func addChecksum(dist, name string) error {
	data, err := os.ReadFile(filepath.Join(dist, name))
	if err != nil {
		return err
	}
	list, err := os.OpenFile(filepath.Join(dist, "checksums.txt"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(list, "%x  %s\n", sha256.Sum256(data), name)
	return errors.Join(err, list.Close())
}
