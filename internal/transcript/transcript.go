// Package transcript turns a conversation into a history that every provider
// accepts, and keeps its encoding from one request of a session to the next.
//
// Whatever the log holds, each tool call has an id of its own and is followed by
// exactly one result. A message is encoded once for as long as the conversation
// only grows, and bytes that have been handed out never change.
package transcript

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/dsh/dsh/core/llm"
)

// keepFor is how long the transcript of a session that sends nothing stays in memory.
const keepFor = time.Minute

// Entry is one message as a protocol should send it.
type Entry struct {
	Role   llm.Role
	Source *llm.Source
	// Content may hold tool calls and results, which must be passed over in favour of Calls.
	Content []llm.Block
	// Calls are the tool calls of an assistant's message.
	Calls []Call
	// AfterResults says that the entry before this one had calls.
	AfterResults bool
	// Before is the transcript up to this entry.
	Before *Transcript
}

// Call is a tool call with its result.
type Call struct {
	// ID is unique in the transcript, and may differ from the block's.
	ID     string
	Block  *llm.Block
	Result *llm.Block
}

// Format is a protocol's encoding of messages. It must be comparable, and equal formats must encode alike.
type Format interface {
	// Append adds an entry to the encoding. It may add nothing.
	Append(dst []byte, entry Entry) []byte
}

// Transcript is the encoded history of one request.
type Transcript struct {
	// Bytes holds the entries one after another.
	Bytes []byte
	// LastReply is where in Bytes the assistant's last entry starts.
	LastReply int
	// Prompted says that Bytes ends with something to answer.
	Prompted bool

	format       Format
	messages     []*llm.Message
	ids          map[string]int // the last suffix tried for each id in use
	afterResults bool
	// provisional says that the last calls lack results which a later request may bring.
	provisional bool
	gallery     gallery
	digest      *xxhash.Digest
	digested    int
}

// Cache keeps one transcript for each active session. The zero value is ready to use.
type Cache struct {
	mu   sync.Mutex
	kept map[string]*shelved
}

// shelved is a transcript between two requests. The runtime holds on to a stopped
// timer for a while, so the timer reaches the transcript only through this.
type shelved struct {
	transcript *Transcript
	expiry     *time.Timer
	unwatch    func() bool
}

// Open returns the request's history. The caller has it to itself until it calls done.
func (c *Cache) Open(ctx context.Context, request *llm.Request, format Format, images *llm.Images) (t *Transcript, done func()) {
	if request.FromLog {
		t = c.take(request.SessionID, nil)
	}
	if !t.leadsTo(request, format) || !t.gallery.admit(ctx, images, request.Messages[len(t.messages):]) {
		t = &Transcript{format: format, ids: map[string]int{}}
		t.gallery.admit(ctx, images, request.Messages)
	}
	t.extend(request.Messages[len(t.messages):])
	t.gallery.load = nil
	return t, func() {
		if request.FromLog && !t.gallery.interrupted {
			c.keep(cmp.Or(request.Lifetime, context.Background()), request.SessionID, t)
		}
	}
}

func (t *Transcript) leadsTo(request *llm.Request, format Format) bool {
	return t != nil && !t.provisional && t.format == format &&
		len(t.messages) <= len(request.Messages) && slices.Equal(t.messages, request.Messages[:len(t.messages)])
}

// take removes a session's transcript; if only is set, that one and no other.
func (c *Cache) take(session string, only *shelved) (t *Transcript) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.kept[session]
	if s == nil || only != nil && s != only {
		return nil
	}
	s.expiry.Stop()
	s.unwatch()
	delete(c.kept, session)
	t, s.transcript, s.unwatch = s.transcript, nil, nil
	return t
}

func (c *Cache) keep(lifetime context.Context, session string, t *Transcript) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kept == nil {
		c.kept = map[string]*shelved{}
	}
	s := &shelved{transcript: t}
	drop := func() { c.take(session, s) }
	s.expiry, s.unwatch = time.AfterFunc(keepFor, drop), context.AfterFunc(lifetime, drop)
	c.kept[session] = s
}

// Uses reports whether a call in the history has this id.
func (t *Transcript) Uses(id string) bool { return t.ids[id] > 0 }

// Digest identifies Bytes as they are now. Each byte is hashed once.
func (t *Transcript) Digest() uint64 {
	if t.digest == nil {
		t.digest = xxhash.New()
	}
	_, _ = t.digest.Write(t.Bytes[t.digested:]) // it never fails
	t.digested = len(t.Bytes)
	return t.digest.Sum64()
}

func (t *Transcript) extend(messages []*llm.Message) {
	t.messages = append(t.messages, messages...)
	for len(messages) > 0 {
		end := 1
		for end < len(messages) && messages[end].Role != llm.Assistant {
			end++
		}
		t.addStep(messages[:end])
		messages = messages[end:]
	}
}

// addStep adds a message with all that follows it up to the assistant's next.
// Results move up to their calls; one that answers no call becomes plain text.
func (t *Transcript) addStep(messages []*llm.Message) {
	calls := t.callsOf(messages[0])
	waiting := make(map[string][]*Call, len(calls))
	for i := range calls {
		waiting[calls[i].Block.ID] = append(waiting[calls[i].Block.ID], &calls[i])
	}
	entries := make([]Entry, len(messages))
	for i, message := range messages {
		entries[i] = Entry{Role: message.Role, Source: &message.Source, Content: message.Content}
		for j := range message.Content {
			result := &message.Content[j]
			if result.Type != llm.ToolResultBlock {
				continue
			}
			if queue := waiting[result.ToolCallID]; len(queue) > 0 {
				queue[0].Result, waiting[result.ToolCallID] = result, queue[1:]
			} else {
				entries[i].Content = slices.Concat(entries[i].Content, []llm.Block{llm.Text("Result of an earlier tool call:\n")}, result.Content)
			}
		}
	}
	t.provisional = false
	for i := range calls {
		if calls[i].Result == nil {
			t.provisional = true
			calls[i].Result = &llm.Block{Type: llm.ToolResultBlock, IsError: true, Content: []llm.Block{llm.Text("No result was recorded for this call.")}}
		}
	}
	entries[0].Calls = calls
	for _, entry := range entries {
		before := len(t.Bytes)
		entry.AfterResults, entry.Before = t.afterResults, t
		if t.Bytes = t.format.Append(t.Bytes, entry); len(t.Bytes) > before {
			t.afterResults = len(entry.Calls) > 0
			if t.Prompted = t.afterResults || entry.Role != llm.Assistant; entry.Role == llm.Assistant {
				t.LastReply = before
			}
		}
	}
}

func (t *Transcript) callsOf(message *llm.Message) (calls []Call) {
	for i := range message.Content {
		if block := &message.Content[i]; block.Type == llm.ToolCallBlock && message.Role == llm.Assistant {
			calls = append(calls, Call{ID: t.claim(cmp.Or(block.ID, "call")), Block: block})
		}
	}
	return calls
}

// claim returns id, with a suffix if it is in use. It depends on the history alone, so prompt caches keep hitting.
func (t *Transcript) claim(id string) string {
	unique := id
	for t.Uses(unique) {
		t.ids[id]++
		unique = id + "_" + strconv.Itoa(t.ids[id])
	}
	t.ids[unique] = 1
	return unique
}
