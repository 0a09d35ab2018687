package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsPointOneWay(t *testing.T) {
	t.Parallel()
	const module = "github.com/dsh/dsh/"
	mayImport := map[string][]string{
		"kernel":  {"internal"},
		"core":    {"core", "kernel", "internal"},
		"loader":  {"loader", "core", "kernel", "internal"},
		"plugins": {"core", "kernel", "internal", "sdk", "web"},
		"app":     {"plugins", "loader", "core", "kernel", "internal"},
		"cmd":     {"app"},
		"dshtest": {},
		// Plumbing may use the shared vocabulary, but no behaviour.
		"internal": {"internal", "core", "kernel", "sdk"},
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		from := strings.Split(strings.TrimPrefix(packages[0], module), "/")
		allowed, ruled := mayImport[from[0]]
		for _, imported := range packages[1:] {
			path, ours := strings.CutPrefix(imported, module)
			if !ours || !ruled {
				continue
			}
			checked++
			to := strings.Split(path, "/")
			samePlugin := from[0] == "plugins" && to[0] == "plugins" && from[1] == to[1]
			if !samePlugin && !slices.Contains(allowed, to[0]) {
				t.Errorf("%s imports %s", strings.Join(from, "/"), path)
			}
		}
	}
	if checked == 0 {
		t.Fatal("no imports were found")
	}
}
