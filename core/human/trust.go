package human

import (
	"context"

	"github.com/dsh/dsh/kernel"
)

var (
	// Trust says which of a project's own files the user lets run code or loosen rules.
	Trust = kernel.Key[ProjectTrust]{Name: "projectTrust"}
	// TrustChanged gives the root of a project whose trust was granted or revoked. Another process's change may be told late.
	TrustChanged = kernel.Event[string]{Name: "project/trust-changed"}
)

// ProjectTrust remembers the contents that the user trusted, not just the
// folder: a file that a pull or the agent has changed must be trusted again.
// Each dir is any folder in a project; each file is relative to its root.
type ProjectTrust interface {
	// Cover says that a file takes effect only when it is trusted.
	Cover(c *kernel.Context, file string) (kernel.Dispose, error)
	// Read returns a covered file, or nil if the project has none.
	Read(dir, file string) (*ProjectFile, error)
	// Files returns the covered files that a project has.
	Files(dir string) ([]ProjectFile, error)
	// Grant trusts files as they were read, in place of what was trusted before.
	Grant(ctx context.Context, dir string, files []ProjectFile) error
	// Revoke forgets a project.
	Revoke(ctx context.Context, dir string) error
	// Refresh emits [TrustChanged] for what other processes have changed since a file was
	// read, and keeps looking from then on. Call it before acting on an earlier Read.
	//
	//dsh:goonly
	Refresh()
}

// ProjectFile is a covered file as it was read.
type ProjectFile struct {
	// Root is the project's folder, and File the path from there, with slashes.
	Root    string `json:"root"`
	File    string `json:"file"`
	Content []byte `json:"-"`
	Trusted bool   `json:"trusted"`
	// Changed says that other contents of this file were trusted.
	Changed bool `json:"changed,omitzero"`
}

// Refusal tells the user why the file was passed over, and what to do.
func (f ProjectFile) Refusal() string {
	why := "this project is not trusted"
	if f.Changed {
		why = "it has changed since it was trusted"
	}
	return f.File + " is not used, as " + why + "; read it, then run `dsh trust` or /trust"
}
