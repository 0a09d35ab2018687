package completions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

// reasoningFields are the names under which servers send reasoning, in order of preference.
var reasoningFields = []string{"reasoning_content", "reasoning", "reasoning_text"}

// replay is what the log keeps of a reply so that it can be sent back as it came.
type replay struct {
	Kind           string `json:"kind"`
	ReasoningField string `json:"reasoningField,omitzero"`
	// Message holds fields of the message, and Calls those of each tool call by its id.
	Message jsontext.Value            `json:"message,omitempty"`
	Calls   map[string]jsontext.Value `json:"calls,omitempty"`
}

type replayState struct {
	Response replay `json:"response"`
}

// replayOf passes over what another adapter stored.
func replayOf(stored jsontext.Value) replay {
	var state replayState
	if len(stored) == 0 || jsonx.Unmarshal(stored, &state) != nil || state.Response.Kind != Name {
		return replay{}
	}
	if !slices.Contains(reasoningFields, state.Response.ReasoningField) {
		state.Response.ReasoningField = ""
	}
	return state.Response
}

// opaque gathers the fields of a message that mean something to its provider alone.
type opaque struct {
	reasoningField string
	fields         object
	details        []*detail
}

// detail is one item of reasoning_details, whose text arrives in pieces.
type detail struct {
	fields object
	text   strings.Builder
}

func (d *delta) hasOpaque() bool {
	return len(d.ReasoningDetails) > 0 || d.ExtraContent.set() || d.ReasoningOpaque.set() || d.EncryptedContent.set()
}

func (o *opaque) add(d *delta, reasoningField string) {
	o.reasoningField = cmp.Or(o.reasoningField, reasoningField)
	o.keep("extra_content", d.ExtraContent)
	o.keep("reasoning_opaque", d.ReasoningOpaque)
	o.keep("encrypted_content", d.EncryptedContent)
	for _, piece := range d.ReasoningDetails {
		if n := len(o.details); n == 0 || !o.details[n-1].continuedBy(piece) {
			o.details = append(o.details, &detail{fields: object{}})
		}
		last := o.details[len(o.details)-1]
		last.text.WriteString(detailText(piece))
		for name, value := range piece {
			if old := last.fields[name]; old == nil || old == "" {
				last.fields[name] = value
			}
		}
	}
}

func (o *opaque) keep(name string, v value) {
	if v.set() {
		o.set(name, v.raw.Clone())
	}
}

func (o *opaque) set(name string, value any) {
	if o.fields == nil {
		o.fields = object{}
	}
	o.fields[name] = value
}

// textField names the field that holds a detail's readable text, if it has any.
func textField(fields object) string {
	switch fields["type"] {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	}
	return ""
}

func detailText(fields object) string {
	text, _ := fields[textField(fields)].(string)
	return text
}

// continuedBy reports whether piece is more of the same item. A signature closes an item.
func (d *detail) continuedBy(piece object) bool {
	index, _ := d.fields["index"].(float64)
	next, _ := piece["index"].(float64)
	signature, _ := d.fields["signature"].(string)
	return textField(piece) != "" && textField(piece) == textField(d.fields) && index == next && signature == ""
}

// state returns nil if there is nothing to keep.
func (o *opaque) state(calls []*call) jsontext.Value {
	var details []object
	for _, d := range o.details {
		if d.text.Len() > 0 {
			d.fields[textField(d.fields)] = d.text.String()
		}
		details = append(details, d.fields)
	}
	if details != nil {
		o.set("reasoning_details", details)
	}
	kept := replay{Kind: Name, ReasoningField: o.reasoningField, Calls: map[string]jsontext.Value{}}
	if o.fields != nil {
		kept.Message = jsonx.Must(o.fields)
	}
	for _, c := range calls {
		if len(c.opaque) > 0 {
			kept.Calls[c.ID] = jsonx.Must(c.opaque)
		}
	}
	if kept.ReasoningField == "" && kept.Message == nil && len(kept.Calls) == 0 {
		return nil
	}
	return jsonx.Must(replayState{kept})
}
