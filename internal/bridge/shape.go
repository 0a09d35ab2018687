package bridge

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// Any is a value whose Go type is only known at run time. It goes to JavaScript alone.
type Any struct{ Value reflect.Value }

// NoWait is the result of a callback whose caller goes on at once. The call
// keeps its place among all others.
type NoWait struct{}

// kind is how the values of a type cross.
type kind string

const (
	rawKind     kind = "raw"    // any JSON
	recordKind  kind = "record" // a struct that is JSON throughout
	dataKind    kind = "data"   // other JSON
	boolKind    kind = "bool"
	bytesKind   kind = "bytes"
	signalKind  kind = "signal" // a context.Context that is a field
	errorKind   kind = "error"
	anyKind     kind = "any"
	contextKind kind = "context"
	opaqueKind  kind = "opaque"
	handleKind  kind = "handle"
	funcKind    kind = "func"
	streamKind  kind = "stream"
	structKind  kind = "struct"
	listKind    kind = "list"
	mapKind     kind = "map"
)

var (
	contextType = reflect.TypeFor[context.Context]()
	callerType  = reflect.TypeFor[*kernel.Context]()
	errorType   = reflect.TypeFor[error]()
	disposeType = reflect.TypeFor[kernel.Dispose]()
	noWaitType  = reflect.TypeFor[NoWait]()
)

// ownKind is the kind of a type that JSON alone cannot carry, or "".
func (p *Peer) ownKind(t reflect.Type) kind {
	switch t {
	case reflect.TypeFor[jsontext.Value](), reflect.TypeFor[any]():
		return rawKind
	case reflect.TypeFor[[]byte]():
		return bytesKind
	case reflect.TypeFor[Any]():
		return anyKind
	case reflect.TypeFor[*Object]():
		return opaqueKind
	case errorType:
		return errorKind
	case contextType:
		return signalKind
	case callerType:
		return contextKind
	}
	switch t.Kind() {
	case reflect.Func:
		if t.CanSeq() || t.CanSeq2() {
			return streamKind
		}
		return funcKind
	case reflect.Interface:
		return handleKind
	case reflect.Pointer:
		if p.catalog.Types[t.Elem()].Handle {
			return handleKind
		}
	}
	return ""
}

// plain reports whether a type is JSON throughout.
func (p *Peer) plain(t reflect.Type) bool {
	known, ok := p.plains.Load(t)
	if !ok {
		known = p.plainWithin(t, map[reflect.Type]bool{})
		p.plains.Store(t, known)
	}
	return known.(bool)
}

func (p *Peer) plainWithin(t reflect.Type, seen map[reflect.Type]bool) bool {
	if own := p.ownKind(t); own != "" {
		return own == rawKind
	}
	if seen[t] || reflect.PointerTo(t).Implements(reflect.TypeFor[json.MarshalerTo]()) {
		return true
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return p.plainWithin(t.Elem(), seen)
	case reflect.Struct:
		return !slices.ContainsFunc(fieldsOf(t), func(f field) bool { return !p.plainWithin(f.Type, seen) })
	}
	return true
}

// field is a member of a struct's JSON form. The one that holds unknown keys has no name.
type field struct {
	reflect.StructField
	name string
}

func fieldsOf(t reflect.Type) (fields []field) {
	for i := range t.NumField() {
		f := t.Field(i)
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch embed := name == "" && (f.Anonymous || strings.Contains(options, "embed")); {
		case name == "-":
		case embed && inner.Kind() == reflect.Struct:
			for _, promoted := range fieldsOf(inner) {
				promoted.Index = append([]int{i}, promoted.Index...)
				fields = append(fields, promoted)
			}
		case !f.IsExported():
		case embed:
			fields = append(fields, field{f, ""})
		default:
			fields = append(fields, field{f, cmp.Or(name, f.Name)})
		}
	}
	return fields
}

// shape tells JavaScript how to convert the values of a type. It refers to
// other shapes by their ids; sdk/host/shapes.ts declares the same fields.
type shape struct {
	Kind     kind                  `json:"kind"`
	Name     string                `json:"name,omitzero"`
	Of       int                   `json:"of,omitzero"`
	Fields   map[string]int        `json:"fields,omitzero"`
	Promises []string              `json:"promises,omitzero"`
	Call     *callShape            `json:"call,omitzero"`
	Members  map[string]*callShape `json:"members,omitzero"`
}

