package session

import (
	"context"
	"time"
)

// Backend keeps sessions between processes. Package storetest checks one, and
// [NewStore] makes it the [Persistence] service.
type Backend interface {
	// List describes the stored sessions, the last changed first. One that
	// cannot be read is listed with its problem.
	List(ctx context.Context) ([]Listing, error)
	// Latest returns the id of the top-level session in cwd that changed last, or "".
	Latest(ctx context.Context, cwd string) (string, error)
	// Locate says where a session is or will be kept, or is nil if there is no such place.
	Locate(header Header) *Location
	// Remove deletes a session, or fails with [ErrBusy] or [ErrNotFound].
	Remove(ctx context.Context, id string) error

	// Has reports whether a session is stored.
	//dsh:goonly
	Has(ctx context.Context, id string) (bool, error)
	// IDs lists the stored sessions' ids in any order.
	//dsh:goonly
	IDs(ctx context.Context) ([]string, error)
	// Read returns a session without changing or locking it, or [ErrNotFound].
	//dsh:goonly
	Read(ctx context.Context, id string) (*History, error)
	// Create returns the writer for a new session, or [ErrExists]. Nothing is stored before its first write.
	//dsh:goonly
	Create(header Header) (Writer, error)
	// Open reads a session and becomes its one writer, or fails with [ErrBusy] or [ErrNotFound].
	//dsh:goonly
	Open(ctx context.Context, id string) (*History, Writer, error)
}

// Writer stores one session. Write and Close are called one at a time.
type Writer interface {
	// Write stores the events of log that are not stored yet. If it fails, it has
	// kept none of them, and the next call may give others in their place.
	Write(log Log, durability Durability) error
	// Delay is how long the next events may wait to be written together, unless
	// one is a request's header. It must not block.
	Delay() time.Duration
	// Close lets another writer have the session.
	Close() error
}

// Restorer is a [Writer] that writes a deleted log again.
type Restorer interface {
	// Abandon lets a log that has just been deleted, or will be, stay deleted.
	//dsh:goonly
	Abandon()
}

// Prober is a [Backend] that knows of writers in other processes.
type Prober interface {
	// Busy reports whether a session has a writer now.
	//dsh:goonly
	Busy(id string) bool
}

// Scanner reads a session's stored lines. A [Backend] that is one spares a search the parsing.
type Scanner interface {
	// Scan passes whole lines to visit, some at a time. They are valid during the call.
	//dsh:goonly
	Scan(ctx context.Context, header Header, visit func(lines []byte)) error
}
