package session

import (
	"errors"
	"fmt"
	"time"

	"github.com/dsh/dsh/core/llm"
)

// History is a session that is not live: what a store reads, and what [Open]
// brings to life. It is for one goroutine at a time.
type History struct {
	header  Header
	log     Log
	latest  map[string]*Event
	surface surface
}

// NewHistory returns a history without events.
func NewHistory(header Header) *History {
	return &History{header: header, latest: map[string]*Event{}}
}

// Header identifies the session.
func (h *History) Header() Header { return h.header }

// SetHeader is for a store that has had to work out the header from the events.
func (h *History) SetHeader(header Header) { h.header = header }

// Log is the events so far.
func (h *History) Log() Log { return h.log }

// Latest returns the last event of a type, or nil.
func (h *History) Latest(kind string) *Event { return h.latest[kind] }

// Messages is what the model would see. The caller must not change the slice.
func (h *History) Messages() []*llm.Message { return h.surface.derive() }

// Seed adds events from another log, checked as strictly as appended ones.
func (h *History) Seed(events []*Event) error {
	for i, given := range events {
		if given == nil {
			return fmt.Errorf("seed event %d is missing", i)
		}
		e, _, err := draft(given.Type, given.Data, given.Placement)
		if err == nil {
			e.Seq, e.Time = given.Seq, given.Time
			err = h.restore(e)
		}
		if err != nil {
			return fmt.Errorf("seed event %d: %w", i, err)
		}
	}
	return nil
}

// Fork returns a history for a new session with the events up to and including
// boundary, by default the last. The boundary may not lie inside a turn.
func (l Log) Fork(parent Header, boundary *int, id string) (*History, error) {
	length := l.Len()
	if boundary != nil {
		if *boundary < 0 || *boundary >= length {
			return nil, fmt.Errorf("%w: the session has %d events and none is number %d", ErrBoundary, length, *boundary)
		}
		length = *boundary + 1
	}
	child := NewHistory(Header{
		ID: id, CreatedAt: time.Now().UnixMilli(), Cwd: parent.Cwd,
		ParentSession: parent.ID, SeedLength: length, AgentPreset: parent.AgentPreset,
	})
	for i := 0; child.log.Len() < length; i++ {
		if err := child.inherit(l.row(i), length); err != nil {
			return nil, err
		}
	}
	if turn, open := child.turn(); open {
		return nil, fmt.Errorf("%w: event %d lies in turn %d", ErrOpenTurn, length-1, turn)
	}
	return child, nil
}

// inherit adds the events of another log's row that come before end.
func (h *History) inherit(r row, end int) error {
	if r.event != nil {
		return h.add(r.event, nil)
	}
	for seq := r.seq; seq < min(end, r.run.end()); seq++ {
		h.log.addDelta(r.run.stream, r.run.quoted(seq, seq+1), r.run.times[seq-r.seq])
	}
	h.noteDelta()
	return nil
}

func (h *History) expect(seq int) error {
	if seq != h.log.Len() {
		return fmt.Errorf("expected seq %d, got %d", h.log.Len(), seq)
	}
	return nil
}

// restore adds an event that already has its seq and time.
func (h *History) restore(e *Event) error {
	if e.Type == "" || len(e.Data) == 0 {
		return errors.New("an event needs a type and data")
	}
	// DeepSeek Harness's plugins log types of their own without the flag.
	e.Ignorable = e.Ignorable || !known(e.Type)
	if err := h.expect(e.Seq); err != nil {
		return err
	}
	return h.add(e, nil)
}

// add changes nothing if it fails. Without message, one is decoded when it is needed.
func (h *History) add(e *Event, message *llm.Message) error {
	if err := h.surface.place(e, message); err != nil {
		return err
	}
	h.log.add(e)
	h.latest[e.Type] = e
	return nil
}

// noteDelta returns the delta that was just added, as an event.
func (h *History) noteDelta() *Event {
	e := h.log.open.event(h.log.Len() - 1)
	h.latest[e.Type] = e
	return e
}
