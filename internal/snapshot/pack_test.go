//go:build unix

package snapshot

import (
	"os"
	"testing"
)

func TestAPackForgetsWhatItCouldNotWrite(t *testing.T) {
	w := newWorkspace(t)
	r, err := w.Begin()
	check(t, err)
	writable := r.file
	r.file, err = os.Open(writable.Name())
	check(t, err)
	if _, err := r.put(State{Kind: File}, []byte("content")); err == nil {
		t.Error("a failed write went unreported")
	}
	check(t, r.file.Close())
	r.file = writable
	state, err := r.put(State{Kind: File}, []byte("content"))
	check(t, err)
	if got, err := w.unpack(state); string(got) != "content" {
		t.Errorf("got %q, %v", got, err)
	}
	check(t, r.close())
}
