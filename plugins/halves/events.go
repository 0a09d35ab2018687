package halves

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/kernel"
)

// Past either limit, events give way to later ones of the same name, and then the oldest go.
const (
	keptEvents = 4096
	keptBytes  = 16 << 20
)

type event struct {
	// Seq grows across restarts too, as a page comes back with the last that it saw.
	Seq  int64            `json:"seq"`
	Name string           `json:"name"`
	Args []jsontext.Value `json:"args"`

	owner context.Context
	size  int
}

// events is what host halves have emitted.
type events struct {
	changed server.Signal

	mu   sync.Mutex
	kept []event
	seq  int64
	size int
}

func (e *events) Publish(c *kernel.Context, name string, args []jsontext.Value) {
	defer e.changed.Notify()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.seq = max(e.seq+1, time.Now().UnixMicro())
	added := event{Seq: e.seq, Name: name, Args: args, owner: c.Lifetime()}
	for _, arg := range args {
		added.size += len(arg)
	}
	e.kept, e.size = append(e.kept, added), e.size+added.size
	if len(e.kept) > keptEvents || e.size > keptBytes {
		e.kept, e.size = latest(e.kept)
	}
}

// latest gives the last event of each name whose plugin is still loaded, within half of the limits.
func latest(all []event) (last []event, size int) {
	seen := map[string]bool{}
	for _, e := range slices.Backward(all) {
		if !seen[e.Name] && e.owner.Err() == nil && len(last) < keptEvents/2 && size < keptBytes/2 {
			last, size, seen[e.Name] = append(last, e), size+e.size, true
		}
	}
	slices.Reverse(last)
	return last, size
}

// since gives a page the events after one, or a new page the last of each name.
func (e *events) since(seq int64) (due []event, now int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if seq == 0 {
		due, _ = latest(e.kept)
	} else if at := slices.IndexFunc(e.kept, func(e event) bool { return e.Seq > seq }); at >= 0 {
		due = e.kept[at:]
	}
	return due, max(e.seq, seq, 1)
}

type cursor struct {
	After int64 `json:"after"`
}

func (e *events) follow(ctx context.Context, from cursor, send server.Send) error {
	return e.changed.Follow(ctx, func() error {
		var due []event
		if due, from.After = e.since(from.After); len(due) == 0 {
			return nil
		}
		return send(due)
	})
}
