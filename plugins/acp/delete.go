package acp

import (
	"context"
	"slices"

	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/rpc"
)

// noteMove records that the session which the client knows by id goes on in another.
// The record outlasts session/close, which clients send before session/delete.
func (s *server) noteMove(id, to string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moves[id] = append(s.moves[id], to)
}

// detach is for an id that is deleted, or is loaded anew and so means its own
// session. Deleting the thread that it was forked from no longer deletes it.
func (s *server) detach(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.moves, id)
	for known, moves := range s.moves {
		if s.moves[known] = slices.DeleteFunc(moves, func(to string) bool { return to == id }); len(s.moves[known]) == 0 {
			delete(s.moves, known)
		}
	}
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
	stored, _ := s.behind(p.SessionID) // a rewind may have ended meanwhile
	family, err := driver.Family(ctx, s.c, stored...)
	if err != nil {
		return nil, err
	}
	for _, id := range family {
		if err := driver.Remove(ctx, s.c, id); err != nil {
			return nil, err
		}
	}
	s.detach(p.SessionID)
	return nil, nil
}
