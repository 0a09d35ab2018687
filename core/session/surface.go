package session

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// appended is the operation that most message events share.
var appended = &SurfaceOp{}

// Node is one place on the surface.
type Node struct {
	*Event
	// Message is nil where the model sees nothing, as for an empty reply.
	Message *llm.Message
}

// Surface lists the events that the model sees, as TypeScript knows it.
type Surface struct {
	Nodes             []int `json:"nodes"`
	ReplaceGeneration int   `json:"replaceGeneration"`
}

// surface hands out its slices, so a replacement makes new ones.
type surface struct {
	nodes    []Node
	rewrites int
	// messages holds those of the first derived nodes. Later ones may not be decoded yet.
	messages []*llm.Message
	derived  int
}

func onSurface(kind string) bool {
	return kind == string(UserMessage) || kind == string(AssistantMessage) || kind == string(ToolResult)
}

func (s *surface) place(e *Event, message *llm.Message) error {
	switch {
	case !onSurface(e.Type):
		if e.Op != nil || e.Sources != nil {
			return errors.New("only a message can have surfaceOp or sourceEventSeqs")
		}
		return nil
	case e.Op == nil:
		return errors.New("a message needs a surfaceOp")
	}
	sources, err := sortedSources(e)
	if err != nil {
		return err
	}
	if !e.Op.Replace {
		s.nodes = append(s.nodes, Node{e, message})
		return nil
	}
	start, end, err := s.stretch(e, sources)
	if err != nil {
		return err
	}
	s.nodes = slices.Concat(s.nodes[:start], []Node{{e, message}}, s.nodes[end+1:])
	s.messages, s.derived = nil, 0
	s.rewrites++
	return nil
}

func sortedSources(e *Event) ([]int, error) {
	sources := e.Sources
	if !slices.IsSorted(sources) {
		sources = slices.Sorted(slices.Values(sources))
	}
	for i, seq := range sources {
		if seq < 0 || seq >= e.Seq {
			return nil, fmt.Errorf("source %d is not an earlier event", seq)
		}
		if i > 0 && seq == sources[i-1] {
			return nil, fmt.Errorf("source %d is given twice", seq)
		}
	}
	return sources, nil
}

// stretch returns the positions of the first and last node that e replaces.
func (s *surface) stretch(e *Event, sources []int) (start, end int, err error) {
	start = slices.IndexFunc(s.nodes, func(n Node) bool { return n.Seq == e.Op.Start })
	end = slices.IndexFunc(s.nodes, func(n Node) bool { return n.Seq == e.Op.End })
	if start < 0 || end < start {
		return 0, 0, fmt.Errorf("the surface has no stretch from event %d to event %d", e.Op.Start, e.Op.End)
	}
	if ToolResult.is(e) && (start != end || !ToolResult.is(s.nodes[start].Event)) {
		return 0, 0, errOneResult
	}
	for _, node := range s.nodes[start : end+1] {
		if _, cited := slices.BinarySearch(sources, node.Seq); !cited {
			return 0, 0, fmt.Errorf("sourceEventSeqs must name each replaced event, and lacks %d", node.Seq)
		}
	}
	return start, end, nil
}

var errOneResult = errors.New("a tool result can replace only one other tool result")

func (s *surface) derive() []*llm.Message {
	decodeMessages(s.nodes[s.derived:])
	for ; s.derived < len(s.nodes); s.derived++ {
		node := &s.nodes[s.derived]
		if node.Message != nil && len(node.Message.Content) == 0 && AssistantMessage.is(node.Event) {
			node.Message = nil
		}
		if node.Message != nil {
			s.messages = append(s.messages, node.Message)
		}
	}
	return slices.Clip(s.messages)
}

// decodeMessages gives the nodes their messages, on several cores if there are many.
func decodeMessages(nodes []Node) {
	const nodesPerTask = 512
	if half := len(nodes) / 2; half >= nodesPerTask {
		var other sync.WaitGroup
		other.Go(func() { decodeMessages(nodes[half:]) })
		decodeMessages(nodes[:half])
		other.Wait()
		return
	}
	for i := range nodes {
		if nodes[i].Message == nil {
			nodes[i].Message = storedMessage(nodes[i].Event)
		}
	}
}

// storedMessage decodes an event's message. A field that another program's
// plugin gave a type of its own is passed over, so that the rest is not lost.
func storedMessage(e *Event) *llm.Message {
	var data struct {
		Message *llm.Message `json:"message"`
	}
	var target any = &data
	if UserMessage.is(e) {
		target = &data.Message
	}
	if jsonx.Unmarshal(e.Data, target) != nil {
		data.Message = nil
		_ = json.Unmarshal(e.Data, target, jsonx.Options, jsonv1.ReportErrorsWithLegacySemantics(true))
	}
	if data.Message == nil || data.Message.Role == "" {
		return nil
	}
	return data.Message
}
