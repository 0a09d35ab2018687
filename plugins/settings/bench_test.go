package settings

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/dsh/dsh/dshtest"
)

func BenchmarkSettings(b *testing.B) {
	for _, relays := range []int{1, 1000, 10000} {
		var text strings.Builder
		text.WriteString("demo:\n  relays:\n")
		for i := range relays {
			fmt.Fprintf(&text, "    r%d:\n      baseURL: https://r%d.example.com # note\n", i, i)
		}
		w, old := dshtest.New(b), time.Now().Add(-time.Hour)
		check(b, os.Chtimes(w.WriteHome("settings.yaml", text.String()), old, old))
		s, err := start(b, w, nil)
		check(b, err)
		b.Run(fmt.Sprint("read/", relays), func(b *testing.B) {
			for b.Loop() {
				s.current()
			}
		})
		b.Run(fmt.Sprint("write/", relays), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				check(b, s.Update(b.Context(), "demo", object{"limit": i}, nil))
			}
		})
	}
}
