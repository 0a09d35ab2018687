package realfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestReadSeenMindsWhatHasChangedSince(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err, os.WriteFile(dir+"/file", []byte("four"), 0o600), os.Symlink(".", dir+"/link"), syscall.Mkfifo(dir+"/fifo", 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name string
		size int64
		want string
	}{{"file", 4, "four"}, {"file", 9, "four"}, {"file", 3, ""}, {"link/file", 4, ""}, {"fifo", 0, ""}, {"gone", 0, ""}} {
		if got, err := ReadSeen(dir+"/"+c.name, c.size, nil); string(got) != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%s, seen with %d bytes, gave %q, %v", c.name, c.size, got, err)
		}
	}
}
