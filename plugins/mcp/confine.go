package mcp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/mcp"
	"github.com/dsh/dsh/internal/realfile"
)

var (
	// runners take code, or settings that name code, from their working folder.
	runners = []string{
		"npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "deno", "tsx", "ts-node", "uv", "poetry", "pipenv", "pdm", "hatch",
		"go", "cargo", "dotnet", "bundle", "composer", "mvn", "gradle", "mix", "swift", "make", "just", "mise",
	}
	// interpreters do so too, unless they are given a script and nothing before it.
	interpreters = []string{"node", "python", "py", "ruby", "php", "perl", "java"}
)

// confinement puts a server in the sandbox if it may run code that a confined
// agent can write: trust covers .mcp.json, not the files that it leads to.
func (p *projects) confinement(a agent.Agent, config *mcp.ServerConfig) *machine.Policy {
	sandbox, ok := machine.Sandbox.Lookup(p.c)
	if !ok || sandbox.Standing(a).Mode == machine.FullAccess {
		return nil
	}
	policy := machine.Policy{Mode: machine.WorkspaceWrite, WorkspaceRoot: p.rootOf(a)}
	given := append([]string{config.Command}, config.Args...)
	// An argument may be a shell's command line, or an option with its value.
	words := strings.FieldsFunc(strings.Join(given, " "), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|()'"=`, r) })
	if searchesForCode(words) {
		return &policy
	}
	for _, word := range append(given, words...) {
		path, err := realfile.Resolve(realfile.Join(config.Cwd, word))
		if info, missing := os.Stat(path); err == nil && missing == nil && !info.IsDir() && sandbox.CheckWrite(policy, path) == nil {
			return &policy
		}
	}
	return nil
}

func searchesForCode(words []string) bool {
	for i, word := range words {
		program := strings.TrimRight(strings.TrimSuffix(filepath.Base(word), ".exe"), "0123456789.")
		if slices.Contains(runners, program) {
			return true
		}
		if slices.Contains(interpreters, program) && (i+1 == len(words) || !filepath.IsAbs(words[i+1]) || filepath.Ext(words[i+1]) == "") {
			return true
		}
	}
	return false
}
