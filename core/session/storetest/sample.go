package storetest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Context returns the root of a tree that ends with the test.
func Context(t testing.TB) *kernel.Context {
	k := kernel.New(slog.New(slog.DiscardHandler))
	t.Cleanup(func() { Check(t, k.Close(context.Background())) })
	return k.Root()
}

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Script writes a conversation as a loop would, ending the test at an error.
type Script struct {
	T testing.TB
	*session.Session
	step session.Step
}

func (s *Script) log(e *session.Event, err error) *session.Event {
	s.T.Helper()
	Check(s.T, err)
	return e
}

// Ask begins a turn with a prompt.
func (s *Script) Ask(prompt string) *session.Event {
	turn, err := s.BeginTurn()
	Check(s.T, err)
	s.step = session.Step{Turn: turn, Step: 1}
	s.log(session.StepStart.Append(s.Session, s.step))
	return s.log(session.UserMessage.Append(s.Session, llm.UserText(prompt)))
}

// Reply streams a message a word at a time, with a tool call for each id.
func (s *Script) Reply(text string, calls ...string) *session.Event {
	seqs := []int{}
	send := func(chunk llm.Chunk) {
		seqs = append(seqs, s.log(session.AssistantChunk.Append(s.Session, session.Chunk{Step: s.step, Chunk: chunk})).Seq)
	}
	blocks := []llm.Block{llm.Text(text)}
	send(llm.Chunk{Type: llm.BlockStart, BlockType: llm.TextBlock})
	for word := range strings.SplitAfterSeq(text, " ") {
		send(llm.Chunk{Type: llm.TextDelta, Text: word})
	}
	for i, id := range calls {
		for _, part := range []string{`{"path"`, `:"a.go`, `"}`} {
			send(llm.Chunk{Type: llm.ToolCallDelta, Index: i + 1, ID: id, Name: "read", ArgumentsDelta: part})
		}
		blocks = append(blocks, llm.Block{Type: llm.ToolCallBlock, ID: id, Name: "read", Arguments: `{"path":"a.go"}`})
		send(llm.Chunk{Type: llm.BlockEnd, Index: i + 1, Block: &blocks[i+1]})
	}
	send(llm.Chunk{Type: llm.UsageReport, Usage: &llm.Usage{InputTokens: 10, OutputTokens: 5}})
	send(llm.Chunk{Type: llm.Finish, Reason: &llm.FinishReason{Kind: llm.Stop}})
	message := llm.NewMessage(llm.Assistant, llm.Source{Kind: llm.FromModel, Provider: "p", Model: "m"}, blocks...)
	reply := session.Reply{Step: s.step, Message: message}
	return s.log(session.AssistantMessage.Place(s.Session, reply, session.Placement{Sources: seqs}))
}

// Call logs that a tool is about to run.
func (s *Script) Call(id string) *session.Event {
	return s.log(session.ToolCall.Append(s.Session, session.Call{Step: s.step, CallID: id, Name: "read", Arguments: "{}"}))
}

// Use logs a whole step with one tool call, committing before the tool runs, and begins the next.
func (s *Script) Use(output string) *session.Event {
	id := fmt.Sprint("call-", s.Seq())
	s.Reply("", id)
	call := s.Call(id)
	Check(s.T, s.Commit(session.Written))
	result := session.Result{Step: s.step, Message: session.ResultMessage(id, []llm.Block{llm.Text(output)}, false)}
	e := s.log(session.ToolResult.Place(s.Session, result, session.Placement{Sources: []int{call.Seq}}))
	s.log(session.StepEnd.Append(s.Session, s.step))
	s.step.Step++
	s.log(session.StepStart.Append(s.Session, s.step))
	return e
}

// Turn logs a whole turn with one tool call.
func (s *Script) Turn(prompt string) {
	s.Ask(prompt)
	s.Use("line one\n\t\"三行\" \x1b[0m")
	s.Reply("the answer to " + prompt)
	Check(s.T, s.EndTurn(session.Ending{Kind: session.Completed}))
}

// Lines gives a log as text, one event a line, for comparing.
func Lines(log session.Log) string {
	var text []byte
	for e := range log.Since(0) {
		text = e.AppendLine(text)
	}
	return string(text)
}
