package usage

import (
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// MeterService estimates the size of requests.
var MeterService = kernel.Key[Meter]{Name: "tokenMeter"}

// Meter estimates tokens, and corrects the estimate by what the provider last reported.
type Meter interface {
	// Context is how full a session's window is. It reads only what is new since the last call.
	Context(s *session.Session) Context
	// Measure is Context with the size of each node of the surface.
	Measure(s *session.Session) Measurement
	// EstimateMessage is the uncorrected estimate for one message.
	EstimateMessage(message *llm.Message) int
}

// Measurement is a session's size when its log had LogRevision events.
type Measurement struct {
	LogRevision int      `json:"logRevision"`
	Baseline    Baseline `json:"baseline"`
	// SurfaceDeltaTokens is what has been added since the baseline.
	SurfaceDeltaTokens int `json:"surfaceDeltaTokens"`
	// TotalTokens includes the system prompt and the tools.
	TotalTokens   int        `json:"totalTokens"`
	SurfaceTokens int        `json:"surfaceTokens"`
	Nodes         []NodeSize `json:"nodes"`
}

// Baseline is where a measurement starts from. Kind is none, estimated or usage.
type Baseline struct {
	Kind   string     `json:"kind"`
	Tokens int        `json:"tokens"`
	Usage  *llm.Usage `json:"usage,omitzero"`
}

// NodeSize is the size of one node of the surface.
type NodeSize struct {
	Seq    int `json:"seq"`
	Tokens int `json:"tokens"`
}

// WindowFound logs the window that a provider named when it refused a request.
const WindowFound session.Kind[FoundWindow] = "context/limit"

// FoundWindow holds for as long as the model and its configured window stay as in For.
type FoundWindow struct {
	For    session.RequestedModel `json:"for"`
	Window int                    `json:"window"`
}
