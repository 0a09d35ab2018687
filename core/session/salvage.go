package session

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// What the model is told where events are missing.
const (
	lossNotice = "The session's log was damaged, and part of the conversation is missing here. " +
		"Work may have been done in that part, so check the present state before you rely on it."
	orphanNotice = "This is the result of a tool call whose request was lost with a damaged part of the log."
)

// Salvage adds to a history the events that are intact beyond damage in its log.
//
// The history stays one that DeepSeek Harness reads and a model accepts: events are
// numbered anew with the references between them, turns and steps begin and end,
// and each call has its result. The model is told where something is missing.
type Salvage struct {
	h *History
	// sound counts the events before the damage, which keep their numbers. moved has the others'.
	sound int
	moved map[int]int
	// next is the stored number that should follow, and time is that of the event in hand.
	next int
	time int64

	inbox   map[string]int // how many messages wait in each queue
	seeded  bool           // the events in hand are a parent's
	orphans map[string]Call
	// untold says that the model has yet to hear of a loss, and lostFrom is the turn in which it began.
	untold   bool
	lostFrom int
	losses   []string
	// lastLoss is the length that the log had at the latest loss, or -1.
	lastLoss int
}

// NewSalvage goes on from the end of h, which it changes.
func NewSalvage(h *History) *Salvage {
	s := &Salvage{
		h: h, sound: h.log.Len(), next: h.log.Len(), seeded: h.header.SeedLength > h.log.Len(),
		lastLoss: -1, moved: map[int]int{}, inbox: map[string]int{}, orphans: map[string]Call{},
	}
	for e := range h.log.Since(h.header.SeedLength, string(spliced)) {
		s.fitSplice(e)
	}
	return s
}

// lineStart finds an event whose line break is gone. Quotes within a string are escaped, so text cannot pass for one.
var lineStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{"type":"[^"]{1,100}","seq0?":`) })

