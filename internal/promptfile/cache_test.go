package promptfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAnEditWithinOneTickOfTheClockIsSeenAndAFaultIsToldOnce(t *testing.T) {
	path, refusals := filepath.Join(t.TempDir(), "a.md"), 0
	cache := Cache[string]{
		MaxBytes: 8, Guard: func(string) error { return nil }, Refused: func(error) { refusals++ },
		Parse: func(_, text string) (string, error) { return text, nil },
	}
	tick := time.Now().Add(time.Hour) // so that the file stays young however slow the test is
	for _, version := range [][2]string{{"tabs", "tabs"}, {"tubs", "tubs"}, {"far too long", ""}} {
		if err := errors.Join(os.WriteFile(path, []byte(version[0]), 0o600), os.Chtimes(path, tick, tick)); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if text, _ := cache.Load(path); text != version[1] {
				t.Errorf("got %q from a file that holds %q", text, version[0])
			}
		}
	}
	if refusals != 1 {
		t.Errorf("the bad version was reported %d times", refusals)
	}
}
