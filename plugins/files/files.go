// Package files gives the model its tools for reading and changing files.
//
// The tools touch files only through the fs service, so they work on any file
// system that a plugin provides. Each tells [machine.Observed] what it saw, and
// asks the intent events what a change must expect.
package files

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
)

// Config bounds what one read returns.
type Config struct {
	ReadLimit         int `json:"readLimit"`
	ReadMaxLineLength int `json:"readMaxLineLength"`
	ReadMaxBytes      int `json:"readMaxBytes"`
	// ReadStreamMinSize is the size from which a file is read in pieces.
	ReadStreamMinSize int64 `json:"readStreamMinSize"`
}

// Validate checks the limits.
func (c *Config) Validate() error {
	if min(c.ReadLimit, c.ReadMaxLineLength, c.ReadMaxBytes) < 1 || c.ReadStreamMinSize < 1 {
		return errors.New("readLimit, readMaxLineLength, readMaxBytes and readStreamMinSize must be at least 1")
	}
	return nil
}

var defaults = Config{ReadLimit: 2000, ReadMaxLineLength: 2000, ReadMaxBytes: 50 << 10, ReadStreamMinSize: 10 << 20}

// Plugin is the row tool-fs: read, read_image, write and edit.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-tool-fs",
	Needs:    []kernel.Dep{tool.Service, machine.FS},
	Defaults: defaults,
	Setup: func(c *kernel.Context, config Config) error {
		t := newToolbox(c, config)
		for _, definition := range []*tool.Definition{t.readTool(), t.writeTool(), t.editTool()} {
			if _, err := tool.Service.Get(c).Register(c, definition); err != nil {
				return err
			}
		}
		c.Mount(t.imagePlugin(), kernel.Options{})
		machine.PreviewChange.On(c, t.preview)
		return nil
	},
})

type toolbox struct {
	c        *kernel.Context
	config   Config
	fs       machine.FileSystem
	confined bool
}

func newToolbox(c *kernel.Context, config Config) *toolbox {
	fs := machine.FS.Get(c)
	return &toolbox{c: c, config: config, fs: fs, confined: fs.SandboxMode() != ""}
}

func (t *toolbox) effects() tool.Effects {
	if t.confined {
		return tool.SandboxedEffects
	}
	return tool.AnyEffects
}

// file is one call's use of one path.
type file struct {
	*toolbox
	machine.Actor
	target machine.Target
}

// open settles a call's policy and resolves its path. The context that it returns carries the policy.
func (t *toolbox) open(ctx context.Context, call *tool.Call, path string, escalation machine.Escalation) (context.Context, *file, error) {
	f := &file{toolbox: t, Actor: machine.Actor{Call: call}}
	if t.confined {
		sandbox, ok := machine.Sandbox.Lookup(t.c)
		if !ok {
			return nil, nil, machine.FileErrorf(machine.CodeSandboxDenied, "the file system is confined, but no plugin provides sandboxPolicy")
		}
		policy, err := sandbox.ForCall(ctx, call, escalation)
		if err != nil {
			return nil, nil, err
		}
		f.Policy = &policy
	}
	ctx = machine.WithActor(ctx, f.Actor)
	var err error
	f.target, err = t.fs.Resolve(ctx, path, machine.ResolveOptions{Cwd: call.Cwd()})
	return ctx, f, err
}

func (f *file) observe(kind, version string) {
	machine.Observed.Emit(f.c, machine.Sighting{
		Target: f.target, Observation: machine.Observation{Kind: kind, Version: version}, Actor: f.Call,
	})
}

// stat fails for a missing file.
func (f *file) stat(ctx context.Context, verb string) (*machine.FileInfo, error) {
	info, err := f.fs.Stat(ctx, f.target)
	if err == nil && info == nil {
		f.observe(machine.Absent, "")
		err = machine.FileErrorf(machine.CodeNotFound, "cannot %s %q: not found%s", verb, f.target.DisplayPath, f.similarName(ctx))
	}
	return info, err
}

// statRegular fails for anything but a regular file.
func (f *file) statRegular(ctx context.Context, verb string) (*machine.FileInfo, error) {
	info, err := f.stat(ctx, verb)
	if err != nil || info.Type == machine.RegularFile {
		return info, err
	}
	what := "a FIFO, socket or device"
	if info.Type == machine.Directory {
		what = "a folder"
	}
	return nil, machine.FileErrorf(machine.CodeNotRegularFile, "cannot %s %q: it is %s, not a regular file", verb, f.target.DisplayPath, what)
}

func (f *file) similarName(ctx context.Context) string {
	folder, err := f.fs.Resolve(ctx, filepath.Dir(f.target.DisplayPath), machine.ResolveOptions{Cwd: f.Call.Cwd()})
	if err != nil {
		return ""
	}
	entries, _ := f.fs.ListDir(ctx, folder) // with no list, there is no hint
	missing := filepath.Base(f.target.DisplayPath)
	var names []string
	for _, entry := range entries {
		if entry.Name == missing {
			return "; it is a link that leads nowhere"
		}
		names = append(names, entry.Name)
	}
	return suggest.Hint(missing, names)
}

func hasCode(err error, code string) bool {
	coded, ok := errors.AsType[llm.Coded](err)
	return ok && coded.ErrorCode() == code
}

// envelope is the frame of read's and write's text.
func envelope(path string) (opening, closing string) {
	return "<path>" + path + "</path>\n<type>file</type>\n<content>\n", "\n</content>"
}
