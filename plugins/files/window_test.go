package files

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
)

func TestAPageIsTheSameHoweverTheTextIsCutUp(t *testing.T) {
	t.Parallel()
	parts := []string{"a", "é", "😀", "\n", "\n", "\r\n"}
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		w := window{config: Config{ReadMaxLineLength: 3, ReadMaxBytes: 1000}, limit: 1 + r.IntN(5), page: page{Offset: 1 + r.IntN(6)}}
		var text, piece string
		for range r.IntN(40) {
			if piece += parts[r.IntN(len(parts))]; r.IntN(4) == 0 {
				w.add(piece)
				text, piece = text+piece, ""
			}
		}
		w.finish()

		want := page{Offset: w.Offset}
		for line := range strings.Lines(text) {
			if line = strings.TrimRight(line, "\r\n"); len([]rune(line)) > 3 {
				line = string([]rune(line)[:3]) + "... (line truncated to 3 chars)"
			}
			if want.TotalLines++; want.TotalLines >= w.Offset && len(want.Lines) < w.limit {
				want.Lines = append(want.Lines, tool.Line{Number: want.TotalLines, Text: line})
			}
		}
		if !reflect.DeepEqual(w.page, want) {
			t.Fatalf("seed %d, %q: got %+v, want %+v", seed, text, w.page, want)
		}
	}
}

func TestTheReadCardIsRebuiltFromTheLog(t *testing.T) {
	read := (&toolbox{config: defaults}).readTool()
	args := jsonx.Must(readArgs{Path: "a.YML"})
	value := page{Path: "/a.YML", Offset: 7, TotalLines: 9, Lines: []tool.Line{{Number: 7, Text: "1: </content>"}, {Number: 8}}}
	content, _ := read.Output.Render(args, value)
	meta, _ := read.Output.PresentationMeta(args, value)
	card := read.PresentResult(args, tool.Shown{Content: content, Meta: meta})
	if card == nil || !reflect.DeepEqual(card.Lines, value.Lines) || card.Lang != "yaml" || card.TotalLines != 9 {
		t.Errorf("got %+v from %s", card, meta)
	}
	if card := read.PresentResult(args, tool.Shown{Content: []llm.Block{llm.Text("redacted")}, Meta: meta}); card != nil {
		t.Errorf("replaced text got the card %+v", card)
	}
}
