package driver

import (
	"maps"
	"sync"

	"github.com/dsh/dsh/internal/cut"
)

// Tails keeps the end of what running calls have printed, by their ids. A screen
// reads it at its own pace, so a flood of output costs no frames. The zero value is ready to use.
type Tails struct {
	mu    sync.Mutex
	tails map[string]string
}

// Add appends text, and keeps the last limit bytes.
func (t *Tails) Add(id, text string, limit int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tails == nil {
		t.tails = map[string]string{}
	}
	t.tails[id] = cut.Tail(t.tails[id]+text, limit)
}

// Drop forgets a call that has ended.
func (t *Tails) Drop(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.tails, id)
}

// All returns a copy.
func (t *Tails) All() map[string]string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.tails)
}
