package texts_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/dsh/dsh/dshtest"
)

// BenchmarkSearch looks through 5,000 sessions, each a copy of one with ten reads of 3 KB, for a text that none holds.
func BenchmarkSearch(b *testing.B) {
	w := dshtest.New(b)
	var replies []dshtest.Reply
	for i := range 10 {
		var text strings.Builder
		for line := range 100 {
			fmt.Fprintf(&text, "Line %d holds the Value %x\n", line, (i+line)*2654435761%1000003)
		}
		replies = append(replies, dshtest.Call("read", dshtest.Args{"file_path": w.Write(fmt.Sprint(i), text.String())}))
	}
	w.Task(append(replies, dshtest.Say("done"))...)
	logs, _ := filepath.Glob(filepath.Join(w.Home, "sessions", "*", "*", "*.zstd"))
	decoder, _ := zstd.NewReader(nil)
	encoder, _ := zstd.NewWriter(nil)
	lines, err := decoder.DecodeAll([]byte(w.Read(logs[0])), nil)
	if err != nil {
		b.Fatal(err)
	}
	header, events, _ := strings.Cut(string(lines), "\n")
	dir, frames := filepath.Dir(logs[0]), encoder.EncodeAll([]byte(events), nil)
	for i := range 5000 {
		id := fmt.Sprint("copy-", i)
		first := encoder.EncodeAll([]byte(strings.Replace(header, filepath.Base(dir), id, 1)+"\n"), nil)
		w.Write(filepath.Join(filepath.Dir(dir), id, filepath.Base(logs[0])), string(first)+string(frames))
	}
	b.SetBytes(int64(5000 * len(lines)))
	for b.Loop() {
		dshtest.Contains(b, w.Run("sessions", "search", "heron").Stderr(), "no session holds")
	}
}
