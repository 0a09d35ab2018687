package webpages

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/kernel"
)

const (
	maxEntries    = 2000
	maxTextBytes  = 512 << 10
	maxImageBytes = 8 << 20
)

// Files is the row web-files.
var Files = methods("dsh:web-files", func(c *kernel.Context) error {
	c.Mount(methods("changes", serveChanges, undo.Service, server.SessionService, machine.Sandbox), kernel.Options{})
	follow := func(name string, look func(w workspace, path string) func() any) error {
		return server.Serve(c, name, func(ctx context.Context, request struct {
			inSession
			Path string `json:"path"`
		}, send server.Send) error {
			w, err := workspaceOf(ctx, c, request.SessionID)
			if err != nil {
				return err
			}
			return ticking(ctx).Mirror(ctx, send, look(w, request.Path))
		})
	}
	return errors.Join(follow("files.list", workspace.listing), follow("files.read", workspace.preview))
}, server.SessionService, machine.Sandbox)

// workspace is a session's folder as the narrowest sandbox sees it, whatever the session's own mode.
type workspace struct {
	root    string
	sandbox machine.SandboxPolicy
}

func workspaceOf(ctx context.Context, c *kernel.Context, sessionID string) (workspace, error) {
	s, err := server.SessionService.Get(c).View(ctx, sessionID)
	if err != nil {
		return workspace{}, err
	}
	if s.Header().Cwd == "" {
		return workspace{}, errors.New("this session has no folder")
	}
	root, err := realfile.Resolve(s.Header().Cwd)
	return workspace{root, machine.Sandbox.Get(c)}, err
}

func (w workspace) hides(path string) bool {
	return w.sandbox.CheckRead(machine.Policy{Mode: machine.ReadOnly, WorkspaceRoot: w.root}, path) != nil
}

// problem says why there is nothing to show: outside, hidden, missing, binary, large, or the system's words.
type problem string

func (p problem) Error() string { return string(p) }

func problemOf(err error) any {
	if errors.Is(err, os.ErrNotExist) {
		err = problem("missing")
	}
	return object{"problem": err.Error()}
}

func (w workspace) resolve(path string) (string, error) {
	resolved, err := realfile.Resolve(realfile.Join(w.root, filepath.FromSlash(path)))
	if err != nil {
		return "", err
	}
	if _, inside := realfile.Below(w.root, resolved); !inside {
		return "", problem("outside")
	}
	if w.hides(resolved) {
		return "", problem("hidden")
	}
	return resolved, nil
}

// whenChanged returns a function that calls show again only if the file at path has changed.
func (w workspace) whenChanged(path string, show func(resolved string) (any, error)) func() any {
	var (
		seen  os.FileInfo
		shown any
		calm  int // looks since the last change; a second one catches a change within the clock's grain
	)
	return func() any {
		resolved, err := w.resolve(path)
		if err != nil {
			return problemOf(err)
		}
		now, err := os.Stat(resolved)
		if err != nil {
			return problemOf(err)
		}
		if calm++; seen == nil || !os.SameFile(seen, now) || seen.Size() != now.Size() || !seen.ModTime().Equal(now.ModTime()) {
			seen, calm = now, 0
		}
		if calm < 2 {
			if shown, err = show(resolved); err != nil {
				shown = problemOf(err)
			}
		}
		return shown
	}
}

type entry struct {
	Name   string `json:"name"`
	Folder bool   `json:"folder,omitzero"`
}

func (w workspace) listing(path string) func() any {
	return w.whenChanged(path, func(folder string) (any, error) {
		found, err := realfile.ReadDir(folder)
		var folders, files []entry
		for _, item := range found {
			full, isFolder := filepath.Join(folder, item.Name()), item.IsDir()
			if item.Name() == ".git" || w.hides(full) {
				continue
			}
			if item.Type()&os.ModeSymlink != 0 {
				target, err := w.resolve(full)
				info, _ := os.Stat(target) // a link that leads nowhere is listed as a file
				isFolder = err == nil && info != nil && info.IsDir()
			}
			if isFolder {
				folders = append(folders, entry{item.Name(), true})
			} else {
				files = append(files, entry{item.Name(), false})
			}
		}
		byName := func(a, b entry) int {
			return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), strings.Compare(a.Name, b.Name))
		}
		slices.SortFunc(folders, byName)
		slices.SortFunc(files, byName)
		all := append(folders, files...)
		return object{"entries": all[:min(len(all), maxEntries)], "total": len(all)}, err
	})
}

func (w workspace) preview(path string) func() any {
	return w.whenChanged(path, func(resolved string) (any, error) {
		file, info, err := realfile.Open(resolved)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		data, err := io.ReadAll(io.LimitReader(file, maxTextBytes))
		if err != nil {
			return nil, err
		}
		if kind := http.DetectContentType(data); strings.HasPrefix(kind, "image/") && kind != "image/bmp" { // any text may start with BM
			if info.Size() > maxImageBytes {
				return nil, problem("large")
			}
			rest, err := io.ReadAll(io.LimitReader(file, maxImageBytes))
			return object{"size": info.Size(), "image": "data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(append(data, rest...))}, err
		}
		document, err := textfile.Decode(data)
		if err != nil {
			return nil, problem("binary")
		}
		return object{"size": info.Size(), "text": textfile.View(document.Text), "cut": info.Size() > maxTextBytes}, nil
	})
}
