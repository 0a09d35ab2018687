package session

import (
	"context"
	"errors"
)

func (s *store) Import(_ context.Context, header Header, events []*Event) error {
	if err := header.Validate(); err != nil {
		return err
	}
	if s.live(header.ID) != nil {
		return ErrExists
	}
	writer, err := s.Create(header)
	if err != nil {
		return err
	}
	return extend(NewHistory(header), writer, events)
}

func (s *store) Append(ctx context.Context, id string, events []*Event) error {
	h, writer, err := s.Open(ctx, id)
	if err != nil {
		return err
	}
	return extend(h, writer, events)
}

// extend stores all of the events or none, and closes the writer.
func extend(h *History, writer Writer, events []*Event) error {
	err := h.Seed(events)
	if err == nil {
		err = writer.Write(h.log, Synced)
	}
	return errors.Join(err, writer.Close())
}
