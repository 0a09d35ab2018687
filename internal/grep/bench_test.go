package grep

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/walk"
)

// BenchmarkGoSource searches Go's own source tree.
func BenchmarkGoSource(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output() // a build with -trimpath does not know it
	if err != nil {
		b.Fatal(err)
	}
	root := filepath.Join(strings.TrimSpace(string(goroot)), "src")
	for _, c := range []struct{ name, pattern string }{
		{"literal", `ErrUnexpectedEOF`},
		{"hex", `m3fa90c41be27`},
		{"folded", `(?i)LISTENANDSERVE`},
		{"alternation", `ListenAndServe|DialContext|NewRequest`},
		{"expression", `func \(\w+ \*Server\) \w+\(`},
		{"no-literal", `[A-Z]{12}\d{3}`},
	} {
		p, err := Compile(c.pattern)
		if err != nil {
			b.Fatal(err)
		}
		search := func(b *testing.B, opts Options) {
			opts.MaxBytes = 20e6
			if _, err := Search(b.Context(), root, p, opts); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(c.name+"/first", func(b *testing.B) {
			for b.Loop() {
				search(b, Options{})
			}
		})
		b.Run(c.name+"/second", func(b *testing.B) {
			cache := new(walk.Cache)
			for b.Loop() {
				index := NewIndex(64 << 20)
				index.begin(p)
				search(b, Options{Index: index, Files: walk.Options{Cache: cache}})
			}
		})
		b.Run(c.name+"/later", func(b *testing.B) {
			opts := Options{Index: NewIndex(64 << 20), Files: walk.Options{Cache: new(walk.Cache)}}
			search(b, opts)
			search(b, opts)
			for b.Loop() {
				search(b, opts)
			}
			b.ReportMetric(float64(opts.Index.bytes.Load())/(1<<20), "index-MiB")
		})
	}
}
