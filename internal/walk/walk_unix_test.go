//go:build unix

package walk

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFIFOsDevicesAndLinksAreNeverOpened(t *testing.T) {
	home := plant(t, "a")
	if err := errors.Join(unix.Mkfifo(home+"/pipe", 0o644), unix.Mkfifo(home+"/.ignore", 0o644),
		os.Symlink("/dev/zero", home+"/.rgignore"), os.Symlink(".", home+"/loop")); err != nil {
		t.Fatal(err)
	}
	expect(t, home, Options{Hidden: true}, "a")
	if _, err := List(t.Context(), home+"/pipe", Options{}); !errors.Is(err, unix.ENOTDIR) {
		t.Errorf("got %v", err)
	}
}
