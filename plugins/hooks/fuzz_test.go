package hooks

import (
	"strings"
	"testing"
)

// FuzzParse holds any file of hooks to being read or named in the error.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"hooks":{"PreToolUse":[{"matcher":"Bash|Edit.*","hooks":[{"type":"command","command":"true","timeout":1.5}]}],"Stop":[{"hooks":[]}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := parse(&source{path: "the.json"}, data)
		for _, fault := range []error{err, read.faults} {
			if fault != nil && !strings.Contains(fault.Error(), "the.json") {
				t.Fatal(fault)
			}
		}
	})
}
