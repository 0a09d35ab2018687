// Package trust remembers, by their contents, the project files that the user
// lets take effect. The record lies in the home, where no tool may write.
package trust

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/livefile"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/kernel"
)

const (
	maxFileBytes = 1 << 20
	// pollEvery is how soon a revoked project's idle servers stop.
	pollEvery = 500 * time.Millisecond
)

// Plugin is the row project-trust.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:project-trust",
	Needs: []kernel.Dep{launch.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		l := &ledger{
			c: c, record: &record{path: filepath.Join(launch.Service.Get(c).Home, "trusted-projects.json"), changed: map[string]bool{}},
			covered: kernel.NewTable[string](c, kernel.TableOptions{Kind: "project file"}),
		}
		c.Mount(slashCommand, kernel.Options{})
		return human.Trust.Provide(c, l)
	},
})

type ledger struct {
	c       *kernel.Context
	record  *record
	covered *kernel.Table[string]

	following sync.Once
	telling   sync.Mutex // so that no Refresh returns while another's news is on its way
}

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

func (l *ledger) Cover(c *kernel.Context, file string) (kernel.Dispose, error) {
	if !filepath.IsLocal(file) {
		return nil, fmt.Errorf("%q is not a path within a project", file)
	}
	return l.covered.Add(c, "", file)
}

func (l *ledger) Read(dir, file string) (*human.ProjectFile, error) {
	root := project.Root(dir)
	content, err := bounded.File(filepath.Join(root, file), maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	stored, err := l.record.of(root)
	if err != nil {
		return nil, err
	}
	known, ok := stored[file]
	trusted := known == digest(content)
	return &human.ProjectFile{Root: root, File: file, Content: content, Trusted: trusted, Changed: ok && !trusted}, nil
}

func (l *ledger) Files(dir string) ([]human.ProjectFile, error) {
	var names []string
	for _, e := range l.covered.List(nil) {
		names = append(names, e.Value)
	}
	slices.Sort(names)
	var files []human.ProjectFile
	for _, name := range slices.Compact(names) {
		file, err := l.Read(dir, name)
		if err != nil {
			return nil, err
		}
		if file != nil {
			files = append(files, *file)
		}
	}
	return files, nil
}

func (l *ledger) Revoke(ctx context.Context, dir string) error { return l.Grant(ctx, dir, nil) }

func (l *ledger) Grant(ctx context.Context, dir string, files []human.ProjectFile) error {
	root := project.Root(dir)
	trusted := digests{}
	for _, file := range files {
		trusted[file.File] = digest(file.Content)
	}
	if err := l.record.set(ctx, root, trusted); err != nil {
		return err
	}
	human.TrustChanged.Emit(l.c, root)
	return nil
}

func (l *ledger) Refresh() {
	l.following.Do(func() { l.c.Go(l.follow) })
	l.telling.Lock()
	defer l.telling.Unlock()
	for root := range l.record.news() {
		human.TrustChanged.Emit(l.c, root)
	}
}

func (l *ledger) follow(ctx context.Context) {
	for livefile.Pause(ctx, pollEvery, l.record.path) {
		l.Refresh()
	}
}
