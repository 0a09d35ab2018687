package app

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/term"
)

// argsFromSDK recognises the Python SDK before 0.2, which starts its runtime
// with no arguments and says in variables what it wants.
func (l *launcher) argsFromSDK(args []string) []string {
	config := os.Getenv("DSH_CORDIS_CONFIG")
	switch {
	case len(args) > 0 || config+os.Getenv("DSH_CWD") == "" || term.IsTerminal(int(l.Stdin.Fd())):
		return args
	case config != "":
		return []string{"--config", config}
	}
	if root := os.Getenv("DSH_SESSION_ROOT"); root != "" {
		root, _ = filepath.Abs(root) // with no working folder, the start fails anyway
		l.patches = append(l.patches, fmt.Sprintf("- {id: session-persistence-jsonl, config: {root: %q}}\n", root))
	}
	return []string{"sdk"}
}
