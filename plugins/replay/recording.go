package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/driver"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/kernel"
)

const maxLogBytes = 1 << 30

// recording is a session with those of its subagents, oldest first.
type recording struct {
	*session.History
	stored   bool
	children []*session.History
}

func load(ctx context.Context, c *kernel.Context, name string) (r recording, err error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		if r.History, err = readFile(name); err != nil {
			return r, fmt.Errorf("%s: %w", name, err)
		}
		return r, nil
	}
	store, ok := session.Persistence.Lookup(c)
	if !ok {
		return r, fmt.Errorf("%s is not a file, and no plugin stores sessions", name)
	}
	id, err := store.Resolve(ctx, name)
	if err != nil {
		return r, fmt.Errorf("%w, and no such file; dsh sessions list shows the ids", err)
	}
	if r.History, err = store.Read(ctx, id); err != nil {
		return r, err
	}
	r.stored = true
	family, err := driver.Family(ctx, c, id)
	if err != nil {
		return r, err
	}
	for _, id := range family[1:] {
		child, err := store.Read(ctx, id)
		if err != nil {
			return r, err
		}
		r.children = append(r.children, child)
	}
	slices.SortStableFunc(r.children, func(a, b *session.History) int { return cmp.Compare(a.Header().CreatedAt, b.Header().CreatedAt) })
	return r, nil
}

// readText measures a log before it holds any of it. Only a pipe has to be read to be measured.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeDevice != 0:
		return nil, realfile.NotRegularError(info.Mode())
	case !strings.HasSuffix(path, ".zstd"):
		return bounded.Sized(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), info.Size(), maxLogBytes)
	}
	size, err := bounded.Expansion(io.NewSectionReader(file, 0, info.Size()), maxLogBytes)
	if err != nil {
		return nil, err
	}
	unpacked, err := zstd.NewReader(file)
	if err != nil {
		return nil, err
	}
	defer unpacked.Close()
	return bounded.Sized(unpacked, size, maxLogBytes)
}

func readFile(path string) (*session.History, error) {
	text, err := readText(path)
	if errors.Is(err, io.ErrUnexpectedEOF) { // a crash left the last write unfinished
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	} else if err != nil {
		return nil, err
	}
	first, rest, _ := bytes.Cut(append(bytes.TrimSpace(text), '\n'), []byte("\n"))
	var header session.Header
	if jsonx.Unmarshal(first, &header) != nil || header.ID == "" || header.Version != session.Version {
		return nil, fmt.Errorf("line 1 is not the header of a session log of version %d", session.Version)
	}
	history := session.NewHistory(header)
	return history, history.ReadLines(rest)
}
