package mcp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/mcp"
	"github.com/dsh/dsh/internal/project"
)

var (
	// runners take code, or settings that name code, from their working folder.
	runners = []string{
		"npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "deno", "tsx", "ts-node", "uv", "poetry", "pipenv", "pdm", "hatch",
		"go", "cargo", "dotnet", "bundle", "composer", "mvn", "gradle", "mix", "swift", "make", "just", "mise",
	}
	// interpreters do so too, unless they are given a script and nothing before it.
	interpreters = []string{"node", "python", "py", "ruby", "php", "perl", "java"}
	scripts      = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".php", ".pl", ".jar", ".sh"}
)

// confinement is the sandbox of a server that starts in a project, unless the agent has
// none. Trust covers .mcp.json, and any program may load more from its working folder.
func (s *service) confinement(a agent.Agent, root string) *machine.Policy {
	if sandbox, ok := machine.Sandbox.Lookup(s.c); !ok || sandbox.Standing(a).Mode == machine.FullAccess {
		return nil
	}
	return &machine.Policy{Mode: machine.WorkspaceWrite, WorkspaceRoot: root, Apart: true}
}

// place keeps a user's server that names no folder from running a workspace's code
// unconfined. One that refers to the workspace is confined there, and any other that
// would look for code in it starts in an empty folder.
func (s *service) place(config *mcp.ServerConfig) (*machine.Policy, error) {
	run, ok := launch.Service.Lookup(s.c)
	if !ok || config.Transport != mcp.Stdio || config.Cwd != "" {
		return nil, nil
	}
	// An argument may be a shell's command line, or an option with its value.
	words := strings.FieldsFunc(config.Command+" "+strings.Join(config.Args, " "), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`;&|()'"=`, r)
	})
	searches := searchesForCode(words)
	switch {
	case runsRelativeFile(config), searches && slices.ContainsFunc(words, isRelative):
		return s.confinement(nil, project.Root(run.Cwd)), nil
	case searches:
		config.Cwd = filepath.Join(run.Home, "mcp", config.ServerName)
		return nil, os.MkdirAll(config.Cwd, 0o700)
	}
	return nil, nil
}

func isScript(word string) bool { return slices.Contains(scripts, filepath.Ext(word)) }

// isRelative goes by a word's form alone, as the agent decides which files exist.
func isRelative(word string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(word), "/")
	return first == "." || first == ".." || isScript(word) && !filepath.IsAbs(word)
}

func runsRelativeFile(config *mcp.ServerConfig) bool {
	return !filepath.IsAbs(config.Command) && filepath.Base(config.Command) != config.Command ||
		slices.ContainsFunc(config.Args, func(arg string) bool { return isScript(arg) && !filepath.IsAbs(arg) })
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
