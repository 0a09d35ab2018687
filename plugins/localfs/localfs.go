// Package localfs provides the fs service from this computer's disks.
//
// A target's key is its real path. The policy judges that path, and the same
// path is then opened without following any link. A file's version is a hash of
// its bytes, so it notices every change of content and nothing else, in any
// process. A change is made whole or not at all.
package localfs

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/kernel"
)

// Config is the config of both rows.
type Config struct {
	// Cwd is where relative paths start if the caller names no folder.
	Cwd string `json:"cwd,omitzero"`
	// DiffBasisMaxBytes is the size from which a write reports no earlier text.
	DiffBasisMaxBytes int64 `json:"diffBasisMaxBytes"`
	// MaxFileBytes bounds the files that are changed or read whole.
	MaxFileBytes int64 `json:"maxFileBytes"`
}

// Validate checks the limits.
func (c *Config) Validate() error {
	if c.DiffBasisMaxBytes < 1 || c.MaxFileBytes < 1 {
		return errors.New("diffBasisMaxBytes and maxFileBytes must be at least 1")
	}
	return nil
}

var defaults = Config{DiffBasisMaxBytes: 10 << 20, MaxFileBytes: 64 << 20}

// Confined is the file system that obeys the sandbox policy.
var Confined = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-fs-sandbox",
	Needs:    []kernel.Dep{machine.Sandbox},
	Defaults: defaults,
	Setup: func(c *kernel.Context, config Config) error {
		return (&disk{c: c, config: config, sandbox: machine.Sandbox.Get(c)}).provide()
	},
})

// Unconfined is the file system that reaches whatever the user can.
var Unconfined = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-fs-local",
	Defaults: defaults,
	Setup: func(c *kernel.Context, config Config) error {
		return (&disk{c: c, config: config}).provide()
	},
})

type disk struct {
	c       *kernel.Context
	config  Config
	sandbox machine.SandboxPolicy // nil if unconfined
	changes pathLocks
}

func (d *disk) provide() error {
	d.keepTidy()
	return machine.FS.Provide(d.c, d)
}

func (d *disk) SandboxMode() machine.Mode {
	if d.sandbox == nil {
		return ""
	}
	return d.sandbox.Standing(nil).Mode
}

func (d *disk) Resolve(_ context.Context, path string, options machine.ResolveOptions) (machine.Target, error) {
	given := machine.Target{DisplayPath: path}
	if strings.TrimSpace(path) == "" || strings.ContainsRune(path, 0) {
		return given, machine.FileErrorf(machine.CodeNotFound, "%q is not a path", path)
	}
	path, err := d.absolute(path, options)
	if err != nil {
		return given, failure("find", given, err)
	}
	key, err := realfile.Resolve(path)
	if err != nil {
		return given, failure("find", given, err)
	}
	if strings.Contains(filepath.ToSlash(path)+"/", "/../") {
		path = key // cleaning could name another file
	}
	return machine.Target{Key: key, DisplayPath: filepath.Clean(path)}, nil
}

func (d *disk) absolute(path string, options machine.ResolveOptions) (string, error) {
	// Taken as it stands, this would make a folder named ~, which is dangerous to remove.
	path, err := paths.ExpandHome(path)
	if err != nil {
		return "", err
	}
	if options.Cwd == "" {
		options.Cwd = d.config.Cwd
	}
	cwd, err := filepath.Abs(options.Cwd)
	return realfile.Join(cwd, path), err
}

func (d *disk) ProcessPath(target machine.Target) string { return target.Key }

func (d *disk) FileURL(target machine.Target) string { return paths.URL(target.Key) }

func (d *disk) Contains(parent, child machine.Target) bool {
	_, inside := realfile.Below(parent.Key, child.Key)
	return inside
}

func (d *disk) mayRead(ctx context.Context, path string) error {
	return d.may(ctx, path, machine.SandboxPolicy.CheckRead)
}

// mayWrite counts a change as a read too, since it reports the old text.
func (d *disk) mayWrite(ctx context.Context, path string) error {
	if err := d.may(ctx, path, machine.SandboxPolicy.CheckWrite); err != nil {
		return err
	}
	return d.mayRead(ctx, path)
}

// may is the first step of every operation on a target.
func (d *disk) may(ctx context.Context, path string, check func(machine.SandboxPolicy, machine.Policy, string) error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !filepath.IsAbs(path) || filepath.Clean(path) != path:
		return fs.ErrInvalid // not a key that Resolve gave
	case d.sandbox == nil:
		return nil
	}
	return denial(check(d.sandbox, d.policy(ctx), path))
}

func (d *disk) policy(ctx context.Context) machine.Policy {
	if policy := machine.ActorOf(ctx).Policy; policy != nil {
		return *policy
	}
	return d.sandbox.Standing(nil)
}
