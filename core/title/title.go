// Package title names sessions. A title is an event of the log; the last one holds.
package title

import (
	"context"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Service reads and changes titles.
var Service = kernel.Key[Titles]{Name: "sessionTitle"}

// Titles gives each session the start of its first prompt at once, and a
// provider's title when that comes. A title is one line without control characters.
type Titles interface {
	// Get returns the title, or nil before the first prompt.
	Get(s *session.Session) *Snapshot
	// Rename sets the user's title, which only Refresh replaces.
	Rename(s *session.Session, title string) (*Snapshot, error)
	// Refresh makes a title anew and waits for it.
	Refresh(ctx context.Context, s *session.Session) (*Snapshot, error)
	// Register sets the one provider.
	Register(c *kernel.Context, provider Provider) (kernel.Dispose, error)
}

// Changed logs a title.
const Changed session.Kind[Title] = "session/title"

// Title is a title with the prompts that it was made from.
type Title struct {
	Title       string `json:"title"`
	MessageSeqs []int  `json:"messageSeqs"`
	Source      Source `json:"source"`
}

// Source says who made a title.
type Source struct {
	Kind     string `json:"kind"`
	Provider string `json:"provider,omitzero"`
	Model    *Route `json:"model,omitzero"`
}

// The kinds of source.
const (
	FromFallback = "fallback"
	FromProvider = "provider"
	FromUser     = "user"
)

// Route names a model.
type Route struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// Snapshot is a title with its place in the log.
type Snapshot struct {
	Title
	EventSeq  int   `json:"eventSeq"`
	UpdatedAt int64 `json:"updatedAt"`
}

// Provider makes titles in the background.
type Provider struct {
	ID string `json:"id"`
	// Automatic is [FirstPrompt] or [AllPrompts].
	Automatic string `json:"automatic"`
	// Generate returns nil to leave the title as it is.
	Generate func(ctx context.Context, request Request) (*Result, error) `json:"generate"`
}

// When a provider is asked.
const (
	FirstPrompt = "first-prompt"
	AllPrompts  = "all-prompts"
)

// Request gives a provider the user's prompts and the session's model.
type Request struct {
	Session  *session.Session `json:"session"`
	Messages []Prompt         `json:"messages"`
	Route    *Route           `json:"route,omitzero"`
	// Explicit is set for [Titles.Refresh].
	Explicit bool `json:"explicit,omitzero"`
}

// Prompt is the text of one of the user's messages.
type Prompt struct {
	Seq  int    `json:"seq"`
	Text string `json:"text"`
}

// Result is a provider's title.
type Result struct {
	Title       string `json:"title"`
	MessageSeqs []int  `json:"messageSeqs"`
	Model       *Route `json:"model,omitzero"`
}
