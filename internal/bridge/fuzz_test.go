package bridge

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/jsonx"
)

// offering takes each kind of value that can cross.
type offering struct{}

func (offering) Data(_ context.Context, _ string, _ []byte, rest map[string]any) (any, error) {
	return rest, nil
}

func (offering) Live(func(int) string, iter.Seq[int], *offering, error) iter.Seq[int] {
	return slices.Values([]int{1, 2})
}

// FuzzFrames holds any input to either breaking the protocol or having each of its calls answered.
func FuzzFrames(f *testing.F) {
	f.Add(`{"kind":"call","id":1,"target":1,"member":"data","args":["a","YQ==",{"k":[1]}],"signal":2}` + "\n" + `{"kind":"abort","signal":2}`)
	f.Add(`{"kind":"call","id":1,"target":1,"member":"live","blocking":true,"args":[{"script":1},{"script":2},{"go":1},{"message":"m","origin":1}]}`)
	f.Add(`{"kind":"release","target":1,"count":1}` + "\n" + `{"kind":"reply","id":1,"value":3}` + "\n" + `{"kind":"forget","signal":1}`)
	catalog := &Catalog{Types: map[reflect.Type]Type{reflect.TypeFor[offering](): {Handle: true}}}
	f.Fuzz(func(t *testing.T, input string) {
		from, to := io.Pipe()
		defer from.Close()
		pipes := Pipes{In: strings.NewReader(input + "\n"), Out: to, Wake: io.Discard}
		peer := New(catalog, pipes, Hooks{}, &offering{})
		defer peer.Close(errors.New("the test has ended"))
		if peer.Serve() != nil {
			return
		}
		sent := bufio.NewReader(from)
		for line := range strings.Lines(input) {
			if kindOf(t, []byte(line)) != "call" {
				continue
			}
			for answered := false; !answered; {
				next, _ := sent.ReadBytes('\n') // kindOf refuses a part
				answered = kindOf(t, next) == "reply"
			}
		}
	})
}

func kindOf(t *testing.T, line []byte) string {
	t.Helper()
	var f frame
	if err := jsonx.Unmarshal(line, &f); err != nil {
		t.Fatalf("not a frame (%v): %s", err, line)
	}
	return f.Kind
}
