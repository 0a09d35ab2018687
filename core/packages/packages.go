// Package packages installs plugins into the profile that is in use. The
// command line, the browser and the agent all go through it.
package packages

import (
	"context"

	"github.com/dsh/dsh/kernel"
)

var (
	// Service manages the profile's packages.
	Service = kernel.Key[Packages]{Name: "packages"}
	// Changed fires when this process has changed the profile.
	Changed = kernel.Event[kernel.Args]{Name: "packages/change"}
)

// Packages changes a profile. A change that fails leaves it as it was, and one
// that succeeds has taken effect in this process when the method returns.
type Packages interface {
	// List describes the installed packages, by name.
	List(ctx context.Context) ([]Package, error)
	// Locate says where Add would get a source from. It fetches nothing.
	Locate(source string, options Options) (Source, error)
	// Add installs all of the sources or none: folders, tarballs, git URLs or npm names.
	Add(ctx context.Context, sources []string, options Options) ([]Package, error)
	// Update fetches packages again from where they came. No names means all.
	Update(ctx context.Context, names []string, options Options) ([]Package, error)
	// Remove uninstalls packages.
	Remove(ctx context.Context, names []string) error
	// SetEnabled switches an installed bundle, or else the row with that id, on or off.
	SetEnabled(ctx context.Context, name string, enabled bool) error
	// SetRowEnabled switches a row, even if a bundle has its id as a name.
	SetRowEnabled(ctx context.Context, id string, enabled bool) error
}

// Options says how to install.
type Options struct {
	// Cwd is where relative paths start. The default is the process's.
	Cwd string `json:"cwd,omitzero"`
	// Copy installs a folder as it is now, where the default is a link to it.
	Copy bool `json:"copy,omitzero"`
	// NoTrial spares a process that runs no rows from starting the new ones once, as a check.
	NoTrial bool `json:"noTrial,omitzero"`
	// AllowScripts consents beforehand to whatever installing runs.
	AllowScripts bool `json:"allowScripts,omitzero"`
	// Consent is otherwise asked about install scripts. Without a yes they are skipped.
	Consent func(ctx context.Context, scripts []Script) (bool, error) `json:"consent,omitzero"`
}

// Script is a command that a package wants run when it is installed.
type Script struct {
	Package string `json:"package"`
	Event   string `json:"event"`
	Command string `json:"command"`
}

// Source is where a package comes from.
type Source struct {
	// Kind is folder, tarball, git or npm.
	Kind string `json:"kind"`
	// Address is for people to read, and holds no password.
	Address string `json:"address"`
}

// Package is one of the profile's dependencies.
type Package struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitzero"`
	Description string `json:"description,omitzero"`
	// Source is what the profile's manifest asks for, without any password.
	Source string `json:"source"`
	// Revision is the commit or the checksum of what was fetched.
	Revision string `json:"revision,omitzero"`
	// Dir is the package's real folder.
	Dir string `json:"dir,omitzero"`
	// Bundle is false for a package that adds no rows by itself.
	Bundle  bool `json:"bundle"`
	Enabled bool `json:"enabled"`
	// Problem says why the package can't be read.
	Problem string `json:"problem,omitzero"`
	// Notes is what the user should know about the install that has just been made.
	Notes []string `json:"notes,omitzero"`
}
