package conformance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/dshtest"
)

// talk is a session, as the loop would keep it.
type talk struct{ llm.Request }

func newTalk() *talk {
	return &talk{llm.Request{
		SessionID: "s", FromLog: true, System: "Be brief.", Messages: []*llm.Message{llm.UserText("hi")},
		Tools: []*llm.ToolSchema{{Name: "read", Parameters: []byte(`{"type":"object"}`)}},
	}}
}

// step has a server answer, gives each call a result, and returns the history that the server saw.
func (c *talk) step(s *server, step any) string {
	s.t.Helper()
	s.play(step)
	request := c.Request
	request.Messages = slices.Clone(c.Messages)
	reply := llm.Collect(s.client.Stream(s.t.Context(), s.route, &request))
	if failure := reply.Reason().Failure; failure != nil {
		s.t.Fatal(failure)
	}
	source := llm.Source{Kind: llm.FromModel, Provider: s.route.Model.Provider, Model: s.route.Model.ID, ReplayState: reply.ReplayState}
	c.add(llm.NewMessage(llm.Assistant, source, reply.Blocks()...))
	for _, block := range reply.Blocks() {
		if block.Type == llm.ToolCallBlock {
			c.add(session.ResultMessage(block.ID, []llm.Block{llm.Text("done")}, false))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.histories[len(s.histories)-1]
}

func (c *talk) add(messages ...*llm.Message) { c.Messages = append(c.Messages, messages...) }

func thinking(thought string) answer {
	return answer{thought: thought, calls: []call{{"call_" + thought, "read", "{}"}}}
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestAReplyGoesBackAsItCame(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		c := newTalk()
		c.step(s, busy)
		c.step(s, thinking("two"))
		want := "user: hi | (hm, so) | assistant: Looking \"😀\"\n | read{\"path\":\"x\"} | list{} | -> done | -> done | (two) | read{} | -> done"
		expect(t, c.step(s, busy), want)

		c.Messages, s.client = c.Messages[:6], s.protocol() // as after a restart
		expect(t, c.step(s, busy), want)
		_, body := s.last(0)
		dshtest.Contains(t, body, map[string]string{
			llm.ChatCompletions: `"encrypted_content"`, llm.OpenAIResponses: `"phase":"commentary"`, llm.AnthropicMessages: `"signature"`,
		}[s.api])
	})
}

func TestThinkingIsSentWhileItsPrefixHolds(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*talk){
		"system prompt": func(c *talk) { c.System += " Please." },
		"tools":         func(c *talk) { c.Tools = append(c.Tools, &llm.ToolSchema{Name: "new"}) },
		"compaction":    func(c *talk) { c.Messages[0] = llm.UserText("A summary.") },
	} {
		t.Run(name, func(t *testing.T) {
			s, c := newServer(t, dialects[2]), newTalk()
			c.step(s, thinking("old"))
			change(c)
			c.step(s, thinking("new"))
			history := c.step(s, busy)
			dshtest.Contains(t, history, "(new)")
			dshtest.Lacks(t, history, "(old)")
			s.last(0)
		})
	}
}

func TestRefusedSealsAreDroppedOnceAndForAll(t *testing.T) {
	t.Parallel()
	for _, d := range dialects[1:] {
		s, c := newServer(t, d), newTalk()
		c.step(s, thinking("old"))
		s.mu.Lock()
		s.salt = "another account"
		s.mu.Unlock()
		c.step(s, answer{calls: []call{{"plain", "read", "{}"}}})
		c.step(s, thinking("new"))
		history := c.step(s, busy)
		dshtest.Contains(t, history, "(new)")
		dshtest.Lacks(t, history, "(old)")
		s.last(1)
	}
}

func TestRedactedAndEmptyThinkingKeepTheirPlaces(t *testing.T) {
	t.Parallel()
	const content = `{"signature":"c2ln","thinking":"","type":"thinking"},{"type":"text","text":"a"},{"type":"redacted_thinking","data":"x"},` +
		`{"type":"tool_use","id":"a","name":"t","input":{}}`
	s, c := newServer(t, dialects[2]), newTalk()
	s.read = func(object, string) ([]string, string, error) { return nil, "", nil }
	c.step(s, status(200, `{"type":"message","stop_reason":"tool_use","content":[`+content+`]}`))
	c.step(s, busy)
	_, body := s.last(0)
	dshtest.Contains(t, body, content)
}

