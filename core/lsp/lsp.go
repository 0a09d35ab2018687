// Package lsp is what language servers know of code: where things are defined
// and used, and what a change broke. A request is served under the policy of
// its context's machine.Actor, and shows nothing of files that this hides.
package lsp

import (
	"context"

	"github.com/dsh/dsh/kernel"
)

// Service routes requests to providers by the file's extension.
var Service = kernel.Key[Servers]{Name: "lsp"}

// Servers is the registry of providers.
type Servers interface {
	// RegisterProvider adds a provider for extensions that no other has.
	RegisterProvider(c *kernel.Context, provider Provider) (kernel.Dispose, error)
	// Query asks about a place in a file.
	Query(ctx context.Context, request Query) (Answer, error)
	// Diagnose returns the errors and warnings that a change has caused: none if no provider can tell.
	Diagnose(ctx context.Context, change Change) ([]Diagnostic, error)
}

// Provider answers for some kinds of file.
type Provider struct {
	ID string `json:"id"`
	// ExtensionToLanguage maps extensions, such as ".go", to the protocol's language ids.
	ExtensionToLanguage map[string]string                                        `json:"extensionToLanguage"`
	Query               func(ctx context.Context, request Query) (Answer, error) `json:"query"`
	// Diagnose is optional, and bounds its own wait.
	Diagnose func(ctx context.Context, change Change) ([]Diagnostic, error) `json:"diagnose,omitzero"`
}

// The operations, the kinds of answer, and the code of a request that no provider serves.
const (
	GoToDefinition     = "goToDefinition"
	FindReferences     = "findReferences"
	GoToImplementation = "goToImplementation"
	ShowHover          = "hover"

	LocationsAnswer = "locations"
	HoverAnswer     = "hover"

	CodeUnavailable = "LSP_UNAVAILABLE"
)

// Document is a file of a workspace. The service fills in LanguageID.
type Document struct {
	FilePath      string `json:"filePath"`
	WorkspaceRoot string `json:"workspaceRoot"`
	LanguageID    string `json:"languageId,omitzero"`
}

// Query is a question about a place in a file.
type Query struct {
	Document
	Operation string   `json:"operation"`
	Position  Position `json:"position"`
}

// Change is a file that has been written, with its earlier text, or nil if it is new.
type Change struct {
	Document
	Before *string `json:"before"`
}

// Position counts lines and UTF-16 code units from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is a stretch of a file, without its end.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Location is a range in a file.
type Location struct {
	URI   string `json:"uri"`
	Range Range  `json:"range"`
}

// Hover is a symbol's type and documentation, as Markdown.
type Hover struct {
	Contents string `json:"contents"`
	Range    *Range `json:"range,omitzero"`
}

// Answer has locations or a hover, which is nil if the server has none.
type Answer struct {
	Kind                 string     `json:"kind"`
	Locations            []Location `json:"locations,omitzero"`
	ResolvedWorkspaceURI string     `json:"resolvedWorkspaceUri,omitzero"`
	Hover                *Hover     `json:"hover,omitzero"`
}

// Diagnostic is a fault in the code. Severity is 1 for an error and 2 for a warning.
type Diagnostic struct {
	Location
	Severity int    `json:"severity,omitzero"`
	Message  string `json:"message"`
	Source   string `json:"source,omitzero"`
}
