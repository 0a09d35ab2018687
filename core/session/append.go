package session

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// Append logs an event, whose data is a Go value or JSON text, and tells
// listeners. If they are hearing an earlier event, as when one of them appends,
// it returns at once and they hear this one next.
//
// A type that DeepSeek Harness doesn't know is marked ignorable. After a write
// has failed, Append tries it again and returns [ErrNotSaved] until it succeeds.
func (s *Session) Append(kind string, data any, placement Placement) (*Event, error) {
	if chunk, ok := data.(Chunk); ok && kind == string(AssistantChunk) && placement.Op == nil && placement.Sources == nil {
		if of, text, ok := streamOf(&chunk); ok && len(text) <= maxRunBytes {
			return s.appendDelta(of, text)
		}
	}
	e, message, err := draft(kind, data, placement)
	if err != nil {
		return nil, fmt.Errorf("cannot log %q: %w", kind, err)
	}
	if end, ok := TurnEnd.Of(e); ok {
		return s.endTurn(end.Reason)
	}
	if err := s.lockWritable(); err != nil {
		return nil, err
	}
	if err := s.add(e, message); err != nil {
		s.mu.Unlock()
		return nil, fmt.Errorf("cannot log %q: %w", kind, err)
	}
	s.schedule()
	if RequestHeader.is(e) && s.batch != nil {
		// A new log's file is then made, and its name synced, while the model is being asked.
		s.batch.Reset(0)
	}
	s.deliver()
	return e, nil
}

func (s *Session) add(e *Event, message *llm.Message) (err error) {
	h := s.history
	e.Seq, e.Time = h.log.Len(), time.Now().UnixMilli()
	if ToolResult.is(e) && e.Op.Replace {
		if e.Data, err = rewriteResult(h.log.At(e.Op.Start), e); err != nil {
			return err
		}
	}
	if TurnStart.is(e) {
		if turn, open := h.turn(); open {
			return fmt.Errorf("turn %d has not ended", turn)
		}
	}
	return h.add(e, message)
}

func (s *Session) appendDelta(of stream, text string) (*Event, error) {
	if err := s.lockWritable(); err != nil {
		return nil, err
	}
	s.scratch = jsonx.AppendString(s.scratch[:0], text)
	s.history.log.addDelta(of, s.scratch, time.Now().UnixMilli())
	e := s.history.noteDelta()
	s.schedule()
	s.deliver()
	return e, nil
}

// lockWritable takes the lock unless it fails.
func (s *Session) lockWritable() error {
	s.mu.Lock()
	if s.fault != nil && !s.closed {
		s.mu.Unlock()
		if err := s.Commit(Written); err != nil {
			return err
		}
		s.mu.Lock()
	}
	if s.closed {
		s.mu.Unlock()
		return ErrClosed
	}
	return nil
}

// deliver wakes cursors, tells listeners of the new events, and releases the lock.
func (s *Session) deliver() {
	defer s.mu.Unlock()
	s.wake()
	if s.delivering || s.hushes > 0 {
		return
	}
	s.delivering = true
	for h := s.history; s.heard < h.log.Len() && s.hushes == 0; s.heard++ {
		e := h.latest[string(AssistantChunk)] // spares unpacking the delta that was just added
		if e == nil || e.Seq != s.heard {
			e = h.log.At(s.heard)
		}
		s.mu.Unlock()
		Appended.Emit(s.owner, Appendix{Session: s, Event: e})
		s.mu.Lock()
	}
	s.delivering = false
	s.delivered.Broadcast()
}

// Hush puts off telling listeners until release is called, once, so that the
// caller can append while it holds a lock that a listener might want.
//
//dsh:goonly
func (s *Session) Hush() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hushes++
	return func() {
		s.mu.Lock()
		s.hushes--
		s.deliver()
	}
}

// BeginTurn logs the start of the next turn and returns its number.
func (s *Session) BeginTurn() (int, error) {
	s.mu.Lock()
	last, _ := s.history.turn()
	s.mu.Unlock()
	_, err := TurnStart.Append(s, Turn{last + 1})
	return last + 1, err
}

// EndTurn closes the open turn, if there is one, first answering each call that
// has no result with an error and closing an open step. It returns once the
// turn is on disk. If it cannot be put there, the turn ends with that error
// instead, and is stored once there is room.
func (s *Session) EndTurn(reason Ending) error {
	reason.Kind = cmp.Or(reason.Kind, Completed)
	if reason.Kind != Aborted {
		reason.Cause = nil
	}
	if reason.Kind != Errored {
		reason.Error = nil
	} else if reason.Error == nil {
		reason.Error = llm.Fail(llm.CodeUnknown, "the turn failed")
	}
	if _, err := s.endTurn(reason); !errors.Is(err, errNoTurn) {
		return err
	}
	return nil
}

var errNoTurn = errors.New("there is no open turn to end")

func (s *Session) endTurn(reason Ending) (end *Event, err error) {
	s.storing.Lock()
	// The lock is held through the sync, which is what hides the end until then.
	s.mu.Lock()
	defer s.deliver()
	defer s.storing.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	h := s.history
	turn, open := h.turn()
	if !open {
		return nil, errNoTurn
	}
	now := time.Now().UnixMilli()
	h.closeStep(turn, now)
	before := h.log
	h.addOwn(string(TurnEnd), EndedTurn{turn, reason}, now, Placement{})
	s.unschedule()
	if s.fault = s.write(h.log, Synced); s.fault != nil {
		h.log = before
		h.addOwn(string(TurnEnd), EndedTurn{turn, Ending{Kind: Errored, Error: llm.FailureOf(s.fault)}}, now, Placement{})
	}
	return h.latest[string(TurnEnd)], s.fault
}
