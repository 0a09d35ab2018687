package session

import (
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// A salvaged event may follow on, or refer to, events that are lost. The
// methods here make it fit, and those that return a bool say whether it is kept.

const spliced Kind[splice] = "agent/inbox/spliced"

// splice is a change of the agent's inbox.
type splice struct {
	Target   string           `json:"target"`
	Start    int              `json:"start"`
	Removed  int              `json:"removedCount,omitzero"`
	Inserted []jsontext.Value `json:"inserted"`
	Outcome  string           `json:"outcome,omitzero"`
}

func (s *Salvage) fitSplice(e *Event) bool {
	stored, ok := spliced.Of(e)
	waiting, change := s.inbox[stored.Target], stored
	change.Start = max(0, min(change.Start, waiting))
	change.Removed = max(0, min(change.Removed, waiting-change.Start))
	if s.inbox[change.Target] += len(change.Inserted) - change.Removed; change.Start != stored.Start || change.Removed != stored.Removed {
		e.Data = jsonx.Must(change)
	}
	return ok && change.Removed+len(change.Inserted) > 0
}

// step returns the step that is open, if any.
func (s *Salvage) step() (Step, bool) {
	start := s.h.latest[string(StepStart)]
	at, _ := StepStart.Of(start)
	return at, later(start, s.h.latest[string(StepEnd)])
}

func (s *Salvage) closeStep() {
	if turn, open := s.h.turn(); open {
		s.h.closeStep(turn, s.time)
	}
}

// enterTurn and enter see to it that a turn or a step is the open one.
func (s *Salvage) enterTurn(number int) error {
	if number < 1 {
		return errors.New("turns count from 1")
	}
	s.endLoss(number)
	if turn, open := s.h.turn(); !open || turn != number {
		s.h.Repair()
		s.add(string(TurnStart), Turn{number})
	}
	return nil
}

func (s *Salvage) enter(at Step) error {
	if err := s.enterTurn(at.Turn); err != nil {
		return err
	}
	if step, open := s.step(); !open || step != at {
		s.closeStep()
		s.add(string(StepStart), at)
	}
	return nil
}

func (s *Salvage) unanswered() []openCall {
	if _, open := s.step(); !open {
		return nil
	}
	return s.h.unanswered(s.h.latest[string(StepStart)].Seq)
}

func (s *Salvage) awaits(callID string) bool {
	return slices.ContainsFunc(s.unanswered(), func(c openCall) bool { return c.id == callID })
}

func (s *Salvage) fitRecord(e *Event) (keep bool, err error) {
	var at Step
	_ = jsonx.Unmarshal(e.Data, &at) // a record that should have a turn and has none is refused below
	switch e.Type {
	case string(TurnStart):
		s.endLoss(at.Turn - 1)
		s.h.Repair()
	case string(TurnEnd), string(StepStart):
		err = s.enterTurn(at.Turn)
		s.closeStep()
	case string(StepEnd):
		if err = s.enter(at); s.answerCalls() {
			return false, err
		}
	case string(AssistantChunk):
		err = s.enter(at)
	case string(ToolCall):
		call, _ := ToolCall.Of(e)
		if err = s.enter(at); !s.awaits(call.CallID) {
			s.orphans[call.CallID] = call
			return false, err
		}
	}
	return true, err
}

func (s *Salvage) fitMessage(e *Event, message *llm.Message) error {
	var data Result // a reply has its step in the same place
	if !UserMessage.is(e) {
		if err := jsonx.Unmarshal(e.Data, &data); err != nil {
			return err
		}
		if err := s.enter(data.Step); err != nil {
			return err
		}
	}
	e.Sources = s.survivors(e.Sources)
	if ToolResult.is(e) && s.awaits(message.Source.CallID) {
		return nil
	}
	if s.answerCalls() && !UserMessage.is(e) {
		s.add(string(StepStart), data.Step)
	}
	if s.untold {
		s.untold = false
		s.add(string(UserMessage), s.notice("Part of the conversation was lost to damage in the log", lossNotice))
	}
	if ToolResult.is(e) { // no provider takes a result without its call
		call := s.orphans[message.Source.CallID]
		notice := s.notice("The result of a call that was lost", orphanNotice, call.Name+" "+call.Arguments)
		notice.Content = append(notice.Content, message.Content[0].Content...)
		e.Type, e.Data, e.Sources = string(UserMessage), jsonx.Must(notice), nil
	}
	return nil
}

// survivors returns the present numbers of the stored events that were not lost, or nil.
func (s *Salvage) survivors(seqs []int) (kept []int) {
	for _, seq := range seqs {
		if at, ok := s.now(seq); ok {
			kept = append(kept, at)
		}
	}
	return kept
}

// remains returns the nodes that are left of a replaced stretch, with those that the repair put among them.
func (s *Salvage) remains(from, to int, cited []int) (seqs []int) {
	cited, nodes := s.survivors(cited), s.h.surface.nodes
	slices.Sort(cited)
	start, end := len(nodes), -1
	first, last := s.survivors([]int{from}), s.survivors([]int{to})
	for i, node := range nodes {
		if _, is := slices.BinarySearch(cited, node.Seq); is {
			if start, end = min(start, i), i; slices.Contains(first, node.Seq) {
				start = i
			}
			if slices.Contains(last, node.Seq) {
				break
			}
		}
	}
	if end < 0 {
		return nil
	}
	// A call and its results go together, unless one result alone is replaced.
	for from != to && start > 0 && ToolResult.is(nodes[start].Event) {
		start--
	}
	for (from != to || !ToolResult.is(nodes[start].Event)) && end+1 < len(nodes) && ToolResult.is(nodes[end+1].Event) {
		end++
	}
	for _, node := range nodes[start : end+1] {
		seqs = append(seqs, node.Seq)
	}
	return seqs
}

// answerCalls closes a step whose results were lost, and reports whether there was one.
func (s *Salvage) answerCalls() bool {
	lost := len(s.unanswered()) > 0
	if lost {
		s.closeStep()
	}
	return lost
}

func (s *Salvage) fitReplacement(e *Event) bool {
	s.answerCalls()
	seqs := s.remains(e.Op.Start, e.Op.End, e.Sources)
	if e.Sources = append(s.survivors(e.Sources), seqs...); len(seqs) == 0 {
		// A summary is then all that is left of its stretch.
		e.Op = appended
		return UserMessage.is(e)
	}
	slices.Sort(e.Sources)
	e.Op, e.Sources = &SurfaceOp{true, seqs[0], seqs[len(seqs)-1]}, slices.Compact(e.Sources)
	return !ToolResult.is(e) || ToolResult.is(s.h.log.At(seqs[0]))
}

// renumberData rewrites the references that the format has in the data of records.
func (s *Salvage) renumberData(e *Event) bool {
	type stretch struct {
		Start int `json:"start"`
		End   int `json:"end"`
	}
	var refers struct {
		Messages []int    `json:"messageSeqs"`
		Source   *int     `json:"sourceEventSeq"`
		Range    *stretch `json:"shadowedRange"`
		Shadowed []int    `json:"shadowedSeqs"`
	}
	if jsonx.Unmarshal(e.Data, &refers) != nil || refers.Messages == nil && refers.Source == nil && refers.Range == nil {
		return true
	}
	data := objectOf(e.Data)
	switch {
	case refers.Range != nil:
		s.answerCalls()
		seqs := s.remains(refers.Range.Start, refers.Range.End, refers.Shadowed)
		if len(seqs) == 0 {
			return false
		}
		data["shadowedRange"], data["shadowedSeqs"] = jsonx.Must(stretch{seqs[0], seqs[len(seqs)-1]}), jsonx.Must(seqs)
	case refers.Source != nil:
		delete(data, "sourceEventSeq")
		if at, ok := s.now(*refers.Source); ok {
			data["sourceEventSeq"] = jsonx.Must(at)
		}
	default:
		data["messageSeqs"] = jsonx.Must(s.survivors(refers.Messages))
	}
	e.Data = jsonx.Must(data)
	return true
}
