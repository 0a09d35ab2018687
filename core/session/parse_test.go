package session_test

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/core/session/storetest"
)

// A space before a line changes nothing but the way in which it is decoded.
func FuzzCommonLinesReadAsAnyOther(f *testing.F) {
	for _, rest := range []string{
		`1,"time":2,"data":{"a":"}"}}`, `1,"time":2,"data":{},"ignorable":true}`, `1,"time":2,"data":{},"data":{"b":1}}`,
		`01,"time":2,"data":{}}`, `+1,"time":2,"data":{}}`, `1,"time":2e3,"data":{}}`, `1,"time":99999999999999999999,"data":{}}`,
		`1,"time":2,"data":{"a":}}`, `1,"time":2,"data":{}{}}`, `1,"time":2,"data":{"a":1,"a":"` + "\xff" + `"}}`, `2,"time":2,"data":{}}`,
	} {
		f.Add(`{"type":"step/start","seq":` + rest)
		f.Add(`{"type":"tool/calls","seq":` + rest)
	}
	f.Fuzz(func(t *testing.T, line string) {
		const first = `{"type":"turn/start","seq":0,"time":1,"data":{"turn":1}}` + "\n"
		line = strings.ReplaceAll(line, "\n", "") + "\n"
		got, err := read(first + line)
		want, wantErr := read(first + " " + line)
		if (err == nil) != (wantErr == nil) || storetest.Lines(got.Log()) != storetest.Lines(want.Log()) {
			t.Errorf("read %s(%v), want %s(%v)", storetest.Lines(got.Log()), err, storetest.Lines(want.Log()), wantErr)
		}
	})
}
