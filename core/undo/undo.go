// Package undo takes back what an agent did, and shows what it changed.
//
// Files are put back in place. A conversation is never cut: rewinding it stores
// a fork that ends before the turn, so that all that is derived from the log is
// as it was then. An interface follows by listening to [Moved].
package undo

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

var (
	// Service rewinds sessions and compares their files.
	Service = kernel.Key[Undo]{Name: "undo"}
	// Moved fires when an agent's conversation goes on in another session. That
	// session is stored; an interface resumes it unless it is live already. The
	// old agent is still busy with the rewind, so dispose of it only afterwards.
	Moved = kernel.Event[Move]{Name: "undo/moved"}
)

// CodeConflict is the code of a refusal to overwrite the user's changes with nobody to ask.
const CodeConflict = "UNDO_CONFLICT"

// Undo rewinds sessions and compares their files. Paths are relative to the
// session's folder, with forward slashes.
type Undo interface {
	// Points lists the turns that a session can be returned to before, oldest first.
	Points(ctx context.Context, s *session.Session) ([]Point, error)
	// CanRedo reports whether the session has a rewind to take back.
	CanRedo(s *session.Session) bool
	// Preview says what Rewind would do to the files, and changes nothing.
	Preview(ctx context.Context, s *session.Session, request Request) (Diff, error)
	// Rewind needs an idle agent. Unless forced, it asks before it overwrites
	// the user's changes, and with nobody to ask fails with [CodeConflict].
	Rewind(ctx context.Context, a agent.Agent, request Request) (Outcome, error)
	// Changes is what a turn changed, or for turn 0 the whole session. A running turn counts as far as it has come.
	Changes(ctx context.Context, s *session.Session, turn int) (Diff, error)
	// Uncommitted compares the files in a folder with git's HEAD, untracked ones included.
	Uncommitted(ctx context.Context, cwd string) (Diff, error)
	// Before undoes all of a stored session's changes in dir, a copy of its folder, and returns notes on what it could not.
	//
	//dsh:goonly
	Before(ctx context.Context, h *session.History, dir string) (notes []string, err error)
}

// Point is the moment before a turn.
type Point struct {
	Turn int `json:"turn"`
	// Seq and Time are those of the turn's start.
	Seq  int   `json:"seq"`
	Time int64 `json:"time"`
	// Prompt is the user's message that began the turn, to edit or send again. It is nil if a plugin began it.
	Prompt *llm.Message `json:"prompt,omitzero"`
	// Files counts those that the turn changed.
	Files int `json:"files"`
}

// Scope is what a rewind returns.
type Scope string

// The scopes. The default is Both.
const (
	Both         Scope = "both"
	Conversation Scope = "conversation"
	Files        Scope = "files"
)

// Request describes a rewind.
type Request struct {
	// Turn is the first turn to take back.
	Turn  int   `json:"turn,omitzero"`
	Scope Scope `json:"scope,omitzero"`
	// Redo takes back the last rewind instead, with no Turn or Scope.
	Redo bool `json:"redo,omitzero"`
	// Force overwrites the user's changes without asking. Redo brings them back.
	Force bool `json:"force,omitzero"`
	// Keep leaves the files that the user has changed as they are, without asking.
	Keep bool `json:"keep,omitzero"`
}

// Outcome is what a rewind did.
type Outcome struct {
	// SessionID is where the conversation goes on: the agent's own session if only files were rewound.
	SessionID string `json:"sessionId"`
	// Prompt is that of the first turn taken back, if the conversation was rewound.
	Prompt *llm.Message `json:"prompt,omitzero"`
	// Restored lists the paths that were changed, and Kept those of the user's that were left.
	Restored []string `json:"restored"`
	Kept     []string `json:"kept"`
	// Notes say what could not be returned, and why.
	Notes []string `json:"notes"`
	// Text says all this to the user.
	Text string `json:"text"`
}

// Move is a rewind that ended in another session.
type Move struct {
	agent.Subject
	Outcome
}

// Rewound is logged in both sessions of a rewind.
const Rewound session.Kind[Rewind] = "undo/rewound"

// Rewind records a rewind. From and To are the same session if only files were rewound.
type Rewind struct {
	Request
	From string `json:"from"`
	To   string `json:"to"`
	// Record names the changes that it made to files.
	Record string `json:"record,omitzero"`
	// Attempts name those of the unfinished rewinds that led up to it.
	Attempts []string `json:"attempts,omitzero"`
}
