// Package scrollback keeps the end of a growing text in bounded memory.
package scrollback

import (
	"fmt"
	"sync"

	"github.com/dsh/dsh/internal/cut"
)

// Buffer keeps the last Limit bytes added to it. It is safe for concurrent use.
type Buffer struct {
	Limit int

	mu    sync.Mutex
	kept  []byte // up to twice the limit, so that trimming is rare
	total int
}

// Add appends text.
func (b *Buffer) Add(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total += len(text)
	if len(text) >= b.Limit {
		b.kept, text = b.kept[:0], text[len(text)-b.Limit:]
	} else if len(b.kept)+len(text) > 2*b.Limit {
		b.kept = append(b.kept[:0], b.kept[len(b.kept)-b.Limit:]...)
	}
	b.kept = append(b.kept, text...)
}

// Len counts all bytes ever added.
func (b *Buffer) Len() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.total
}

// From returns what is kept from offset on, the offset of its end, and how many bytes before it are gone.
func (b *Buffer) From(offset int) (text string, next, lost int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	wanted := b.total - min(max(offset, 0), b.total)
	text = string(cut.Resume(b.kept[len(b.kept)-min(wanted, b.Limit):]))
	return text, b.total, wanted - len(text)
}

// Advance returns the text after *cursor, saying so if some is gone, and moves the cursor to the end.
func (b *Buffer) Advance(cursor *int) string {
	text, next, lost := b.From(*cursor)
	if *cursor = next; lost > 0 {
		return fmt.Sprintf("[%d earlier bytes were dropped]\n%s", lost, text)
	}
	return text
}
