// Package meter provides tokenMeter. Each message is estimated once, until a
// replacement on the surface, and the provider's last report corrects the sum.
package meter

import (
	"sync"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/usage"
	"github.com/dsh/dsh/internal/tokens"
	"github.com/dsh/dsh/kernel"
)

const (
	// A report this many times below the estimate is disbelieved: some servers
	// send a constant, or count only what they did not cut off.
	disbelief = 8
	// The bounds on how far a report rescales what it did not cover.
	leastScale, mostScale = 0.5, 2
)

// Plugin is the row token-meter.
var Plugin = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name: "@deepseek-ai/dsh-token-meter",
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		return usage.MeterService.Provide(c, &meter{})
	},
})

// replied reads a reply's usage without its message.
const replied = session.Kind[struct {
	Usage *llm.Usage `json:"usage"`
}](session.AssistantMessage)

type meter struct{ gauges session.Local[gauge] }

// gauge is one session's running estimate.
type gauge struct {
	sync.Mutex
	rewrites int
	// rewritten is the seq of the last replacement. Earlier reports describe another history.
	rewritten int
	nodes     []usage.NodeSize
	surface   int

	header, model, found *session.Event
	frame, window        int

	baseline usage.Baseline
	// covered is the estimate of what the baseline counts.
	covered int
	scale   float64
}

func (m *meter) EstimateMessage(message *llm.Message) int { return tokens.Message(message) }

func (m *meter) Context(s *session.Session) usage.Context {
	g := m.gauges.Of(s)
	g.Lock()
	defer g.Unlock()
	g.update(s)
	return usage.Context{Tokens: g.total(), Window: g.window}
}

func (m *meter) Measure(s *session.Session) usage.Measurement {
	g := m.gauges.Of(s)
	g.Lock()
	defer g.Unlock()
	revision := s.Seq()
	g.update(s)
	measured := usage.Measurement{
		LogRevision: revision, Baseline: g.baseline, TotalTokens: g.total(),
		SurfaceTokens: g.scaled(g.surface), Nodes: make([]usage.NodeSize, len(g.nodes)),
	}
	if g.baseline.Usage == nil {
		measured.Baseline = usage.Baseline{Kind: "estimated", Tokens: g.total()}
		if g.total() == 0 {
			measured.Baseline.Kind = "none"
		}
	}
	measured.SurfaceDeltaTokens = measured.TotalTokens - measured.Baseline.Tokens
	for i, node := range g.nodes {
		measured.Nodes[i] = usage.NodeSize{Seq: node.Seq, Tokens: g.scaled(node.Tokens)}
	}
	return measured
}

func (g *gauge) total() int { return g.baseline.Tokens + g.scaled(g.frame+g.surface-g.covered) }

func (g *gauge) scaled(estimate int) int {
	if g.scale == 0 {
		return estimate
	}
	return int(float64(estimate) * g.scale)
}

func (g *gauge) update(s *session.Session) {
	g.readFrame(s)
	g.readWindow(s)
	nodes, rewrites := surfaceOf(s)
	if rewrites != g.rewrites {
		g.rewrites, g.nodes, g.surface, g.baseline, g.covered = rewrites, g.nodes[:0], 0, usage.Baseline{}, 0
	}
	var reply *session.Event
	var throughReply int
	for _, node := range nodes[len(g.nodes):] {
		size := tokens.Message(node.Message)
		g.nodes, g.surface = append(g.nodes, usage.NodeSize{Seq: node.Seq, Tokens: size}), g.surface+size
		if node.Op.Replace {
			g.rewritten = max(g.rewritten, node.Seq)
		} else if node.Type == string(replied) {
			reply, throughReply = node.Event, g.surface
		}
	}
	if reply != nil && reply.Seq > g.rewritten {
		g.correct(reply, g.frame+throughReply)
	}
}

// surfaceOf returns the nodes with the count of the rewrites that made them, although another may come at any time.
func surfaceOf(s *session.Session) (nodes []session.Node, rewrites int) {
	for {
		rewrites, nodes = s.Rewrites(), s.Nodes()
		if rewrites == s.Rewrites() {
			return nodes, rewrites
		}
	}
}

func (g *gauge) correct(reply *session.Event, estimate int) {
	data, _ := replied.Of(reply)
	if data.Usage == nil || estimate == 0 {
		return
	}
	reported := usage.Totals{Usage: *data.Usage}.Tokens()
	if reported*disbelief < estimate {
		return
	}
	g.baseline, g.covered = usage.Baseline{Kind: "usage", Tokens: reported, Usage: data.Usage}, estimate
	g.scale = min(max(float64(reported)/float64(estimate), leastScale), mostScale)
}

func (g *gauge) readFrame(s *session.Session) {
	header := s.Latest(string(session.RequestHeader))
	if header == g.header {
		return
	}
	change, _ := session.RequestHeader.Of(header)
	g.header, g.frame = header, tokens.Text(change.Header.System)
	for _, schema := range change.Header.Tools {
		if schema != nil {
			g.frame += tokens.Overhead + tokens.Text(schema.Name) + tokens.Text(schema.Description) + tokens.Text(string(schema.Parameters))
		}
	}
}

func (g *gauge) readWindow(s *session.Session) {
	model, found := s.Latest(string(session.RequestContext)), s.Latest(string(usage.WindowFound))
	if model == g.model && found == g.found {
		return
	}
	requested, _ := session.RequestContext.Of(model)
	g.model, g.found, g.window = model, found, requested.ContextWindow
	if limit, ok := usage.WindowFound.Of(found); ok && limit.For == requested {
		g.window = limit.Window
	}
}