// ReadLines adds the intact events among stored lines, and passes over those that
// the history has already. Its only error is [ErrUnsupported].
func (s *Salvage) ReadLines(text []byte) error {
	for stored := range bytes.Lines(text) {
		var l line
		if l.decode(stored) == nil {
			if err := s.take(&l); err != nil {
				return err
			}
			continue
		}
		starts := append(lineStart().FindAllIndex(stored, -1), []int{len(stored)})
		for i, start := range starts[:len(starts)-1] {
			piece := stored[start[0]:starts[i+1][0]]
			nested := start[0] > 0 && strings.IndexByte(":,[", stored[start[0]-1]) >= 0 // data that only looks like an event
			if nested || l.decode(piece[:bytes.LastIndexByte(piece, '}')+1]) != nil {
				continue
			}
			if err := s.take(&l); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finish returns where events were lost, such as "in turns 2 to 4".
func (s *Salvage) Finish() []string {
	if s.seeded {
		s.h.header.SeedLength = s.h.log.Len()
	}
	turn, _ := s.h.turn()
	s.endLoss(turn)
	return s.losses
}

// InDoubt reports whether the latest event of a kind may have been lost.
func (s *Salvage) InDoubt(kind string) bool {
	latest := s.h.latest[kind]
	return s.lastLoss >= 0 && (latest == nil || latest.Seq < s.lastLoss)
}

// Assume ends the history with a record that stands in for one which may have been lost.
func (s *Salvage) Assume(kind string, data any) {
	if last := s.h.log.At(s.h.log.Len() - 1); last != nil {
		s.time = last.Time
	}
	s.add(kind, data)
}

func (s *Salvage) take(l *line) error {
	kind := packedKind(l.Type)
	if kind != "" {
		l.Seq, l.Time = l.Seq0, l.Time0
	}
	if l.Seq < 0 || l.Type == "" || len(l.Data) == 0 || s.has(l.Seq, l.Time) {
		return nil
	}
	seq := l.Seq
	if s.time = l.Time; s.seeded && seq >= s.h.header.SeedLength {
		s.seeded, s.h.header.SeedLength = false, s.h.log.Len()
		clear(s.inbox)
	}
	if seq != s.next {
		s.beginLoss()
	}
	var first int
	var err error
	if kind != "" {
		first, err = s.takePacked(kind, l)
	} else {
		e := l.Event
		first, err = s.takeEvent(&e)
	}
	if errors.Is(err, ErrUnsupported) {
		return err
	}
	if s.next = seq + 1; err != nil {
		s.beginLoss()
		return nil
	}
	for at := first; at < s.h.log.Len(); at++ {
		s.moved[seq+at-first], s.next = at, seq+at-first+1
	}
	return nil
}

// now returns the present number of the event that was stored as seq.
func (s *Salvage) now(seq int) (int, bool) {
	if at, ok := s.moved[seq]; ok {
		return at, true
	}
	return seq, 0 <= seq && seq < s.sound
}

func (s *Salvage) has(seq int, time int64) bool {
	at, ok := s.now(seq)
	return ok && s.h.log.At(at).Time == time
}

// takePacked and takeEvent return the number of the line's first event, which is the log's length if it is left out.
func (s *Salvage) takePacked(kind llm.ChunkType, l *line) (int, error) {
	var at Step
	if err := jsonx.Unmarshal(l.Data, &at); err != nil {
		return 0, err
	}
	if err := s.enter(at); err != nil {
		return 0, err
	}
	l.Seq0 = s.h.log.Len()
	return l.Seq0, s.h.readPacked(kind, l)
}

func (s *Salvage) takeEvent(e *Event) (int, error) {
	if err := s.h.upgrade(e); err != nil {
		return 0, err
	}
	message, err := checkData(e, nil)
	if err != nil {
		return 0, err
	}
	keep := true
	switch {
	case e.Op != nil && e.Op.Replace:
		keep = s.fitReplacement(e)
	case spliced.is(e):
		keep = s.fitSplice(e)
	case message == nil:
		if keep, err = s.fitRecord(e); keep {
			keep = s.renumberData(e)
		}
	default:
		err = s.fitMessage(e, message)
	}
	if e.Seq = s.h.log.Len(); err != nil || !keep {
		return e.Seq, err
	}
	return e.Seq, s.h.restore(e)
}

// beginLoss also empties the inbox: what waited there may have been taken since, and must not run again.
func (s *Salvage) beginLoss() {
	turn, open := s.h.turn()
	if !open {
		turn++
	}
	if s.untold, s.lastLoss = true, s.h.log.Len(); s.lostFrom == 0 {
		s.lostFrom = turn
	}
	for _, target := range [...]string{"next-step", "next-turn"} {
		if waiting := s.inbox[target]; waiting > 0 {
			s.add(string(spliced), splice{Target: target, Removed: waiting, Outcome: "canceled"})
		}
	}
	clear(s.inbox)
}

// endLoss notes that the loss at hand, if any, reaches no further than a turn.
func (s *Salvage) endLoss(turn int) {
	var where string
	switch {
	case s.lostFrom == 0:
		return
	case turn < s.lostFrom:
		where = fmt.Sprintf("before turn %d", s.lostFrom)
	case turn == s.lostFrom:
		where = fmt.Sprintf("in turn %d", turn)
	default:
		where = fmt.Sprintf("in turns %d to %d", s.lostFrom, turn)
	}
	if s.lostFrom = 0; len(s.losses) == 0 || s.losses[len(s.losses)-1] != where {
		s.losses = append(s.losses, where)
	}
}

func (s *Salvage) add(kind string, data any) {
	var placement Placement
	if onSurface(kind) {
		placement.Op = appended
	}
	s.h.addOwn(kind, data, s.time, placement)
}

// notice has an id that follows from its place, so that each reading of a damaged log gives the same events.
func (s *Salvage) notice(summary string, text ...string) *llm.Message {
	message := llm.Notice("session-repair", summary, strings.Join(text, "\n"))
	message.ID = fmt.Sprintf("session-repair-%d-%d", s.time, s.h.log.Len())
	return message
}
