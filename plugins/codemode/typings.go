package codemode

import (
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
)

//go:embed typings.md
var typingsHeading string

// typings keeps each session's declarations until its tools change.
type typings struct{ cached session.Local[declared] }

type declared struct {
	sync.Mutex
	schemas   []*llm.ToolSchema
	described bool
	text      string
}

// of declares the tools. Descriptions are left out where the model has the schemas too.
func (t *typings) of(tools tool.Tools, a agent.Agent, schemas []*llm.ToolSchema, described bool) string {
	d := new(declared)
	if a != nil {
		d = t.cached.Of(a.Session())
	}
	d.Lock()
	defer d.Unlock()
	if d.text != "" && d.described == described && slices.Equal(d.schemas, schemas) {
		return d.text
	}
	p := printer{described: described}
	var text strings.Builder
	text.WriteString(typingsHeading + "\n```ts\ndeclare const tools: {\n")
	for _, schema := range schemas {
		value := "unknown"
		if definition := tools.Get(schema.Name, a); definition != nil && definition.Output.Schema != nil {
			value = p.typeOf(definition.Output.Schema())
		}
		text.WriteString(p.comment(schema.Description, "\n") + key(schema.Name) + "(args: " + p.typeOf(schema.Parameters) + "): Promise<" + value + ">\n")
	}
	d.schemas, d.described, d.text = schemas, described, text.String()+"}\n```"
	return d.text
}

// node is the part of JSON Schema that TypeScript can say.
type node struct {
	Type        jsontext.Value   `json:"type"`
	Description string           `json:"description"`
	Const       jsontext.Value   `json:"const"`
	Enum        []jsontext.Value `json:"enum"`
	OneOf       []*node          `json:"oneOf"`
	AnyOf       []*node          `json:"anyOf"`
	Items       *node            `json:"items"`
	Properties  map[string]*node `json:"properties"`
	Required    []string         `json:"required"`
}

// UnmarshalJSON keeps what it can, so that one odd part leaves the rest of a schema its types.
func (n *node) UnmarshalJSON(text []byte) error {
	type fields node
	_ = jsonx.Unmarshal(text, (*fields)(n))
	return nil
}

type printer struct{ described bool }

func (p printer) typeOf(schema jsontext.Value) string {
	var n node
	_ = n.UnmarshalJSON(schema) // never fails
	return p.union(&n)
}

func (p printer) union(n *node) string { return strings.Join(p.alternatives(n), " | ") }

func (p printer) alternatives(n *node) (types []string) {
	switch {
	case n == nil:
	case n.Const != nil:
		types = append(types, string(n.Const))
	case len(n.Enum) > 0:
		for _, value := range n.Enum {
			types = append(types, string(value))
		}
	case len(n.OneOf)+len(n.AnyOf) > 0:
		for _, option := range slices.Concat(n.OneOf, n.AnyOf) {
			types = append(types, p.alternatives(option)...)
		}
	case n.Type != nil:
		kinds := []string{""}
		if jsonx.Unmarshal(n.Type, &kinds[0]) != nil {
			_ = jsonx.Unmarshal(n.Type, &kinds) // otherwise the type is unknown
		}
		for _, kind := range kinds {
			types = append(types, p.named(kind, n))
		}
	}
	if len(types) == 0 {
		return []string{"unknown"}
	}
	return types
}

func (p printer) named(kind string, n *node) string {
	switch kind {
	case "string", "number", "boolean", "null":
		return kind
	case "integer":
		return "number"
	case "array":
		items := p.alternatives(n.Items)
		if len(items) == 1 {
			return items[0] + "[]"
		}
		return "(" + strings.Join(items, " | ") + ")[]"
	case "object":
		return p.object(n)
	}
	return "unknown"
}

func (p printer) object(n *node) string {
	if n.Properties == nil {
		return "Record<string, unknown>"
	}
	var members []string
	for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
		property, member := n.Properties[name], key(name)
		if !slices.Contains(n.Required, name) {
			member += "?"
		}
		if property != nil {
			member = p.comment(property.Description, " ") + member
		}
		members = append(members, member+": "+p.union(property))
	}
	return "{" + strings.Join(members, "; ") + "}"
}

func (p printer) comment(text, after string) string {
	if !p.described || text == "" {
		return ""
	}
	return "/** " + strings.ReplaceAll(text, "*/", `*\/`) + " */" + after
}

// key quotes a name that is not an identifier.
func key(name string) string {
	const digits = "0123456789"
	if name == "" || strings.Contains(digits, name[:1]) || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz_$"+digits) != "" {
		return strconv.Quote(name)
	}
	return name
}
