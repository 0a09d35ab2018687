package session

import "github.com/dsh/dsh/core/llm"

// The failures that callers act on, with errors.Is in Go and by code in TypeScript.
var (
	// ErrNotFound says that no stored session has an id.
	ErrNotFound error = &llm.Failure{Code: "SESSION_NOT_FOUND", Message: "no such session"}
	// ErrExists says that an id is taken.
	ErrExists error = &llm.Failure{Code: "SESSION_ALREADY_EXISTS", Message: "the session already exists"}
	// ErrBusy says that a session has a writer already.
	ErrBusy error = &llm.Failure{Code: "SESSION_BUSY", Message: "the session is in use"}
	// ErrClosed says that a session is no longer live.
	ErrClosed error = &llm.Failure{Code: "SESSION_NOT_LIVE", Message: "the session has been closed"}
	// ErrUnsupported marks a log that is not damaged but that this version cannot read.
	ErrUnsupported error = &llm.Failure{Code: "SESSION_FORMAT_UNSUPPORTED", Message: "unsupported session format"}
	// ErrNotSaved says that the store refused a write, as a full disk does.
	ErrNotSaved error = &llm.Failure{Code: "SESSION_NOT_SAVED", Message: "cannot save the session"}
	// ErrOpenTurn refuses a fork inside a turn.
	ErrOpenTurn error = &llm.Failure{Code: "OPEN_TURN", Message: "cannot fork inside a turn"}
	// ErrBoundary refuses a fork at an event that is not there.
	ErrBoundary error = &llm.Failure{Code: "INVALID_BOUNDARY", Message: "cannot fork there"}
)
