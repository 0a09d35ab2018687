package agents

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
)

// inbox applies a change only once it is logged, and tells listeners after
// releasing its lock, so that they may change it in turn.
type inbox struct {
	agent *liveAgent

	mu     sync.Mutex
	queues map[agent.Target][]*llm.Message
}

// newInbox replays the session's own changes; a fork inherits none.
func newInbox(a *liveAgent) *inbox {
	in := &inbox{agent: a, queues: map[agent.Target][]*llm.Message{}}
	for e := range a.session.Since(a.session.Header().SeedLength, string(agent.Spliced)) {
		if splice, ok := agent.Spliced.Of(e); ok {
			in.apply(in.clamp(splice))
		}
	}
	return in
}

func (in *inbox) clamp(splice agent.Splice) agent.Splice {
	length := len(in.queues[splice.Target])
	splice.Start = min(max(splice.Start, 0), length)
	splice.RemovedCount = min(max(splice.RemovedCount, 0), length-splice.Start)
	return splice
}

func (in *inbox) apply(splice agent.Splice) (removed []*llm.Message) {
	queue, end := in.queues[splice.Target], splice.Start+splice.RemovedCount
	removed = slices.Clone(queue[splice.Start:end])
	in.queues[splice.Target] = slices.Replace(queue, splice.Start, end, splice.Inserted...)
	return removed
}

// change logs and applies the splices that plan makes from the present queues.
// Removed messages are claimed by the given turn or, if that is 0, discarded.
func (in *inbox) change(turn int, plan func() []agent.Splice) ([]*llm.Message, error) {
	removed, inserted, err := in.commit(turn, plan)
	a, gone := in.agent, agent.Discarded
	if turn > 0 {
		gone = agent.Claimed
	}
	for _, message := range removed {
		gone.Emit(a.c, agent.Mail{Subject: a.subject(), Message: message, Turn: turn})
	}
	for _, message := range inserted {
		agent.Inserted.Emit(a.c, agent.Mail{Subject: a.subject(), Message: message})
	}
	return removed, err
}

func (in *inbox) commit(turn int, plan func() []agent.Splice) (removed, inserted []*llm.Message, err error) {
	defer in.agent.session.Hush()()
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, splice := range plan() {
		if err := check(splice); err != nil {
			return removed, inserted, err
		}
		if splice = in.clamp(splice); splice.RemovedCount == 0 && len(splice.Inserted) == 0 {
			continue
		}
		if turn == 0 && splice.RemovedCount > 0 {
			splice.Outcome = "canceled"
		}
		if _, err := agent.Spliced.Append(in.agent.session, splice); err != nil {
			return removed, inserted, err
		}
		removed, inserted = append(removed, in.apply(splice)...), append(inserted, splice.Inserted...)
	}
	return removed, inserted, nil
}

func check(splice agent.Splice) error {
	if splice.Target != agent.NextTurn && splice.Target != agent.NextStep {
		return fmt.Errorf("the inbox has no queue %q, only next-turn and next-step", splice.Target)
	}
	for _, message := range splice.Inserted {
		if message == nil || message.ID == "" || message.Role != llm.User {
			return errors.New("the inbox takes user messages with ids, as createUserMessage makes them")
		}
	}
	return nil
}

func (in *inbox) list(target agent.Target) []*llm.Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.queues[target])
}

func (in *inbox) NextTurn() []*llm.Message { return in.list(agent.NextTurn) }
func (in *inbox) NextStep() []*llm.Message { return in.list(agent.NextStep) }

func (in *inbox) HasPending() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.queues[agent.NextTurn])+len(in.queues[agent.NextStep]) > 0
}

// all is clamped to the length of any queue.
const all = 1 << 30

func (in *inbox) Splice(target agent.Target, start, count int, inserted []*llm.Message) ([]*llm.Message, error) {
	return in.change(0, func() []agent.Splice {
		return []agent.Splice{{Target: target, Start: start, RemovedCount: count, Inserted: inserted}}
	})
}

func (in *inbox) Append(target agent.Target, message *llm.Message) error {
	_, err := in.Splice(target, all, 0, []*llm.Message{message})
	return err
}

func (in *inbox) Prepend(target agent.Target, message *llm.Message) error {
	_, err := in.Splice(target, 0, 0, []*llm.Message{message})
	return err
}

func (in *inbox) Replace(id string, message *llm.Message) (bool, error) { return in.swap(id, message) }
func (in *inbox) Remove(id string) (bool, error)                        { return in.swap(id) }

func (in *inbox) swap(id string, replacement ...*llm.Message) (bool, error) {
	removed, err := in.change(0, func() []agent.Splice {
		for _, target := range [...]agent.Target{agent.NextStep, agent.NextTurn} {
			if i := slices.IndexFunc(in.queues[target], func(m *llm.Message) bool { return m.ID == id }); i >= 0 {
				return []agent.Splice{{Target: target, Start: i, RemovedCount: 1, Inserted: replacement}}
			}
		}
		return nil
	})
	return len(removed) > 0, err
}

func (in *inbox) Clear() error {
	_, err := in.take(0, all)
	return err
}

func (in *inbox) Claim(target agent.Target, turn int) ([]*llm.Message, error) {
	turns := 0
	if target == agent.NextTurn {
		turns = 1
	}
	claimed, err := in.take(max(turn, 1), turns)
	if err == nil {
		in.agent.claimed(target)
	}
	return claimed, err
}

// take removes every next-step message and the first few next-turn ones.
func (in *inbox) take(turn, turns int) ([]*llm.Message, error) {
	return in.change(turn, func() []agent.Splice {
		return []agent.Splice{{Target: agent.NextStep, RemovedCount: all}, {Target: agent.NextTurn, RemovedCount: turns}}
	})
}
