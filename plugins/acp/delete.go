package acp

import (
	"context"
	"errors"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/rpc"
)

// noteMove records that the session which the client knows by id goes on in another.
// The record outlasts session/close, which clients send before session/delete.
func (s *server) noteMove(id, to string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moves[id] = append(s.moves[id], to)
}

// forgetMoves is for an id that is loaded anew, and so means its own session again.
func (s *server) forgetMoves(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.moves, id)
}

// behind returns the stored sessions that the client has seen under an id, and the ids under which any may be open.
func (s *server) behind(id string) (stored, open []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for known, moves := range s.moves {
		if moves[len(moves)-1] == id {
			open = append(open, known)
		}
	}
	return append([]string{id}, s.moves[id]...), append(open, id)
}

func (s *server) deleteSession(ctx context.Context, request *rpc.Request, p target) (any, error) {
	request.Yield()
	_, open := s.behind(p.SessionID)
	for _, id := range open {
		if place, err := s.seat(id); err == nil {
			if err := s.vacate(ctx, place); err != nil {
				return nil, err
			}
		}
	}
	store, ok := session.Persistence.Lookup(s.c)
	if !ok {
		return nil, nil
	}
	stored, _ := s.behind(p.SessionID) // a rewind may have ended meanwhile
	for _, id := range stored {
		if err := store.Remove(ctx, id); err != nil && !errors.Is(err, session.ErrNotFound) {
			return nil, err
		}
	}
	s.forgetMoves(p.SessionID)
	return nil, nil
}
