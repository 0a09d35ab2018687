// Package confine starts processes that cannot outlive this one and, on
// request, has the kernel limit what they reach.
//
// On Unix the running binary is its own helper: a small long-lived process
// that forks each command and ends every descendant when its socket to us
// closes, which a SIGKILL does too. On Linux a confining helper owns mount and
// PID namespaces, and forks from a thread that has no capabilities and is under
// Landlock. On macOS each confined command runs under Seatbelt. On Windows a job
// object ends the children, and nothing is confined.
//
// A confined command never starts with a protection missing unless the caller
// has accepted that; see [Runner.Gaps].
package confine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Box is what a confined command may do beyond reading. Commands with equal
// boxes share one sandbox and can see each other. Paths are absolute and free
// of symbolic links.
type Box struct {
	Writable []string // folders that may be changed
	Sockets  []string // folders whose Unix sockets may be used, whoever made them
	Offline  bool     // no network but a private loopback
	Apart    bool     // a second sandbox, for processes that those in the first must not see
}

// Guards are the exceptions to a Box. They are checked, and put back if a file
// was replaced, before each command. Paths are absolute, and only their last
// element may be a symbolic link; those that don't exist are passed over.
type Guards struct {
	Hidden   []string // can be neither read nor written
	ReadOnly []string // can't be changed
	Pinned   []string // can't be renamed or removed
	Veiled   []string // read-only folders that seem to hold only their Shown entries
	Shown    []string
}

// Command describes a process to start.
type Command struct {
	Path string // the program, as an absolute path
	Argv []string
	Env  []string
	Dir  string
	// Files are standard input, output and error; nil means the null device.
	// The caller closes them.
	Files [3]*os.File
	// Terminal makes standard input the process's controlling terminal.
	Terminal bool

	Box    *Box // nil runs the process unconfined
	Guards Guards
	// AcceptGaps starts the process even though some protections are missing.
	AcceptGaps bool
	// Will is the arguments with which the helper runs this binary if we end before
	// [Process.RevokeWill], once it has killed every command. Windows has no helper.
	Will []string
}

// Exit says how a process ended.
type Exit struct {
	Code   int    // meaningful only without a Signal
	Signal string // such as "SIGKILL"
}

// Gap is a protection that this machine can't enforce.
type Gap struct {
	Protection string
	Reason     string
}

func (g Gap) String() string { return g.Protection + ": " + g.Reason }

// The protections that a Gap can name.
const (
	Writes  = "writes stay in the workspace"
	Secrets = "secrets are unreadable"
	Git     = "git's hooks and config are read-only"
	Network = "the network is cut"
)

// GapError is why a confined command was not started.
type GapError []Gap

func (e GapError) Error() string {
	var protections []string
	for _, gap := range e {
		protections = append(protections, gap.Protection)
	}
	return "the sandbox can't ensure here that " + strings.Join(protections, ", and that ") + " (" + e[0].Reason + ")"
}

var errClosed = errors.New("dsh is shutting down")

// Within reports whether path is root or lies below it. Both must be clean.
func Within(path, root string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && root != "" && (rest == "" || rest[0] == filepath.Separator || root[len(root)-1] == filepath.Separator)
}

// gaps lists protections that are missing for one reason.
func gaps(box *Box, reason string, protections ...string) (list []Gap) {
	for _, protection := range protections {
		if protection != Network || box.Offline {
			list = append(list, Gap{protection, reason})
		}
	}
	return list
}
