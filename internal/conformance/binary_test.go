package conformance

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

// world has a provider named after each server's protocol.
func world(t *testing.T, servers ...*server) *dshtest.World {
	w, settings := dshtest.New(t), "llm-pi-ai:\n  providers:\n"
	for _, s := range servers {
		settings += fmt.Sprintf("    %s: {api: %[1]s, baseURL: %q, apiKey: %s, models: [{id: claude-like, input: [text, image]}, {id: blind}]}\n", s.api, s.route.BaseURL, key)
	}
	w.WriteHome("settings.yaml", settings)
	return w
}

func run(t *testing.T, w *dshtest.World, args ...string) string {
	t.Helper()
	process := w.Run(append([]string{"run"}, args...)...)
	if process.ExitCode() != 0 {
		t.Fatal(process)
	}
	return process.Stdout()
}

func TestASessionMovesBetweenProviders(t *testing.T) {
	t.Parallel()
	servers := []*server{newServer(t, dialects[0]), newServer(t, dialects[1]), newServer(t, dialects[2])}
	w := world(t, servers...)
	w.Write("note.txt", "green")
	run(t, w, "--model", servers[0].api+"/claude-like", "begin")
	for i, at := range []int{2, 1, 0, 2, 2} {
		s, thought := servers[at], fmt.Sprint("thought", i)
		s.play(answer{thought: thought, calls: []call{{"same", "read", `{"file_path":"note.txt"}`}}})
		expect(t, run(t, w, "--continue", "--model", s.api+"/claude-like", "again"), "ok\n")
		if history, _ := s.last(0); strings.Count(history, "green") != i+1 || !strings.Contains(history, thought) {
			t.Errorf("%s saw %s", s.api, history)
		}
	}
	history, body := servers[2].last(0)
	dshtest.Contains(t, history, "thought0", "thought3")
	dshtest.Lacks(t, history, "thought1", "thought2")
	expect(t, fmt.Sprint(strings.Count(body, "cache_control")), "4")

	w.Disable("tool-fs")
	if process := w.With("--continue").Attempt(); process.ExitCode() != 0 {
		t.Fatal(process)
	}
	history, _ = servers[2].last(0)
	dshtest.Lacks(t, history, "thought")
}

func TestReadImage(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		w := world(t, s)
		var file bytes.Buffer
		if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 4096, 64))); err != nil {
			t.Fatal(err)
		}
		w.Write("wide.png", file.String())
		w.Write("fake.png", "words")
		secret := w.WriteHome(".private/key.png", file.String())
		look := func(path string) call { return call{"a", "read_image", fmt.Sprintf(`{"file_path":%q}`, path)} }
		s.play(answer{calls: []call{look("wide.png")}}, answer{calls: []call{look("fake.png")}}, answer{calls: []call{look(secret)}})
		run(t, w, "--model", s.api+"/claude-like", "look")
		history, _ := s.last(0)
		dshtest.Contains(t, history, "2048x32, scaled from 4096x64", "fake.png is not a PNG", "sandbox")
		expect(t, fmt.Sprint(strings.Count(history, "<image>")), "1")

		run(t, w, "--continue", "--model", s.api+"/blind", "and now?")
		history, _ = s.last(0)
		dshtest.Contains(t, history, `"wide.png" is left out: this model takes only text`)
		run(t, w, "--model", s.api+"/blind", "anew")
		_, body := s.last(0)
		dshtest.Lacks(t, body, "read_image")
	})
}
