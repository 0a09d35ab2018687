package livefile

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAlarmRingsForEachKindOfChange(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, folder, elsewhere := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "target")
	plain, deep, link := filepath.Join(dir, "plain"), filepath.Join(dir, "a", "b", "deep"), filepath.Join(dir, "link")
	must(os.WriteFile(elsewhere, nil, 0o600))
	must(os.Symlink(elsewhere, link))
	for i, change := range []func() error{
		func() error { return os.WriteFile(plain, []byte("new"), 0o600) },
		func() error { return os.MkdirAll(filepath.Dir(deep), 0o700) },
		func() error { return os.Rename(plain, deep) },
		func() error { return os.WriteFile(elsewhere, []byte("new"), 0o600) },
		func() error { return os.WriteFile(filepath.Join(folder, "new"), nil, 0o600) },
	} {
		var rings <-chan struct{}
		for rings == nil {
			alarm.Lock()
			alarm.stirred = time.Time{}
			alarm.Unlock()
			rings = arm([]string{plain, deep, link, folder})
		}
		must(change())
		select {
		case <-rings:
		case <-time.After(time.Minute):
			t.Fatalf("change %d woke nobody", i)
		}
	}
}
