package store

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/session/storetest"
)

func TestALongLogIsReadInPartsUnlessItIsDamaged(t *testing.T) {
	t.Parallel()
	for _, compression := range []string{"zstd", "none"} {
		f, header := newFiles(t, compression), session.Header{ID: "s"}
		writer, err := f.Create(header)
		check(t, err)
		s := &storetest.Script{T: t, Session: session.Open(storetest.Context(t), session.NewHistory(header), writer)}
		s.Ask("Go.")
		for step := range 1200 {
			s.Use(fmt.Sprint("line ", step))
		}
		check(t, s.Close())
		path, err := f.find("s")
		check(t, err)
		stored, err := os.ReadFile(string(path))
		check(t, err)
		_, _, frames, err := path.readHeader(stored)
		check(t, err)
		if _, rest := path.readAhead(header, frames); len(frames) < 5*partBytes || len(rest) > partBytes {
			t.Errorf("%s: %d of %d bytes were left to one goroutine", compression, len(rest), len(frames))
		}
		read, err := path.parse(stored)
		check(t, err)
		if storetest.Lines(read.history.Log()) != storetest.Lines(s.Log()) || len(read.history.Messages()) != 2401 {
			t.Errorf("%s: read other events than were written", compression)
		}
		copy(frames[len(frames)/2:], bytes.Repeat([]byte{1}, 20))
		if read, err = path.parse(stored); err != nil || read.damage == nil || len(read.history.Messages()) < 2390 {
			t.Errorf("%s: damage in the middle went unseen, or cost too much: %v", compression, err)
		}
	}
}
