package session

import (
	"iter"
	"slices"
	"sort"
)

// Log is the events of a session up to one moment. It is a value that shares
// its storage, so taking one costs nothing and later appends do not change it.
type Log struct {
	rows []row
	// open is the run that the last event belongs to, if it is a delta.
	open run
	next int
}

// row is one event or a finished run, starting at seq.
type row struct {
	seq   int
	event *Event
	run   *run
}

// Len is the number of events, and so the seq of the next.
func (l *Log) Len() int { return l.next }

// At returns the event with a seq, or nil.
func (l *Log) At(seq int) *Event {
	if seq < 0 || seq >= l.next {
		return nil
	}
	r := l.row(l.find(seq))
	if r.run != nil {
		return r.run.event(seq)
	}
	return r.event
}

// Since yields the events from seq on: those of the given types, or all.
func (l Log) Since(seq int, kinds ...string) iter.Seq[*Event] {
	wanted := func(kind string) bool { return len(kinds) == 0 || slices.Contains(kinds, kind) }
	seq = max(seq, 0)
	return func(yield func(*Event) bool) {
		if seq >= l.next {
			return
		}
		deltas := wanted(string(AssistantChunk))
		for i := l.find(seq); i <= len(l.rows); i++ {
			switch r := l.row(i); {
			case r.event != nil:
				if wanted(r.event.Type) && !yield(r.event) {
					return
				}
			case deltas:
				for at := max(seq, r.seq); at < r.run.end(); at++ {
					if !yield(r.run.event(at)) {
						return
					}
				}
			}
		}
	}
}

// events lists the events from seq on.
func (l *Log) events(seq int) []*Event {
	return slices.AppendSeq(make([]*Event, 0, max(l.next-max(seq, 0), 0)), l.Since(seq))
}

// find returns the index of the row that holds seq. The open run counts as the last row.
func (l *Log) find(seq int) int {
	if l.open.len() > 0 && seq >= l.open.seq {
		return len(l.rows)
	}
	return sort.Search(len(l.rows), func(i int) bool { return l.rows[i].seq > seq }) - 1
}

func (l *Log) row(i int) row {
	if i == len(l.rows) {
		return row{seq: l.open.seq, run: &l.open}
	}
	return l.rows[i]
}

func (l *Log) add(e *Event) {
	l.closeRun()
	l.rows = append(l.rows, row{seq: l.next, event: e})
	l.next++
}

// addDelta adds a chunk whose text is given as a JSON string.
func (l *Log) addDelta(of stream, quoted []byte, time int64) {
	if l.open.stream != of || l.open.full() {
		l.closeRun()
		l.open = run{stream: of, seq: l.next, prefix: of.prefix()}
	}
	l.open.add(quoted, time)
	l.next++
}

func (l *Log) closeRun() {
	if l.open.len() > 0 {
		closed := l.open
		l.rows, l.open = append(l.rows, row{seq: closed.seq, run: &closed}), run{}
	}
}
