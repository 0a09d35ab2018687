// Package machine is the computer that tools act on: files, processes, and the
// policy that confines both.
package machine

import (
	"context"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var (
	// Sandbox says what tools may touch. Commands and file tools share it.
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

// Policy is the confinement of one action.
type Policy struct {
	Mode          Mode   `json:"mode"`
	WorkspaceRoot string `json:"workspaceRoot"`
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
}

// PermissionPresets switches a session's sandbox mode and approval policy together.
type PermissionPresets interface {
	// Set logs a preset with its mode and policy.
	Set(s *session.Session, name string) error
}