// disturb does to a session one of the things that interruptions, plugins and compaction do.
func disturb(c *talk, random *rand.Rand) {
	foreign := llm.Source{Kind: llm.FromModel, Provider: "gone", ReplayState: []byte(`{"response":{"kind":"pi-ai"}}`)}
	odd := llm.Block{Type: llm.ToolCallBlock, ID: "call|" + strings.Repeat("x", random.IntN(90)), Name: "a.b", Arguments: `{"broken`}
	switch random.IntN(12) {
	case 0:
		c.System += "!"
	case 1:
		c.Messages = slices.Clone(c.Messages[random.IntN(len(c.Messages)):])
	case 2:
		c.add(llm.NewMessage(llm.Assistant, foreign, llm.Block{Type: llm.ReasoningBlock, Text: "alone"}, llm.Text(" ")))
	case 3:
		c.add(llm.NewMessage(llm.Assistant, foreign, odd, odd, llm.Text("after")), llm.UserText("between"), session.ResultMessage(odd.ID, nil, true))
	case 4:
		c.add(session.ResultMessage("unknown", []llm.Block{llm.Text("late")}, false), llm.UserText(" \n"))
	case 5:
		c.add(llm.NewMessage(llm.System, llm.Source{}, llm.Text("A rule.")))
	case 6, 7:
		c.add(llm.UserText("more"))
	}
}

func TestEveryProviderAcceptsWhatOthersLeft(t *testing.T) {
	t.Parallel()
	var servers []*server
	for _, d := range dialects {
		servers = append(servers, newServer(t, d))
	}
	for seed := range uint64(40) {
		random, c := rand.New(rand.NewPCG(seed, 7)), newTalk()
		for s, i := servers[seed%3], 0; i < 15; i++ {
			if disturb(c, random); random.IntN(3) == 0 {
				s = servers[random.IntN(3)]
			}
			c.step(s, []answer{
				busy, thinking(fmt.Sprint("t", i)), {thought: "so", text: []string{"said"}},
				{thought: "cut", calls: busy.calls, long: true}, {thought: "so", text: []string{"\n"}, calls: busy.calls},
			}[random.IntN(5)])
		}
	}
	for _, s := range servers {
		s.last(0)
	}
}

func picture(name string) llm.Block {
	return llm.Block{Type: llm.ImageBlock, Attachment: &llm.Attachment{Name: name, MediaType: "image/png", Bytes: 3}}
}

func showImages(s *server, limits llm.ImageLimits) {
	s.route.Images = &llm.Images{ImageLimits: limits, Load: func(_ context.Context, image *llm.Attachment) (string, []byte, error) {
		if image.Name == "lost" {
			return "", nil, errors.New("it is gone")
		}
		return image.MediaType, []byte("abc"), nil
	}}
}

func TestImages(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		c := newTalk()
		c.add(llm.NewMessage(llm.User, llm.Source{}, picture("pasted"), picture("lost")))
		c.step(s, thinking("look"))
		c.Messages[3] = session.ResultMessage("call_look", []llm.Block{llm.Text("seen"), picture("read")}, false)
		dshtest.Contains(t, c.step(s, busy), `"pasted" is left out: this model takes only text`, `"read" is left out`)

		showImages(s, llm.ImageLimits{MaxBytes: 100, MaxCount: 10, MaxTotalBytes: 1000})
		history := c.step(s, busy)
		_, body := s.last(0)
		if dshtest.Contains(t, history, `"lost" is left out: it is gone`); strings.Count(history, "<image>") != 2 || strings.Count(body, `YWJj"`) != 2 {
			t.Error(history)
		}
	})
}

func TestOldImagesMakeRoomInBatches(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		for _, limits := range []llm.ImageLimits{{MaxBytes: 9, MaxCount: 4, MaxTotalBytes: 999}, {MaxBytes: 9, MaxCount: 99, MaxTotalBytes: 16}} {
			showImages(s, limits)
			c, counts := newTalk(), []int{}
			for range 8 {
				c.add(llm.NewMessage(llm.User, llm.Source{}, picture("p")))
				counts = append(counts, strings.Count(c.step(s, answer{thought: "hm", text: []string{"seen"}}), "<image>"))
			}
			expect(t, fmt.Sprint(counts), "[1 2 3 4 2 3 4 2]")
		}
		s.last(0)
	})
}
