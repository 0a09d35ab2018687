package session_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/session/storetest"
	"github.com/dsh/dsh/kernel"
)

var check = storetest.Check

func script(t testing.TB, c *kernel.Context, writer session.Writer) *storetest.Script {
	return &storetest.Script{T: t, Session: session.Open(c, session.NewHistory(session.Header{ID: "s"}), writer)}
}

func inMemory(t testing.TB) *storetest.Script { return script(t, storetest.Context(t), nil) }

func replacing(start, end int, sources ...int) session.Placement {
	return session.Placement{Sources: sources, Op: &session.SurfaceOp{Replace: true, Start: start, End: end}}
}

func texts(messages []*llm.Message) (all []string) {
	for _, m := range messages {
		all = append(all, llm.TextOf(m.Content))
	}
	return all
}

func types(s *storetest.Script, from int) (all []string) {
	for e := range s.Since(from) {
		all = append(all, e.Type)
	}
	return all
}

func equal[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAppendRefusesWhatCouldNotBeReadBack(t *testing.T) {
	s := inMemory(t)
	prompt := s.Ask("hello").Seq
	result := s.Use("output").Seq
	user := llm.UserText("x")
	const answer = `{"turn":1,"step":1,"message":{"id":"m","role":"user","source":{"kind":"tool","callId":"c"},"content":[%s]}}`
	raw := func(format string, args ...any) jsontext.Value { return fmt.Appendf(nil, format, args...) }
	for name, c := range map[string]struct {
		kind  string
		data  any
		place session.Placement
	}{
		"no type":                {"", 1, session.Placement{}},
		"a packed line's type":   {"text-chunks", 1, session.Placement{}},
		"a retired type":         {"mode/set", 1, session.Placement{}},
		"broken JSON":            {"mine", raw(`{"a":`), session.Placement{}},
		"nesting at the limit":   {"mine", raw("%s", strings.Repeat("[", 10_000)+strings.Repeat("]", 10_000)), session.Placement{}},
		"sources on no message":  {"mine", 1, session.Placement{Sources: []int{0}}},
		"no message":             {"user/message", raw(`null`), session.Placement{}},
		"no id":                  {"user/message", raw(`{"role":"user","content":[],"source":{"kind":"user"}}`), session.Placement{}},
		"no content":             {"user/message", raw(`{"id":"m","role":"user","source":{"kind":"user"}}`), session.Placement{}},
		"the wrong role":         {"assistant/message", session.Reply{Message: user}, session.Placement{}},
		"another call's result":  {"tool/result", raw(answer, `{"type":"tool-result","toolCallId":"d","content":[]}`), session.Placement{}},
		"a result lacks content": {"tool/result", raw(answer, `{"type":"tool-result","toolCallId":"c"}`), session.Placement{}},
		"a later source":         {"user/message", user, session.Placement{Sources: []int{s.Seq()}}},
		"a source twice":         {"user/message", user, session.Placement{Sources: []int{1, 0, 1}}},
		"off the surface":        {"user/message", user, replacing(0, prompt, 0, prompt)},
		"backwards":              {"user/message", user, replacing(result, prompt, prompt, result)},
		"a node is not cited":    {"user/message", user, replacing(prompt, result, prompt, result)},
		"a different result":     {"tool/result", raw(answer, `{"type":"tool-result","toolCallId":"c","content":[]}`), replacing(result, result, result)},
		"a result for a prompt":  {"tool/result", raw(answer, `{"type":"tool-result","toolCallId":"c","content":[]}`), replacing(prompt, prompt, prompt)},
		"a turn in a turn":       {"turn/start", session.Turn{Turn: 2}, session.Placement{}},
		"an error without one":   {"turn/end", raw(`{"turn":1,"reason":{"kind":"error"}}`), session.Placement{}},
		"a header without model": {"request/header", session.HeaderChange{Reason: "initial"}, session.Placement{}},
	} {
		before := s.Seq()
		if _, err := s.Append(c.kind, c.data, c.place); err == nil || s.Seq() != before {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestJSONFromOtherLanguagesIsLoggedOnOneLine(t *testing.T) {
	s := inMemory(t)
	message := `{"id": "m", "role": "user",` + "\n" + `"content": [{"type":"text","text":"hi"}], "source": {"kind":"mine","x":1}}`
	known, err := s.Append("user/message", jsontext.Value(message), session.Placement{})
	check(t, err)
	own, err := s.Append("mine/note", nil, session.Placement{})
	check(t, err)
	equal(t, []bool{known.Ignorable, own.Ignorable, strings.Contains(string(known.Data), "\n")}, false, true, false)
	equal(t, texts(s.DeriveMessages()), "hi")
}

func TestReplacementsGoByPositionAndSpareEarlierSnapshots(t *testing.T) {
	s := inMemory(t)
	place := func(text string, placement session.Placement) int {
		e, err := session.UserMessage.Place(s.Session, llm.UserText(text), placement)
		check(t, err)
		return e.Seq
	}
	a, b, c, d := place("a", session.Placement{}), place("b", session.Placement{}), place("c", session.Placement{}), place("d", session.Placement{})
	before := s.DeriveMessages()
	ab := place("ab", replacing(a, b, b, a))
	abc := place("abc", replacing(ab, c, ab, c))
	equal(t, texts(s.DeriveMessages()), "abc", "d")
	equal(t, s.Surface().Nodes, abc, d)
	equal(t, texts(before), "a", "b", "c", "d")
	equal(t, []int{s.Rewrites(), s.Nodes()[0].Seq}, 2, abc)
}

func TestAPrunedResultKeepsFieldsThatGoWouldDrop(t *testing.T) {
	s := inMemory(t)
	original, err := s.Append("tool/result", jsontext.Value(`{"turn":1,"step":1,"later":true,"message":{"id":"m","role":"user",
		"source":{"kind":"tool","callId":"c"},"content":[{"type":"tool-result","toolCallId":"c","isError":false,"content":[]}]}}`), session.Placement{})
	check(t, err)
	result, _ := session.ToolResult.Of(original)
	result.Message.Content[0].Content = []llm.Block{llm.Text("short")}
	pruned, err := session.ToolResult.Place(s.Session, result, replacing(0, 0, 0))
	check(t, err)
	for _, part := range []string{`"isError":false`, `"later":true`, `"short"`} {
		if !strings.Contains(string(pruned.Data), part) {
			t.Errorf("%s lacks %s", pruned.Data, part)
		}
	}
}

func TestEndTurnAnswersOpenCalls(t *testing.T) {
	s := inMemory(t)
	s.Ask("hello")
	s.Use("done")
	s.Reply("", "started", "waiting")
	call, from := s.Call("started"), s.Seq()
	check(t, s.EndTurn(session.Ending{Kind: session.Aborted, Cause: &session.Cause{Kind: "user"}}))
	check(t, s.EndTurn(session.Ending{}))
	equal(t, types(s, from), "tool/result", "tool/result", "step/end", "turn/end")
	events := s.Events()[from:]
	first, _ := session.ToolResult.Of(events[0])
	second, _ := session.ToolResult.Of(events[1])
	equal(t, []string{first.Error.Code, second.Error.Code, second.Message.ID},
		"TOOL_OUTCOME_UNKNOWN", "TOOL_NOT_STARTED", fmt.Sprint("interrupted-tool-result-waiting-", from+1))
	equal(t, events[0].Sources, call.Seq)
}

func TestListenersHearEventsInOrderAndMayAppend(t *testing.T) {
	c := storetest.Context(t)
	s := script(t, c, nil)
	session.Appended.On(c, func(a session.Appendix) {
		if a.Event.Type == "ping" {
			_, err := s.Append("pong", nil, session.Placement{})
			check(t, err)
		}
	})
	heard := 0
	session.Appended.On(c, func(a session.Appendix) {
		if a.Event.Seq != heard {
			t.Errorf("heard event %d in place of %d", a.Event.Seq, heard)
		}
		heard++
	})
	var appenders sync.WaitGroup
	for range 4 {
		appenders.Go(func() {
			for range 200 {
				release := s.Hush()
				_, err := s.Append("ping", nil, session.Placement{})
				release()
				_, also := session.AssistantChunk.Append(s.Session, session.Chunk{Chunk: llm.Chunk{Type: llm.TextDelta, Text: "x"}})
				if err != nil || also != nil {
					t.Error(err, also)
				}
			}
		})
	}
	appenders.Wait()
	equal(t, []int{heard, s.Seq()}, 2400, 2400)
}

// disk is a writer that a test can fill up and watch.
type disk struct {
	full   bool
	synced int
}

func (d *disk) Write(log session.Log, durability session.Durability) error {
	if d.full {
		return syscall.ENOSPC
	}
	if durability == session.Synced {
		d.synced = log.Len()
	}
	return nil
}
func (*disk) Delay() time.Duration { return time.Hour }
func (*disk) Close() error         { return nil }

func TestNobodyHearsOfATurnsEndBeforeItIsSynced(t *testing.T) {
	c, d := storetest.Context(t), &disk{}
	s := script(t, c, d)
	var ends []bool
	session.Appended.On(c, func(a session.Appendix) {
		if a.Event.Type == "turn/end" {
			ends = append(ends, d.synced > a.Event.Seq)
		}
	})
	s.Turn("one")
	s.Ask("two")
	_, err := s.Append("turn/end", jsontext.Value(`{"turn":2,"reason":{"kind":"completed"}}`), session.Placement{})
	check(t, err)
	equal(t, ends, true, true)
}

func TestAFullDiskStopsTheTurnUntilThereIsRoom(t *testing.T) {
	d := &disk{}
	s := script(t, storetest.Context(t), d)
	s.Ask("one")
	d.full = true
	if err := s.Commit(session.Written); !errors.Is(err, session.ErrNotSaved) {
		t.Errorf("Commit gave %v", err)
	}
	refused := s.Seq()
	_, err := s.Append("mine", nil, session.Placement{})
	if !errors.Is(err, session.ErrNotSaved) || !errors.Is(err, syscall.ENOSPC) || s.Seq() != refused {
		t.Errorf("an append after a failed write gave %v", err)
	}
	if err := s.EndTurn(session.Ending{Kind: session.Completed}); !errors.Is(err, session.ErrNotSaved) {
		t.Errorf("EndTurn gave %v", err)
	}
	if end, _ := session.TurnEnd.Latest(s.Session); end.Reason.Kind != session.Errored || end.Reason.Error.Code != "SESSION_NOT_SAVED" {
		t.Errorf("a turn that is not on disk ended as %+v", end.Reason)
	}
	d.full = false
	s.Turn("two")
	equal(t, []int{d.synced}, s.Seq())
}

func TestACursorLosesNothing(t *testing.T) {
	s := inMemory(t)
	cursor, followed := s.Follow(0), make(chan string)
	go func() {
		var text []byte
		events, err := cursor.Next(context.Background())
		for ; err == nil; events, err = cursor.Next(context.Background()) {
			for e := range events {
				text = e.AppendLine(text)
			}
		}
		followed <- fmt.Sprint(string(text), err)
	}()
	s.Turn(strings.Repeat("word ", 10_000))
	check(t, s.Close())
	if <-followed != fmt.Sprint(storetest.Lines(s.Log()), session.ErrClosed) {
		t.Error("the cursor gave other events than the log has")
	}
	if _, err := s.BeginTurn(); !errors.Is(err, session.ErrClosed) {
		t.Errorf("a closed session gave %v", err)
	}
}

func TestAFoldSeesEachEventOnce(t *testing.T) {
	turns := session.Fold[[]int]{Kinds: []string{"turn/start"}, Apply: func(seen *[]int, e *session.Event) {
		start, _ := session.TurnStart.Of(e)
		*seen = append(*seen, start.Turn)
	}}
	s, other := inMemory(t), inMemory(t)
	s.Turn("one")
	equal(t, turns.Of(s.Session), 1)
	s.Turn("two")
	equal(t, turns.Of(s.Session), 1, 2)
	equal(t, turns.Of(s.Session), 1, 2)
	equal(t, turns.Of(other.Session))
}

func BenchmarkAppendFragment(b *testing.B) {
	s := inMemory(b)
	chunk := session.Chunk{Step: session.Step{Turn: 1, Step: 1}, Chunk: llm.Chunk{Type: llm.TextDelta, Text: "word "}}
	b.ReportAllocs()
	for b.Loop() {
		_, err := session.AssistantChunk.Append(s.Session, chunk)
		if err != nil {
			b.Fatal(err)
		}
	}
}

func TestReadingFromOutsideTheLog(t *testing.T) {
	s := inMemory(t)
	if page := s.EventPage(-1, 10); string(page) != "[]" {
		t.Errorf("an empty log has the page %s", page)
	}
	s.Turn("one")
	if before, after := s.EventsFrom(-1), s.EventsFrom(s.Seq()+1); len(before) != s.Seq() || len(after) != 0 {
		t.Errorf("of %d events, got %d from before the start and %d from after the end", s.Seq(), len(before), len(after))
	}
}
