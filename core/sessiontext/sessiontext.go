// Package sessiontext searches what was said in stored sessions, and writes a session out as a document.
package sessiontext

import (
	"context"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Service searches and exports sessions.
var Service = kernel.Key[Texts]{Name: "sessionText"}

// Texts searches and exports sessions.
type Texts interface {
	// Search finds the sessions that hold a text, the last changed first.
	Search(ctx context.Context, query Query) (Results, error)
	// Export writes a live or stored session out.
	Export(ctx context.Context, id string, format Format) (Document, error)
}

// Query is a literal text, found in any case in titles, prompts, replies, calls and results.
type Query struct {
	Text string `json:"text"`
	// Cwd, if set, keeps to the sessions of one folder.
	Cwd string `json:"cwd,omitzero"`
	// Limit is the most sessions to return, by default 50.
	Limit int `json:"limit,omitzero"`
}

// Results are the sessions found. More means that the limit left some out.
type Results struct {
	Sessions []Found `json:"sessions"`
	More     bool    `json:"more"`
	// Problems name the sessions that could not be read.
	Problems []string `json:"problems"`
}

// Found is a session with the first few of its Total matching messages.
type Found struct {
	session.Listing
	Total   int     `json:"total"`
	Matches []Match `json:"matches"`
}

// Match is a line's worth of text: Before, Text and After join to it.
type Match struct {
	Seq int `json:"seq"`
	// Role is title, user, assistant or tool.
	Role   string `json:"role"`
	Before string `json:"before"`
	Text   string `json:"text"`
	After  string `json:"after"`
}

// Format is a kind of document.
type Format string

// The formats. HTML is one file that runs and loads nothing.
const (
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// Document is an exported session.
type Document struct {
	// Name is a safe name for its file.
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	Content   string `json:"content"`
}
