// Package spill keeps output that is too long for the model in private files.
package spill

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/kernel"
)

const (
	folderPrefix = "dsh-spill-"
	keepFor      = 7 * 24 * time.Hour
)

// StoreConfig is the config of the row spill-local.
type StoreConfig struct {
	// Root holds a folder for each run. The default is the temporary folder.
	Root string `json:"root,omitzero"`
}

// Store is the row spill-local.
var Store = kernel.Define(kernel.Spec[StoreConfig]{
	Name: "@deepseek-ai/dsh-spill-local",
	Setup: func(c *kernel.Context, config StoreConfig) error {
		s := &store{root: cmp.Or(config.Root, os.TempDir())}
		c.Defer("spill folder", s.close)
		return machine.Spill.Provide(c, s)
	},
})

type store struct {
	root string

	mu sync.Mutex
	// folder is held open because commands may write the temporary folder, and
	// could otherwise swap it for a link that leads our writes elsewhere.
	folder *os.Root
}

func (s *store) Create(name string) (io.WriteCloser, string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name = rand.Text()[:8] + "-" + filepath.Base(name)
	create := func() (*os.File, error) { return s.folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) }
	if s.folder != nil {
		if file, err := create(); err == nil {
			return file, file.Name(), nil
		}
		s.folder.Close() // something has cleaned it away
	}
	var err error
	if s.folder, err = s.newFolder(); err != nil {
		return nil, "", err
	}
	file, err := create()
	if err != nil {
		return nil, "", err
	}
	return file, file.Name(), nil
}

func (s *store) newFolder() (*os.Root, error) {
	root, err := filepath.Abs(s.root)
	if err == nil {
		err = os.MkdirAll(root, 0o700)
	}
	if err != nil {
		return nil, err
	}
	removeOld(root)
	path, err := os.MkdirTemp(root, folderPrefix)
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(path)
}

// removeOld does what it can: other users' folders are not ours to remove.
func removeOld(root string) {
	folders, _ := filepath.Glob(filepath.Join(root, folderPrefix+"*"))
	for _, folder := range folders {
		if info, err := os.Lstat(folder); err == nil && time.Since(info.ModTime()) > keepFor {
			_ = os.RemoveAll(folder)
		}
	}
}

func (s *store) Save(name, text string) (string, error) {
	file, path, err := s.Create(name)
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(file, text)
	return path, errors.Join(err, file.Close())
}

func (s *store) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folder != nil {
		s.folder.Close()
	}
}
