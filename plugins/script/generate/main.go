// Generate describes core to TypeScript. From its exported services and events
// and their //dsh: directives it writes the bridge's catalog with the stubs by
// which TypeScript provides an interface, the declarations, and the reference.
//
// With -vendor it bundles Schemastery from node_modules instead.
package main

import (
	"flag"
	"log"
	"os"
	"path/filepath"
)

func main() {
	vendor := flag.Bool("vendor", false, "refresh sdk/vendor from node_modules")
	flag.Parse()
	log.SetFlags(0)
	generate := describeCore
	if *vendor {
		generate = vendorSchemastery
	}
	root, err := moduleRoot()
	if err != nil {
		log.Fatal(err)
	}
	files, err := generate(root)
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(root, name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// describeCore returns the generated files by their paths below root.
func describeCore(root string) (map[string][]byte, error) {
	core, err := loadCore(root)
	if err != nil {
		return nil, err
	}
	catalog, err := writeCatalog(core)
	script := newTypeScript(core)
	return map[string][]byte{
		"plugins/script/catalog/catalog.go": catalog,
		"sdk/api.ts":                        script.declarations(),
		"docs/reference.md":                 script.reference(),
	}, err
}
