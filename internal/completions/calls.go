package completions

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/modelhttp"
)

// call is a tool call in the making, with the index and id by which the server refers to it.
type call struct {
	*modelhttp.Block
	index, wireID string
	opaque        map[string]jsontext.Value
	// reannounced says that the last piece gave a name again and no arguments, as the head of another call does.
	reannounced bool
}

func (c *call) unfinished() bool { return !c.IsObject() }

// piece is one fragment of a tool call. Arguments is a JSON string.
type piece struct {
	index, id, name string
	arguments       jsontext.Value
}

func (d *callDelta) piece() piece {
	p := piece{d.Index.text(), d.ID.text(), d.Function.Name.text(), d.Function.Arguments.raw}
	if kind := p.arguments.Kind(); kind == 'n' || len(p.arguments) == 0 {
		p.arguments = jsontext.Value(`""`)
	} else if kind != '"' {
		p.arguments = jsonx.AppendString(nil, string(p.arguments))
	}
	return p
}

func (p piece) bare() bool { return len(p.arguments) == len(`""`) }

// addCall takes one piece; follows says that it is not the first in its frame.
// Servers omit, blank, repeat and reuse indexes, ids and names, so none of them
// alone says which call a piece belongs to.
func (r *reply) addCall(d *callDelta, follows bool) {
	p := d.piece()
	c := r.callFor(p)
	fresh := c == nil || follows && p.name != "" && p.index == "" && p.id == ""
	switch {
	case fresh && p.name == "" && p.id == "" && p.bare():
		return
	case fresh:
		c = r.openCall(p)
	case (bytes.HasPrefix(p.arguments, []byte(`"{`)) || p.name != "" && p.name != c.Name) && c.IsObject():
		c, p = r.afterWhole(c, p)
	default:
		c.reannounced = p.name != "" && p.bare()
	}
	c.wireID = cmp.Or(c.wireID, p.id)
	c.addName(p.name)
	c.Add(p.arguments)
	for key, raw := range d.Opaque {
		if modelhttp.SaysSomething(raw) {
			c.opaque[key] = raw
		}
	}
}

// afterWhole places a piece that starts something although its call is whole.
// Without a sign of a new call it is kept with the old one, so that nothing runs twice.
func (r *reply) afterWhole(c *call, p piece) (*call, piece) {
	announced := p.name != "" || c.reannounced
	sameCall := !announced || p.id != "" && p.id == c.wireID
	arguments := value{raw: p.arguments}.text()
	switch {
	case p.name != "" && p.name != c.Name:
		c = r.openCall(p)
	case sameCall && (arguments == "{}" || arguments == c.Text()):
		p.arguments = jsontext.Value(`""`) // a closing placeholder, or the whole call once more
	case sameCall && c.Text() == "{}":
		c.Clear() // an opening placeholder
	case announced:
		p.name = c.Name
		c = r.openCall(p)
	}
	return c, p
}

// callFor returns the call that a piece seems to continue, or nil.
func (r *reply) callFor(p piece) *call {
	var sameIndex, sameID *call
	for _, c := range slices.Backward(r.calls) {
		atIndex, hasID := p.index == "" || p.index == c.index, p.id != "" && p.id == c.wireID
		switch {
		case atIndex && (hasID || p.id == ""):
			return c
		case atIndex:
			sameIndex = cmp.Or(sameIndex, c)
		case hasID:
			sameID = cmp.Or(sameID, c)
		}
	}
	switch {
	case sameIndex != nil && (p.name == "" || sameIndex.Name == "" || sameIndex.wireID == "" && sameIndex.Name == p.name):
		return sameIndex // the id came late, or is new in every piece
	case p.name != "":
		return nil
	case p.id == "" && len(r.calls) > 0 && r.calls[len(r.calls)-1].unfinished():
		return r.calls[len(r.calls)-1] // the index counts pieces
	}
	return sameID
}

func (r *reply) openCall(p piece) *call {
	index, id := p.index, p.id
	c := &call{Block: r.blocks.Open(llm.ToolCallBlock), index: index, wireID: id, opaque: map[string]jsontext.Value{}}
	c.Identify(id, r.history.Uses)
	r.calls = append(r.calls, c)
	return c
}

// addName takes a name that is repeated, grows with each fragment or comes in pieces.
func (c *call) addName(name string) {
	switch {
	case strings.HasPrefix(name, c.Name):
		c.Name = name
	case name != "" && c.Text() == "" && len(c.Name) < 1<<10:
		c.Name += name
	}
}

// completeCalls takes from the whole message that ends some streams the arguments and calls that were not streamed.
func (r *reply) completeCalls(whole []callDelta) {
	for i := range whole {
		p := whole[i].piece()
		at := slices.IndexFunc(r.calls, func(c *call) bool { return p.id != "" && p.id == c.wireID })
		switch {
		case at < 0 && len(r.calls) < len(whole) && p.name != "" && (p.id != "" || i >= len(r.calls)):
			at = len(r.calls)
			r.openCall(p).addName(p.name)
		case at < 0 && len(r.calls) == len(whole) && r.calls[i].Name == p.name:
			at = i
		case at < 0:
			continue
		}
		if c := r.calls[at]; !p.bare() && (c.Text() == "{}" || c.unfinished()) {
			c.Settle(value{raw: p.arguments}.text())
		}
	}
}
