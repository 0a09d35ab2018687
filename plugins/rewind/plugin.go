// Package rewind provides the service undo and the commands /rewind and /diff.
//
// Each turn that may change something gets a record, which the session's log
// names. A turn that only reads costs nothing, and a failure to record never
// stops a tool. The user's repository is only ever read.
package rewind

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/snapshot"
	"github.com/dsh/dsh/kernel"
)

// Config is the config of the row undo.
type Config struct {
	snapshot.Limits
	// MaxStoreBytes and MaxAgeDays bound what is kept for all workspaces together.
	MaxStoreBytes int64 `json:"maxStoreBytes"`
	MaxAgeDays    int   `json:"maxAgeDays"`
}

// Validate refuses limits that would keep nothing.
func (c Config) Validate() error {
	if min(c.MaxFileBytes, c.MaxCopyBytes, c.MaxStoreBytes, int64(c.MaxFiles), int64(c.GitFromFiles), int64(c.MaxAgeDays)) <= 0 {
		return errors.New("every limit must be positive; to keep nothing, disable the row")
	}
	return nil
}

// Plugin is the row undo.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:  "dsh:undo",
	Needs: []kernel.Dep{launch.Service},
	Defaults: Config{
		Limits: snapshot.Limits{
			// As large as the file tools change.
			MaxFileBytes: 64 << 20, MaxCopyBytes: 512 << 20, MaxFiles: 500_000, GitFromFiles: 2000,
			Exclude: []string{"node_modules", ".venv", "__pycache__"},
		},
		MaxStoreBytes: 2 << 30, MaxAgeDays: 30,
	},
	Setup: func(c *kernel.Context, config Config) error {
		u := &service{c: c, config: config, run: launch.Service.Get(c)}
		u.home = sync.OnceValue(func() string { return resolved(u.run.Home) })
		// First, so that the baseline counts against no tool's time.
		tool.Execute.On(c, u.aroundCall, kernel.Prepend)
		human.Approving.On(c, aroundApproval, kernel.Prepend)
		machine.BeforeChange.On(c, u.beforeChange)
		session.Appended.On(c, u.onEvent)
		agent.Preparing.On(c, u.tidy)
		c.Defer("open records", u.closeAll)
		human.WithCommands(c, u.offerCommands)
		return undo.Service.Provide(c, u)
	},
})

// service implements [undo.Undo].
type service struct {
	c      *kernel.Context
	config Config
	run    *launch.Launch
	home   func() string

	followers session.Local[follower]
	// recording holds the followers that have an open record.
	recording sync.Map
	// unswept counts the bytes stored since the last sweep.
	unswept atomic.Int64
	warning sync.Once
}

func resolved(path string) string {
	target, _ := realfile.Resolve(path) // one that cannot be resolved fails when it is used
	return cmp.Or(target, path)
}

// store is a dot folder of the home, which the sandbox neither shows nor lets be written.
func (u *service) store() string { return filepath.Join(u.home(), ".undo") }

func (u *service) workspace(cwd string) *snapshot.Workspace {
	root := resolved(cmp.Or(cwd, u.run.Cwd))
	return &snapshot.Workspace{
		Limits: u.config.Limits, Root: root, Store: u.store(), Git: u.git(root),
		Hidden: func() (hidden []string) {
			if sandbox, ok := machine.Sandbox.Lookup(u.c); ok {
				// Whatever the session's mode, secrets stay where they are.
				hidden = sandbox.Hidden(machine.Policy{Mode: machine.WorkspaceWrite, WorkspaceRoot: root})
			}
			if _, inside := realfile.Below(root, u.home()); inside {
				hidden = append(hidden, u.home())
			}
			return hidden
		},
	}
}

func (u *service) warn(err error) {
	if err != nil {
		u.warning.Do(func() { u.c.Log().Warn("some changes cannot be rewound: " + err.Error()) })
	}
}

// sweep bounds the store, once in a while or when much has been added.
func (u *service) sweep(added int64) {
	const every = 10 * time.Minute
	now := time.Now()
	info, err := os.Stat(u.store())
	if u.unswept.Add(added) < u.config.MaxStoreBytes/64 && (err != nil || now.Sub(info.ModTime()) < every) {
		return
	}
	u.unswept.Store(0)
	_ = os.Chtimes(u.store(), now, now) // at worst the next turn sweeps too
	snapshot.Sweep(u.store(), u.config.MaxStoreBytes, now.AddDate(0, 0, -u.config.MaxAgeDays))
}
