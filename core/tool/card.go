package tool

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
)

// CardKind says which fields of a [Card] apply.
type CardKind string

// The kinds of card. A call is shown by one of the first three.
const (
	GenericCard  CardKind = "generic"
	TerminalCard CardKind = "terminal"
	DiffCard     CardKind = "diff"
	ReadCard     CardKind = "read"
	SearchCard   CardKind = "search"
	WebCard      CardKind = "web"
)

// Card shows a call or its result to a person, in any interface.
type Card struct {
	Card  CardKind `json:"card"`
	Title string   `json:"title,omitzero"`
	// Kind is read, edit, delete, move, search, execute, fetch or other; on a web card, search or fetch.
	Kind      string         `json:"kind,omitzero"`
	RawInput  jsontext.Value `json:"rawInput,omitzero"`
	Content   []llm.Block    `json:"content,omitzero"`
	Locations []Location     `json:"locations,omitzero"`

	Description string `json:"description,omitzero"`
	Cwd         string `json:"cwd,omitzero"`
	Output      string `json:"output,omitzero"`
	ExitCode    *int   `json:"exitCode,omitzero"`
	Signal      string `json:"signal,omitzero"`

	Diffs []Diff `json:"diffs,omitzero"`

	Path       string `json:"path,omitzero"`
	Offset     int    `json:"offset,omitzero"`
	Lines      []Line `json:"lines,omitzero"`
	TotalLines int    `json:"totalLines,omitzero"`
	Lang       string `json:"lang,omitzero"`

	// Shape is paths or matches.
	Shape     string        `json:"shape,omitzero"`
	Paths     []string      `json:"paths,omitzero"`
	Files     []FileMatches `json:"files,omitzero"`
	Total     int           `json:"total,omitzero"`
	Truncated bool          `json:"truncated,omitzero"`

	Sources    []WebSource `json:"sources,omitzero"`
	Answer     string      `json:"answer,omitzero"`
	URL        string      `json:"url,omitzero"`
	StatusCode int         `json:"statusCode,omitzero"`
}

// Location is a place in a file.
type Location struct {
	Path string `json:"path"`
	Line int    `json:"line,omitzero"`
}

// Diff is a change of text in a file. OldText is nil for a new file.
type Diff struct {
	Path    string  `json:"path"`
	OldText *string `json:"oldText"`
	NewText string  `json:"newText"`
}

// Line is a numbered line of a file.
type Line struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// FileMatches is the matching lines of one file.
type FileMatches struct {
	Path    string  `json:"path"`
	Matches []Match `json:"matches"`
}

// Match is one matching line.
type Match struct {
	LineNumber int    `json:"lineNumber"`
	Line       string `json:"line"`
}

// WebSource is one result of a web search.
type WebSource struct {
	URL         string `json:"url"`
	Title       string `json:"title,omitzero"`
	Snippet     string `json:"snippet,omitzero"`
	PublishedAt string `json:"publishedAt,omitzero"`
}
