package trust

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"sync"
	"time"

	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonfile"
	"github.com/dsh/dsh/internal/jsonx"
)

// digests are those of a project's trusted files, by path.
type digests map[string]string

// record is the file that all processes share. Each use reads it anew.
type record struct {
	path string

	mu       sync.Mutex
	data     []byte
	projects map[string]digests // by root; nil before the first look
	changed  map[string]bool    // the roots that listeners have yet to hear of
}

// look notes what has changed since the last. A file that can't be read trusts nothing.
func (r *record) look() error {
	data, err := bounded.File(r.path, bounded.Asset)
	if err == nil && r.data != nil && bytes.Equal(data, r.data) {
		return nil
	}
	var now map[string]digests
	if err == nil {
		err = jsonfile.Decode(r.path, data, &now)
	}
	if err != nil || now == nil {
		data, now = nil, map[string]digests{}
	}
	if r.projects != nil {
		r.compare(now)
	}
	if r.data, r.projects = data, now; errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (r *record) compare(now map[string]digests) {
	for _, side := range []map[string]digests{r.projects, now} {
		for root := range side {
			if !maps.Equal(r.projects[root], now[root]) {
				r.changed[root] = true
			}
		}
	}
}

func (r *record) of(root string) (digests, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.look()
	return r.projects[root], err
}

// news returns each root whose trust another process has changed, once.
func (r *record) news() map[string]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.look() // whoever hears the news reads again, and gets the error
	news := maps.Clone(r.changed)
	clear(r.changed)
	return news
}

func (r *record) set(ctx context.Context, root string, trusted digests) error {
	unlock, err := atomicfile.Lock(ctx, r.path, 2*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.look(); err != nil {
		return err
	}
	next := maps.Clone(r.projects)
	if next[root] = trusted; len(trusted) == 0 {
		delete(next, root)
	}
	data := jsonx.Must(next)
	if err := atomicfile.Write(r.path, data); err != nil {
		return err
	}
	r.data, r.projects = data, next
	return nil
}
