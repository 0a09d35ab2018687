package livefile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func write(t *testing.T, path, text string, at time.Time) {
	t.Helper()
	if err := errors.Join(os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, at, at)); err != nil {
		t.Error(err)
	}
}

func expect(t *testing.T, f *File, want string, wantChange bool) {
	t.Helper()
	if content, changed := f.Look(); string(content.Data) != want || changed != wantChange {
		t.Errorf("saw %q (changed: %t), want %q (%t)", content.Data, changed, want, wantChange)
	}
}

func TestSeesAnEditWithinOneTickOfTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &File{Path: filepath.Join(t.TempDir(), "f")}
		expect(t, f, "", true)
		write(t, f.Path, "a", time.Now())
		expect(t, f, "a", true)
		write(t, f.Path, "b", time.Now())
		expect(t, f, "b", true)
		time.Sleep(time.Minute)
		expect(t, f, "b", false)
		expect(t, f, "b", false)
		write(t, f.Path, "c", time.Now())
		expect(t, f, "c", true)
	})
}

func TestWaitsForAnEditorThatEmptiedTheFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &File{Path: filepath.Join(t.TempDir(), "f"), Settle: time.Second}
		write(t, f.Path, "old", time.Now())
		expect(t, f, "old", true)
		write(t, f.Path, "", time.Now())
		time.AfterFunc(time.Millisecond, func() { write(t, f.Path, "new", time.Now()) })
		expect(t, f, "new", true)
		write(t, f.Path, "", time.Now())
		expect(t, f, "", true)
	})
}
