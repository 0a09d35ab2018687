package subagent

import (
	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var (
	// ProviderAdded fires when a provider has been registered.
	ProviderAdded = kernel.Event[*Provider]{Name: "subagent/provider-added"}
	// ProviderRemoved gives the name of a provider that has gone.
	ProviderRemoved = kernel.Event[string]{Name: "subagent/provider-removed"}
	// Starting is asked before a provider starts a run. An error refuses the run; the answer only ends the asking.
	Starting = kernel.Serial[*Provider, bool]{Name: "subagent/pre-start"}
	// Started fires, in the parent's scope, when a child starts or wakes.
	Started = kernel.Event[Info]{Name: "subagent/start"}
	// Ended follows each Started once.
	Ended = kernel.Event[End]{Name: "subagent/end"}
)

// Info names one stretch of a child's work.
type Info struct {
	RunID    string      `json:"runId"`
	Provider string      `json:"provider"`
	ID       string      `json:"id"`
	Local    bool        `json:"local"`
	Label    string      `json:"label,omitzero"`
	Parent   agent.Agent `json:"-"`
}

// Scope implements [kernel.Scoped].
func (i Info) Scope() *kernel.Scope { return agent.ScopeOf(i.Parent) }

// End is how that stretch ended.
type End struct {
	Info
	StopReason           StopReason  `json:"stopReason"`
	LastAssistantMessage []llm.Block `json:"lastAssistantMessage,omitzero"`
}

// Described is logged in a child's session, with what is needed to wake it.
const Described session.Kind[Descriptor] = "subagent/descriptor"

// DescriptorVersion is the version of [Descriptor].
const DescriptorVersion = 2

// Descriptor says how a child was started. Only a continuable one has the fields after Label.
type Descriptor struct {
	Version       int               `json:"version"`
	Provider      string            `json:"provider"`
	Mode          Mode              `json:"mode"`
	Label         string            `json:"label,omitzero"`
	AgentProvider string            `json:"agentProvider,omitzero"`
	AgentModel    string            `json:"agentModel,omitzero"`
	Persona       string            `json:"persona,omitzero"`
	ToolFilter    *tool.Restriction `json:"toolFilter,omitzero"`
}

// Mode says whether a child can be sent more work.
type Mode string

// The modes.
const (
	OneShot     Mode = "one-shot"
	Continuable Mode = "continuable"
)
