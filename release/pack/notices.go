package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/jsonx"
)

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-._].*)?$`)

func writeNotices(path string) error {
	folders := map[string]string{} // by the component's name and version
	if err := addGoModules(folders); err != nil {
		return err
	}
	if err := addNpmPackages(folders); err != nil {
		return err
	}
	text := bytes.NewBufferString("dsh contains the following third-party software.\n")
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		licences, err := licencesIn(folders[name])
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintf(text, "\n%s\n%s\n\n%s", name, strings.Repeat("=", len(name)), licences)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

func addGoModules(folders map[string]string) error {
	const format = `{{if .Standard}}Go standard library	{{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}	{{.Module.Dir}}{{end}}`
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-deps", "-f", format, "./cmd/dsh")
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
		listing, err := list.Output()
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(listing)) {
			if name, folder, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
				folders[name] = folder
			}
		}
	}
	return nil
}

// addNpmPackages adds what is bundled into the page and into the plugin host.
func addNpmPackages(folders map[string]string) error {
	for dir, bundled := range map[string]func(path string, dev bool) bool{
		"web": func(path string, dev bool) bool { return path != "" && !dev },
		".": func(path string, _ bool) bool {
			return path == "node_modules/schemastery" || path == "node_modules/cosmokit"
		},
	} {
		var lock struct {
			Packages map[string]struct {
				Version string `json:"version"`
				Dev     bool   `json:"dev"`
			} `json:"packages"`
		}
		if err := readJSON(filepath.Join(dir, "package-lock.json"), &lock); err != nil {
			return err
		}
		for path, p := range lock.Packages {
			if bundled(path, p.Dev) {
				folders[strings.TrimPrefix(path, "node_modules/")+" "+p.Version] = filepath.Join(dir, path)
			}
		}
	}
	return nil
}

func licencesIn(folder string) (text []byte, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && licenceFile.MatchString(entry.Name()) && filepath.Ext(entry.Name()) != ".go" {
			licence, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = append(append(text, bytes.TrimSpace(licence)...), "\n\n"...)
		}
	}
	if text != nil {
		return text, nil
	}
	// Some npm packages state their licence only in their manifest.
	var manifest struct {
		License string `json:"license"`
		Author  any    `json:"author"`
	}
	if err := readJSON(filepath.Join(folder, "package.json"), &manifest); err != nil || manifest.License == "" {
		return nil, fmt.Errorf("no licence was found in %s", folder)
	}
	return fmt.Appendf(nil, "Licence: %s\nAuthor: %v\n", manifest.License, manifest.Author), nil
}

func readJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return jsonx.Unmarshal(data, v)
}
