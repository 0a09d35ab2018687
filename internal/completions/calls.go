package completions

import (
	"bytes"
	"cmp"
	"crypto/rand"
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
}

func (c *call) whole() bool {
	text := strings.TrimSpace(c.Text())
	return strings.HasSuffix(text, "}") && isObject(text)
}

func (c *call) unfinished() bool { return !c.whole() }

// addCall takes one fragment. Servers omit, blank, repeat and reuse indexes, ids
// and names, so none of them alone says which call a fragment belongs to.
func (r *reply) addCall(d *callDelta, follows bool) {
	index, id, name := d.Index.text(), d.ID.text(), d.Function.Name.text()
	arguments := d.Function.Arguments.raw
	if kind := arguments.Kind(); kind == 'n' || len(arguments) == 0 {
		arguments = jsontext.Value(`""`)
	} else if kind != '"' {
		arguments = jsonx.AppendString(nil, string(arguments))
	}
	c := r.callFor(index, id, name)
	if c != nil && follows && name != "" && index == "" && id == "" {
		c = nil
	}
	switch opens := bytes.HasPrefix(arguments, []byte(`"{`)); {
	case c == nil && name == "" && id == "" && len(arguments) == len(`""`):
		return
	case c == nil:
		c = r.openCall(index, id)
	case !opens && (name == "" || name == c.Name) || !c.whole():
	case name != "" && name != c.Name:
		c = r.openCall(index, id)
	case string(arguments) == `"{}"` && name == "", id != "" && id == c.wireID && (value{raw: arguments}).text() == c.Text():
		arguments = jsontext.Value(`""`) // a closing placeholder, or the whole call once more
	case c.Text() == "{}" && (name == "" || id != ""):
		c.Clear() // an opening placeholder
	default:
		name, c = c.Name, r.openCall(index, id)
	}
	c.wireID = cmp.Or(c.wireID, id)
	c.addName(name)
	c.Add(arguments)
	for key, raw := range d.Opaque {
		if saysSomething(raw) {
			c.opaque[key] = raw
		}
	}
}

// callFor returns the call that a fragment seems to continue, or nil.
func (r *reply) callFor(index, id, name string) *call {
	var sameIndex, sameID *call
	for _, c := range slices.Backward(r.calls) {
		atIndex, hasID := index == "" || index == c.index, id != "" && id == c.wireID
		switch {
		case atIndex && (hasID || id == ""):
			return c
		case atIndex:
			sameIndex = cmp.Or(sameIndex, c)
		case hasID:
			sameID = cmp.Or(sameID, c)
		}
	}
	switch {
	case name != "" && (sameIndex == nil || sameIndex.Name != ""):
		return nil
	case sameIndex != nil && (sameIndex.wireID == "" || sameIndex.unfinished()):
		return sameIndex // the id came late, or is new in every fragment
	case id == "" && len(r.calls) > 0 && r.calls[len(r.calls)-1].unfinished():
		return r.calls[len(r.calls)-1] // the index counts fragments
	}
	return sameID
}

func (r *reply) openCall(index, id string) *call {
	c := &call{Block: r.blocks.Open(llm.ToolCallBlock), index: index, wireID: id, opaque: map[string]jsontext.Value{}}
	if c.ID = id; id == "" || r.history.Uses(id) || slices.ContainsFunc(r.calls, func(other *call) bool { return other.ID == id }) {
		c.ID = "call_" + rand.Text()
	}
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
