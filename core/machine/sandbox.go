// Package machine is the computer that tools act on: files, processes, and the
// policy that confines both.
package machine

import (
	"context"
	"fmt"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var (
	// Sandbox says what tools may touch. Commands and file tools share it.
	//
	//dsh:sealed
	Sandbox = kernel.Key[SandboxPolicy]{Name: "sandboxPolicy"}
	// Permissions names combinations of sandbox mode and approval policy.
	Permissions = kernel.Key[PermissionPresets]{Name: "permissionPresets"}

	// ResolvePolicy lets a listener narrow the policy of one call, after any escalation.
	ResolvePolicy = kernel.Waterfall[*tool.Call, Policy]{Name: "sandbox/resolve-policy", Policy: true}
)

// Mode says what may be written.
type Mode string

// The modes, from narrow to wide.
const (
	ReadOnly       Mode = "read-only"
	WorkspaceWrite Mode = "workspace-write"
	FullAccess     Mode = "danger-full-access"
)

// Modes lists the modes from narrow to wide.
var Modes = []Mode{ReadOnly, WorkspaceWrite, FullAccess}

// Validate refuses an unknown mode.
func (m Mode) Validate() error {
	if !slices.Contains(Modes, m) {
		return fmt.Errorf("unknown sandbox mode %q: use read-only, workspace-write or danger-full-access", string(m))
	}
	return nil
}

// Exceeds reports whether m allows more than other. An unknown mode allows least.
func (m Mode) Exceeds(other Mode) bool { return slices.Index(Modes, m) > slices.Index(Modes, other) }

// Denial tells the model that m stopped an action, and what it can do about that.
func (m Mode) Denial() string {
	return "[sandbox: file access denied under " + string(m) + " mode]\n" +
		"[sandbox: if the task needs this, repeat the call with sandbox_permissions and a justification, and the user will be asked]"
}

// The sandbox's events in the log.
const (
	ModeSet   session.Kind[ModeChange]   = "sandbox/mode"
	PresetSet session.Kind[PresetChange] = "permission/preset"
)

// ModeChange sets a session's mode. Source is "delegation" if a parent set it.
type ModeChange struct {
	Mode   Mode   `json:"mode"`
	Source string `json:"source,omitzero"`
}

// PresetChange records the preset that a session was given.
type PresetChange struct {
	Preset string `json:"preset"`
}

// Policy is the confinement of one action.
type Policy struct {
	Mode          Mode   `json:"mode"`
	WorkspaceRoot string `json:"workspaceRoot"`
	// Spared is a folder that workspace-write leaves read-only, even within the temporary folder.
	Spared string `json:"spared,omitzero"`
	// Apart keeps a process out of the sight of the agent's commands, which could read its environment.
	Apart bool `json:"apart,omitzero"`
}

// Escalation is embedded in the arguments of a tool that may ask for a wider mode.
type Escalation struct {
	Permissions   Mode   `json:"sandbox_permissions,omitzero" enum:"workspace-write,danger-full-access" jsonschema:"Ask the user for this mode, once; only after a denial."`
	Justification string `json:"justification,omitzero" jsonschema:"Why, for the user."`
}

// SandboxPolicy decides what an action may touch. Paths given to it are
// absolute, with symbolic links resolved.
type SandboxPolicy interface {
	// Standing is an agent's policy without escalation; for nil, the configured one.
	Standing(a agent.Agent) Policy
	// ForCall is the policy of one call. If the call asks for a wider mode, the
	// user is asked, and a refusal is an error.
	ForCall(ctx context.Context, call *tool.Call, escalation Escalation) (Policy, error)
	// CheckRead returns an error if the path is out of reach.
	CheckRead(policy Policy, path string) error
	// CheckWrite returns an error, with a hint at escalation, if the path may not be written.
	CheckWrite(policy Policy, path string) error
	// Hidden lists the files and folders that may not be read, for a walk to pass over.
	Hidden(policy Policy) []string
	// Offline reports whether the network is cut.
	Offline(policy Policy) bool
}

// Confiner has the kernel enforce policies on processes.
type Confiner interface {
	// Gaps lists the protections of a policy that this machine can't enforce.
	Gaps(ctx context.Context, policy Policy) ([]Gap, error)
	// Admit gives the confinement for a call's process. If some protection can't
	// be enforced, the user is asked first, and a refusal is an error.
	Admit(ctx context.Context, call *tool.Call, policy Policy) (Confined, error)
	// Denied reports whether a confined process's error output looks like the sandbox's doing.
	Denied(output string) bool
	// Start starts a confined process. When it has ended, call review for [Exit.SetAside].
	//
	//dsh:goonly
	Start(policy Policy, command Command) (started *Started, review func() []string, err error)
}

// PermissionPresets switches a session's sandbox mode and approval policy together.
type PermissionPresets interface {
	// Set logs a preset with its mode and policy.
	Set(s *session.Session, name string) error
	// Names lists the presets from narrow to wide.
	//
	//dsh:property
	Names() []string
	// DefaultPreset is what a new session gets.
	//
	//dsh:property
	DefaultPreset() string
	// Resolve returns a preset, or an error that lists them.
	Resolve(name string) (Preset, error)
	// Current is the preset that a session's mode and policy amount to, or [CustomPreset].
	Current(s *session.Session) string
}

// CustomPreset stands for a mode and a policy that match no preset.
const CustomPreset = "custom"

// Preset is a sandbox mode with an approval policy.
type Preset struct {
	Sandbox     Mode         `json:"sandbox"`
	Approval    human.Policy `json:"approval"`
	Name        string       `json:"name,omitzero"`
	Description string       `json:"description,omitzero"`
}
