package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestTheCommittedPageMatchesItsSource(t *testing.T) {
	if _, err := os.Stat("../node_modules"); err != nil {
		dshtest.Skip(t, "the page's packages are missing: run npm ci in web")
	}
	files, err := build("..")
	if err != nil {
		t.Fatal(err)
	}
	committed, _ := filepath.Glob("../dist/*")
	for _, path := range committed {
		if got, _ := os.ReadFile(path); !bytes.Equal(got, files[filepath.Base(path)]) {
			t.Fatalf("%s is out of date: run make web", path)
		}
	}
	if len(committed) != len(files) {
		t.Fatalf("dist has %d files of %d: run make web", len(committed), len(files))
	}
}
