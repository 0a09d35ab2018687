package conformance

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
)

// FuzzReplies holds any response of any protocol to ending once, and each usable one to being sent back as history.
func FuzzReplies(f *testing.F) {
	var servers []*server
	for i, d := range dialects {
		servers = append(servers, newServer(f, d))
		recorder := httptest.NewRecorder()
		writeFrames(recorder, d.frames(answer{text: busy.text, calls: busy.calls}, "")...)
		f.Add(uint8(i), recorder.Body.Bytes())
		recorder = httptest.NewRecorder()
		writeFrames(recorder, d.frames(answer{thought: "hm"}, "seal")[0], d.failure("overloaded_error", "busy"))
		f.Add(uint8(i), recorder.Body.Bytes())
	}
	f.Fuzz(func(t *testing.T, which uint8, response []byte) {
		s := servers[int(which)%len(servers)]
		s.play(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(response) }))
		chunks := slices.Collect(s.client.Stream(t.Context(), s.route, hello()))
		if end := slices.IndexFunc(chunks, func(c llm.Chunk) bool { return c.Type == llm.Finish }); end < 0 || end != len(chunks)-1 {
			t.Fatalf("the first finish is chunk %d of %d", end, len(chunks))
		}
		if reply := llm.Collect(slices.Values(chunks)); reply.Reason().Failure == nil {
			next := hello()
			next.Messages = append(next.Messages, llm.NewMessage(llm.Assistant, llm.Source{Kind: llm.FromModel}, reply.Blocks()...))
			for _, block := range reply.Blocks() {
				if block.Type == llm.ToolCallBlock {
					next.Messages = append(next.Messages, session.ResultMessage(block.ID, []llm.Block{llm.Text("done")}, false))
				}
			}
			next.Messages, next.Tools = append(next.Messages, llm.UserText("more")), newTalk().Tools
			if failure := llm.Collect(s.client.Stream(t.Context(), s.route, next)).Reason().Failure; failure != nil {
				t.Fatal(failure)
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.histories, s.bodies = nil, nil
	})
}
