package agent

import (
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
)

// Target is one of the inbox's two queues.
type Target string

// A next-turn message gets a turn of its own; next-step messages all join the next step.
const (
	NextTurn Target = "next-turn"
	NextStep Target = "next-step"
)

// Inbox holds messages until a step claims them. Every change is logged, so it survives a restart.
//
//dsh:handle
type Inbox interface {
	// NextTurn lists the messages that wait for turns of their own.
	//
	//dsh:property
	NextTurn() []*llm.Message
	// NextStep lists the messages that wait for the next step.
	//
	//dsh:property
	NextStep() []*llm.Message
	// HasPending reports whether either queue holds anything.
	//
	//dsh:property
	HasPending() bool
	// Append adds a message at the end of a queue.
	Append(target Target, message *llm.Message) error
	// Prepend adds a message at the front of a queue.
	Prepend(target Target, message *llm.Message) error
	// Replace swaps a waiting message for another, and reports whether it was there.
	Replace(id string, message *llm.Message) (bool, error)
	// Remove discards a waiting message, and reports whether it was there.
	Remove(id string) (bool, error)
	// Splice discards count messages from start, inserts others there, and returns the discarded.
	Splice(target Target, start, count int, inserted []*llm.Message) ([]*llm.Message, error)
	// Clear discards everything.
	Clear() error
	// Claim takes all next-step messages and, for target next-turn, also the first of that queue.
	Claim(target Target, turn int) ([]*llm.Message, error)
}

// Spliced logs a change of the inbox.
const Spliced session.Kind[Splice] = "agent/inbox/spliced"

// Splice is one change of a queue. Outcome is "canceled" unless a step claimed the removed messages.
type Splice struct {
	Target       Target         `json:"target"`
	Start        int            `json:"start"`
	RemovedCount int            `json:"removedCount,omitzero"`
	Inserted     []*llm.Message `json:"inserted"`
	Outcome      string         `json:"outcome,omitzero"`
}
