package launch

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/kernel"
)

// LoaderService gives access to the configured rows. The launcher provides it.
var LoaderService = kernel.Key[Loader]{Name: "loader"}

// ConfigFailed reports a saved file that was not applied. The old rows run on.
var ConfigFailed = kernel.Event[ConfigFailure]{Name: "hmr/config-update-failed"}

// ConfigFailure is the payload of [ConfigFailed].
type ConfigFailure struct {
	kernel.Args
	File  string `json:"file"`
	Error string `json:"error"`
}

// Loader keeps the running plugins equal to what the configuration asks for.
type Loader interface {
	// Rows lists the configured plugins in order, with groups and includes opened.
	Rows() []Row
	// Plan reads every layer and lists the rows that a start would have. It starts nothing.
	Plan() ([]Row, error)
	// Files lists the files that the rows come from, or would if they existed.
	// Whoever can write one can run code, as saved changes apply at once.
	Files() []string
	// Plugins lists the plugins that are compiled in.
	//
	//dsh:goonly
	Plugins() []*kernel.Plugin
	// Reload reads every layer again, the profile's list of bundles too, and
	// restarts only the rows that changed. After an error the old rows run on.
	// It waits for the tree to settle, so a Setup must not call it.
	Reload(ctx context.Context) error
	// Mount starts a JSON or YAML list of rows below c, as if the file at path
	// had held it, and does not wait for them. They end with c, or at remove.
	Mount(ctx context.Context, c *kernel.Context, path string, rows jsontext.Value) (mounted []Row, remove kernel.Dispose, err error)
	// MountAndWait also waits for the rows. If one does not start, none stays.
	MountAndWait(ctx context.Context, c *kernel.Context, path string, rows jsontext.Value) (kernel.Dispose, error)
	// Entries is Rows with each one's config and state.
	Entries() []Entry
	// Reconfigure restarts a row with another config, and waits for it. Nothing is
	// saved, so it lasts until the row's files change it. If it fails, the old config is put back.
	Reconfigure(ctx context.Context, id string, config jsontext.Value) error
}

// Entry is a row as other plugins see it.
type Entry struct {
	Row
	// Written is the config as the files have it, with expressions not evaluated. It may hold secrets.
	Written jsontext.Value `json:"config,omitzero"`
	// Running is the config that the row was last started with: Written, or that of Reconfigure.
	Running jsontext.Value `json:"running,omitzero"`
	// State is nil if the row is disabled.
	State *kernel.State `json:"state,omitzero"`
}

// Row is one configured plugin.
type Row struct {
	ID        string        `json:"id"` // its name, if the file gave it no id
	Name      string        `json:"name"`
	Groups    []string      `json:"groups,omitzero"` // the ids of the rows around it, outermost first
	Origin    string        `json:"origin"`          // the bundle or file that inserted it
	Place     string        `json:"place"`           // file:line
	PatchedBy []string      `json:"patchedBy,omitzero"`
	Disabled  bool          `json:"disabled,omitzero"`
	Fiber     *kernel.Fiber `json:"-"` // nil if it is disabled
	// Config is as the files have it, with expressions not evaluated. It may hold secrets.
	Config jsontext.Value `json:"-"`
}

// ConfigSchema stands as the Defaults of a plugin whose config has no Go type.
// It returns a JSON Schema, or null.
type ConfigSchema func(ctx context.Context) (jsontext.Value, error)

// ResolverName is the name of the compiled-in plugin that provides
// [ResolverService]. It is no row: the loader mounts it when a row first names
// a plugin that isn't compiled in, and unloads it after every row.
const ResolverName = "dsh:resolver"

// BrowserOnlyName is the name of the compiled-in plugin in the row of a bundle that has only a browser half.
const BrowserOnlyName = "dsh:browser-only"

// ResolverService loads plugins that aren't compiled in.
//
//dsh:goonly
var ResolverService = kernel.Key[Resolver]{Name: "pluginResolver"}

// Resolver turns a row's name into a plugin.
type Resolver interface {
	// Resolve imports a module. The loader calls it once for each distinct
	// module of a tree, for all of them at once, before it starts any row.
	// ctx bounds the import alone.
	Resolve(ctx context.Context, module Module) (*kernel.Plugin, error)
	// Files lists the sources that are loaded again when they change.
	Files() []string
}

// Module is a request for one plugin.
type Module struct {
	// Specifier is an absolute path, a file: URL or a package name. The loader
	// has already made a relative path absolute.
	Specifier string
	// Dir is the folder of the file that named the module.
	Dir string
	// ProfileDir is where packages are installed, or "" if no profile is in use.
	ProfileDir string
	// Lifetime ends when no row uses the module any more: stop watching it then.
	Lifetime context.Context
	// Swap restarts every row of the module with another plugin and waits for
	// them. If one refuses its config or fails to start, the old plugin is put
	// back and the error returned, for the caller to report. Call it from a
	// goroutine of your own, never from Resolve or a Setup.
	Swap func(ctx context.Context, plugin *kernel.Plugin) error
}
