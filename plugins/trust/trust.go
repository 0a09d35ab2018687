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
	"syscall"
	"time"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/project"
	"github.com/dsh/dsh/kernel"
)

const maxFileBytes = 1 << 20

// Plugin is the row project-trust.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "dsh:project-trust",
	Needs: []kernel.Dep{launch.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		l := &ledger{
			c: c, path: filepath.Join(launch.Service.Get(c).Home, "trusted-projects.json"),
			covered: kernel.NewTable[string](c, kernel.TableOptions{Kind: "project file"}),
		}
		c.Mount(slashCommand, kernel.Options{})
		return human.Trust.Provide(c, l)
	},
})

type ledger struct {
	c       *kernel.Context
	path    string
	covered *kernel.Table[string]
}

// record maps a project's root to the digests of its trusted files.
type record map[string]map[string]string

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

func (l *ledger) load() (record, error) {
	stored := record{}
	data, err := bounded.File(l.path, bounded.Asset)
	if err == nil {
		err = jsonfile.Decode(l.path, data, &stored)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return stored, nil
}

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
	stored, err := l.load()
	if err != nil {
		return nil, err
	}
	known, ok := stored[root][file]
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
	if err := l.store(ctx, root, files); err != nil {
		return err
	}
	human.TrustChanged.Emit(l.c, root)
	return nil
}

func (l *ledger) store(ctx context.Context, root string, files []human.ProjectFile) error {
	unlock, err := atomicfile.Lock(ctx, l.path, 2*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	stored, err := l.load()
	if err != nil {
		return err
	}
	delete(stored, root)
	for _, file := range files {
		if stored[root] == nil {
			stored[root] = map[string]string{}
		}
		stored[root][file.File] = digest(file.Content)
	}
	return atomicfile.Write(l.path, jsonx.Must(stored))
}
