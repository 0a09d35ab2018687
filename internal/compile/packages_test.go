package compile

import "testing"

func TestOnlyAFolderNamedNodeModulesHoldsInstalledFiles(t *testing.T) {
	for file, want := range map[string]bool{"/a/node_modules/b/c.js": true, "/a/node_modules-cleaner/c.js": false, "/a/clean_node_modules.ts": false} {
		if Installed(file) != want {
			t.Errorf("Installed(%q) = %t", file, !want)
		}
	}
}
