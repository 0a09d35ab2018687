package store

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/dsh/dsh/core/session"
)

// lock makes this the session's one writer until it closes or dies.
func lock(dir, id string) (*flock.Flock, error) {
	held := flock.New(filepath.Join(dir, lockName))
	switch ok, err := held.TryLock(); {
	case err != nil:
		return nil, err
	case !ok:
		return nil, fmt.Errorf("%w: another dsh has %q open; end that one, or go on in a copy made by `dsh sessions fork`", session.ErrBusy, id)
	}
	return held, nil
}

// locked reports whether a writer holds the lock. Readers who ask at once don't see each other.
func locked(dir string) bool {
	probe := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	_ = probe.Close()
	return err == nil && !free
}
