package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/dsh/dsh/kernel"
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
	// Delay is how long the next events may wait to be written together. It must not block.
	Delay() time.Duration
	// Close lets another writer have the session.
	Close() error
}

// Store is a backend with the readers that are the same for all of them.
type Store interface {
	Backend
	// Resolve returns the id that a user means: the id itself or, for ids that
	// were generated, four or more characters with which only one begins.
	Resolve(ctx context.Context, id string) (string, error)
	// Inspect returns a session as resuming would find it, changing nothing.
	Inspect(ctx context.Context, id string) (Stored, error)
	// Load is Inspect that also stores the repair after a crash.
	Load(ctx context.Context, id string) (Stored, error)
	// ReadFrom returns the stored events from seq on, with no repair.
	ReadFrom(ctx context.Context, id string, seq int) (Stored, error)
	// Import stores a new session that was made elsewhere, without opening it. Seqs count from 0.
	Import(ctx context.Context, header Header, events []*Event) error
	// Append adds events that continue the seqs of a stored session, or fails with [ErrBusy] if it is open.
	Append(ctx context.Context, id string, events []*Event) error
	Scanner
	Prober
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

// Listing describes a stored session.
type Listing struct {
	Header
	// UpdatedAt is in milliseconds since the epoch.
	UpdatedAt int64 `json:"updatedAt"`
	// Title is the session's title or else the start of its first prompt, if either is at hand.
	Title   string `json:"title,omitzero"`
	Problem string `json:"problem,omitzero"`
}

// Location is where a backend keeps a session.
type Location struct {
	Kind string `json:"kind"`
	Path string `json:"path"`
}

// Stored is a session as read from a store.
type Stored struct {
	Meta   Header   `json:"meta"`
	Events []*Event `json:"events"`
}

const (
	idPrefix   = "session-"
	shortestID = 4
)

// NewID returns a fresh id for a session.
func NewID() string { return idPrefix + uuid.NewString() }

// NewStore completes a backend. It finds live sessions through c.
func NewStore(c *kernel.Context, backend Backend) Store { return &store{backend, c} }

type store struct {
	Backend
	c *kernel.Context
}

func (s *store) Resolve(ctx context.Context, given string) (string, error) {
	if exact, err := s.Has(ctx, given); exact || err != nil {
		return given, err
	}
	ids, err := s.IDs(ctx)
	if err != nil {
		return "", err
	}
	// Chosen ids are not shortened, or asking for job-1 would find job-10.
	ids = slices.DeleteFunc(ids, func(id string) bool {
		bare := strings.TrimPrefix(id, idPrefix)
		begins := strings.HasPrefix(id, given) || strings.HasPrefix(bare, given)
		return len(given) < shortestID || !begins || uuid.Validate(bare) != nil
	})
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("%w: %q", ErrNotFound, given)
	case 1:
		return ids[0], nil
	}
	slices.Sort(ids)
	return "", fmt.Errorf("%q could mean any of %d sessions, such as %s and %s", given, len(ids), ids[0], ids[1])
}

func (s *store) Inspect(ctx context.Context, id string) (Stored, error) {
	if live := s.live(id); live != nil {
		return Stored{live.header, live.Events()}, nil
	}
	h, err := s.Read(ctx, id)
	if err != nil {
		return Stored{}, err
	}
	h.Repair()
	return Stored{h.header, h.log.events(0)}, nil
}

func (s *store) Load(ctx context.Context, id string) (Stored, error) {
	if live := s.live(id); live != nil {
		return Stored{live.header, live.Events()}, live.Commit(Synced)
	}
	h, writer, err := s.Open(ctx, id)
	if err != nil {
		return Stored{}, err
	}
	h.Repair()
	return Stored{h.header, h.log.events(0)}, errors.Join(writer.Write(h.log, Synced), writer.Close())
}

func (s *store) ReadFrom(ctx context.Context, id string, seq int) (Stored, error) {
	if live := s.live(id); live != nil {
		log := live.Log()
		return Stored{live.header, log.events(seq)}, nil
	}
	h, err := s.Read(ctx, id)
	if err != nil {
		return Stored{}, err
	}
	return Stored{h.header, h.log.events(seq)}, nil
}

func (s *store) Busy(id string) bool {
	prober, ok := s.Backend.(Prober)
	return ok && prober.Busy(id)
}

func (s *store) Scan(ctx context.Context, header Header, visit func(lines []byte)) error {
	if scanner, ok := s.Backend.(Scanner); ok {
		return scanner.Scan(ctx, header, visit)
	}
	h, err := s.Read(ctx, header.ID)
	if err != nil {
		return err
	}
	var line []byte
	for seq := 0; seq < h.log.Len(); {
		line, _, seq = h.log.AppendLine(line[:0], seq, true)
		visit(line)
	}
	return nil
}

func (s *store) live(id string) *Session {
	if sessions, ok := Service.Lookup(s.c); ok {
		return sessions.Get(id)
	}
	return nil
}