type callShape struct {
	Params   []int `json:"params"`
	Results  []int `json:"results"`
	Async    bool  `json:"async,omitzero"`
	Variadic bool  `json:"variadic,omitzero"`
	Property bool  `json:"property,omitzero"`
	Caller   bool  `json:"caller,omitzero"`
	Once     bool  `json:"once,omitzero"`
	Fails    bool  `json:"fails,omitzero"`
	Signal   int   `json:"signal,omitzero"`
}

// shapeOf returns the id of a type's shape, first sending what JavaScript lacks.
func (p *Peer) shapeOf(t reflect.Type) int {
	p.shaping.Lock()
	defer p.shaping.Unlock()
	fresh := shapes{p, map[int]*shape{}}
	id := fresh.id(t)
	if len(fresh.added) > 0 {
		p.out.send(&frame{Kind: "shapes", Value: jsonx.Must(fresh.added)})
	}
	return id
}

type shapes struct {
	peer  *Peer
	added map[int]*shape
}

func (s shapes) id(t reflect.Type) int {
	id := s.peer.shapeIDs[t]
	if id == 0 {
		id = len(s.peer.shapeIDs) + 1
		s.peer.shapeIDs[t] = id
		s.added[id] = s.describe(t)
	}
	return id
}

func (s shapes) describe(t reflect.Type) *shape {
	switch own := s.peer.ownKind(t); own {
	case "":
	case funcKind:
		call := s.call(s.peer.signatureOf(t))
		call.Once = t == disposeType
		return &shape{Kind: own, Call: call}
	case streamKind:
		return &shape{Kind: own, Of: s.id(pullType(t))}
	case signalKind:
		return &shape{Kind: own, Of: s.id(reflect.TypeFor[func(context.Context)]())}
	case handleKind:
		return s.handle(t)
	default:
		return &shape{Kind: own}
	}
	switch plain := s.peer.plain(t); {
	case t.Kind() == reflect.Pointer:
		return s.describe(t.Elem())
	case t.Kind() == reflect.Bool:
		return &shape{Kind: boolKind}
	case plain && t.Kind() == reflect.Struct:
		return &shape{Kind: recordKind}
	case plain:
		return &shape{Kind: dataKind}
	case t.Kind() == reflect.Struct:
		return &shape{Kind: structKind, Fields: s.fields(t), Promises: s.promises(t)}
	case t.Kind() == reflect.Map:
		return &shape{Kind: mapKind, Of: s.id(t.Elem())}
	}
	return &shape{Kind: listKind, Of: s.id(t.Elem())}
}

func (s shapes) fields(t reflect.Type) map[string]int {
	ids := map[string]int{}
	for _, f := range fieldsOf(t) {
		ids[f.name] = s.id(f.Type)
	}
	return ids
}

// promises lists the function fields that read as their result.
func (s shapes) promises(t reflect.Type) (names []string) {
	for _, f := range fieldsOf(t) {
		if s.peer.catalog.Types[t].Members[f.Name].Property {
			names = append(names, f.name)
		}
	}
	return names
}

func (s shapes) handle(t reflect.Type) *shape {
	described := &shape{Kind: handleKind, Name: t.Name(), Members: map[string]*callShape{}}
	if t.Kind() == reflect.Pointer {
		described.Name, described.Fields = t.Elem().Name(), s.fields(t.Elem())
	}
	for name, member := range s.peer.membersOf(t) {
		described.Members[name] = s.call(member)
	}
	return described
}

func (s shapes) call(sig *signature) *callShape {
	call := &callShape{
		Async: sig.context >= 0, Caller: sig.caller >= 0, Variadic: sig.Type.IsVariadic(),
		Property: sig.Property, Fails: sig.fails, Signal: sig.Signal,
	}
	for _, i := range sig.params {
		call.Params = append(call.Params, s.id(sig.Type.In(i)))
	}
	for i := range sig.results {
		call.Results = append(call.Results, s.id(sig.Type.Out(i)))
	}
	return call
}
