package grep

import (
	"sync"
	"sync/atomic"

	"github.com/dsh/dsh/internal/walk"
)

const (
	// recordBytes is what a record costs besides its summary.
	recordBytes = 112
	// keepSearches is how many searches may pass a record by before it yields its room.
	keepSearches = 8
)

// Index remembers a summary of each file searched, so that a later search opens
// only the files that may match or that have changed. It never changes a
// result. Searches may share one concurrently.
type Index struct {
	limit    int64
	searches atomic.Uint32
	bytes    atomic.Int64
	mu       sync.RWMutex
	records  map[walk.FileID]*record
}

type record struct {
	stamp   walk.Stamp
	summary summary
	usedBy  atomic.Uint32 // the latest search to meet the file
}

func (r *record) cost() int64 { return recordBytes + 8*int64(len(r.summary)) }

// NewIndex returns an index that holds about limit bytes at most.
func NewIndex(limit int64) *Index {
	return &Index{limit: limit, records: map[walk.FileID]*record{}}
}

// begin reports whether the index helps a search for p. The first search does
// without: it may be the only one, and a summary costs more than a scan.
func (x *Index) begin(p *Pattern) bool {
	return x != nil && x.searches.Add(1) > 1 && !summary{0}.admits(p)
}

func (x *Index) empty() bool { return x.bytes.Load() == 0 }

func (x *Index) full() bool { return x.bytes.Load() >= x.limit }

// lookup returns the summary of the file in that very state, or nil.
func (x *Index) lookup(stamp walk.Stamp) summary {
	x.mu.RLock()
	r := x.records[stamp.ID]
	x.mu.RUnlock()
	if r == nil || r.stamp != stamp {
		return nil
	}
	r.usedBy.Store(x.searches.Load())
	return r.summary
}

func (x *Index) store(stamp walk.Stamp, s summary) {
	r := &record{stamp: stamp, summary: s}
	r.usedBy.Store(x.searches.Load())
	x.mu.Lock()
	defer x.mu.Unlock()
	if old := x.records[stamp.ID]; old != nil {
		x.bytes.Add(-old.cost())
	}
	x.records[stamp.ID] = r
	x.bytes.Add(r.cost())
}

// makeRoom drops, from a full index, the files that recent searches have not
// met. A tree too large to fit keeps the part that does, rather than churning.
func (x *Index) makeRoom() {
	if !x.full() {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for id, r := range x.records {
		if r.usedBy.Load()+keepSearches < x.searches.Load() {
			x.bytes.Add(-r.cost())
			delete(x.records, id)
		}
	}
}
