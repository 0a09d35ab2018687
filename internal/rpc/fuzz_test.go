package rpc

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/jsonx"
)

// FuzzServe holds any input to well-formed answers, and to a connection that goes on.
func FuzzServe(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"echo","params":{"a":[1,"\ud800"]}}`)
	f.Add("\uFEFF" + `{"jsonrpc":"2.0","method":"echo"}` + "\r\n[]\n" + `{"id":"x","result":`)
	f.Add(`{"id":2,"error":{"code":1,"message":"m"}}` + "\n" + `{"params":7,"method":"echo","jsonrpc":"2.0","id":-1e9}`)
	echo := Method(func(_ context.Context, _ *Request, params Object) (any, error) { return params, nil })
	f.Fuzz(func(t *testing.T, input string) {
		var output bytes.Buffer
		conn := New(strings.NewReader(input+"\n"+`{"jsonrpc":"2.0","id":"last","method":"echo","params":{"alive":true}}`), &output)
		conn.Serve(t.Context(), Methods{"echo": echo})(t.Context())
		conn.Close(t.Context())
		for line := range bytes.Lines(output.Bytes()) {
			var answer incoming
			if err := jsonx.Unmarshal(line, &answer); err != nil || answer.ID == nil || (answer.Result == nil) == (answer.Error == nil) {
				t.Errorf("not an answer (%v): %s", err, line)
			}
		}
		if !strings.Contains(output.String(), `"id":"last","result":{"alive":true}`) {
			t.Errorf("the next request got no answer: %s", &output)
		}
	})
}
