package lsp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/lsp"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/kernel"
)

//go:embed tool.md
var description string

// ToolConfig is the config of the lsp tool.
type ToolConfig struct {
	MaxLocations   int     `json:"maxLocations"`
	MaxResultChars int     `json:"maxResultChars"`
	TimeoutMs      float64 `json:"timeoutMs"`
	// Diagnostics adds a change's new errors and warnings to its result.
	Diagnostics bool `json:"diagnostics"`
}

// Validate refuses limits that are not positive.
func (c ToolConfig) Validate() error {
	if c.MaxLocations <= 0 || c.MaxResultChars <= 0 || c.TimeoutMs <= 0 {
		return errors.New("maxLocations, maxResultChars and timeoutMs must be positive")
	}
	return nil
}

type arguments struct {
	Operation string `json:"operation" enum:"goToDefinition,findReferences,goToImplementation,hover"`
	FilePath  string `json:"file_path"`
	Line      int    `json:"line" jsonschema:"From 1."`
	Character int    `json:"character" jsonschema:"Column within the symbol, from 1, in UTF-16 units."`
}

// Tool gives the model the lsp tool, and diagnostics after its changes.
var Tool = kernel.Define(kernel.Spec[ToolConfig]{
	Name:     "@deepseek-ai/dsh-tool-lsp",
	Needs:    []kernel.Dep{lsp.Service, tool.Service},
	Defaults: ToolConfig{MaxLocations: 100, MaxResultChars: 16_000, TimeoutMs: 60_000, Diagnostics: true},
	Setup: func(c *kernel.Context, config ToolConfig) error {
		servers := lsp.Service.Get(c)
		if config.Diagnostics {
			reportDiagnostics(c, servers)
		}
		_, err := tool.Service.Get(c).Register(c, tool.Define(tool.Spec[arguments, lsp.Answer]{
			Name: "lsp", Description: description, Effects: tool.SandboxedEffects, FilesOnly: true, Parallel: true, TimeoutMs: config.TimeoutMs,
			Run: func(ctx context.Context, call *tool.Call, args arguments) (lsp.Answer, error) {
				if args.Line < 1 || args.Character < 1 {
					return lsp.Answer{}, tool.InvalidArgs("line and character count from 1")
				}
				return servers.Query(machine.WithActor(ctx, machine.Actor{Call: call}), lsp.Query{
					Document:  lsp.Document{FilePath: args.FilePath, WorkspaceRoot: call.Cwd()},
					Operation: args.Operation, Position: lsp.Position{Line: args.Line - 1, Character: args.Character - 1},
				})
			},
			Text: func(_ arguments, answer lsp.Answer) string {
				text, clipped := textfile.Clip(render(answer, config.MaxLocations), config.MaxResultChars)
				if clipped {
					text += "\n[truncated]"
				}
				return text
			},
			CallCard: func(args arguments) *tool.Card {
				return &tool.Card{
					Card: tool.GenericCard, Kind: "search", Locations: []tool.Location{{Path: args.FilePath, Line: args.Line}},
					Title: fmt.Sprintf("%s %s:%d:%d", args.Operation, args.FilePath, args.Line, args.Character),
				}
			},
		}))
		return err
	},
})

func render(answer lsp.Answer, limit int) string {
	if answer.Hover != nil {
		return answer.Hover.Contents
	}
	root, _ := paths.FromURL(answer.ResolvedWorkspaceURI)
	return cmp.Or(listed(answer.Locations, limit, func(l lsp.Location) string { return place(root, l) }), "No results.")
}

func listed[T any](items []T, limit int, line func(T) string) string {
	var lines []string
	for _, item := range items[:min(len(items), limit)] {
		lines = append(lines, line(item))
	}
	if len(items) > limit {
		lines = append(lines, fmt.Sprintf("[and %d more]", len(items)-limit))
	}
	return strings.Join(lines, "\n")
}

// place writes a location as path:line:column, relative to root if it lies below.
func place(root string, l lsp.Location) string {
	path, ok := paths.FromURL(l.URI)
	if !ok {
		path = l.URI
	} else if relative, inside := realfile.Below(root, path); inside {
		path = relative
	}
	return fmt.Sprintf("%s:%d:%d", path, l.Range.Start.Line+1, l.Range.Start.Character+1)
}
