package loader

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/treeview"
	"github.com/dsh/dsh/kernel"
)

// Entries implements [launch.Loader].
func (l *Loader) Entries() (entries []launch.Entry) {
	for _, row := range l.Rows() {
		entry := launch.Entry{Row: row, Written: row.Config}
		if row.Fiber != nil {
			entry.State = new(row.Fiber.State())
		}
		entries = append(entries, entry)
	}
	return entries
}

// MountAndWait implements [launch.Loader].
func (l *Loader) MountAndWait(ctx context.Context, c *kernel.Context, path string, list jsontext.Value) (kernel.Dispose, error) {
	rows, remove, err := l.Mount(ctx, c, path, list)
	if err != nil {
		return nil, err
	}
	if err := treeview.Await(ctx, rows); err != nil {
		remove()
		return nil, err
	}
	return remove, nil
}
