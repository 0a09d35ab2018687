package bridge

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

// reference stands on the wire for a value that is not JSON. Both sides know
// from the type where to expect one, so no data can pass for it.
type reference struct {
	Go     int64  `json:"go,omitzero"`
	Script int64  `json:"script,omitzero"`
	Owner  string `json:"owner,omitzero"`
	Pinned bool   `json:"pinned,omitzero"`
	Signal int64  `json:"signal,omitzero"`
	Shape  int    `json:"shape,omitzero"`
	// Value is a handle's fields, a function's constant result, or the content of an [Any].
	Value jsontext.Value `json:"value,omitzero"`
}

var null = jsontext.Value("null")

// encode converts a value. Calls of it, if it is a function, inherit base.
func (p *Peer) encode(base context.Context, v reflect.Value) (jsontext.Value, error) {
	if p.plain(v.Type()) {
		return jsonx.Marshal(v.Interface())
	}
	if own := p.ownKind(v.Type()); own != "" {
		return p.encodeOwn(base, own, v)
	}
	return json.Marshal(v.Interface(), p.options)
}

// marshalHook is offered a pointer to each value within one that is being encoded.
func (p *Peer) marshalHook(out *jsontext.Encoder, pointer any) error {
	v := reflect.ValueOf(pointer).Elem()
	own := p.ownKind(v.Type())
	if own == "" || own == rawKind {
		return errors.ErrUnsupported
	}
	data, err := p.encodeOwn(p.life, own, v)
	if err != nil {
		return err
	}
	return out.WriteValue(data)
}

func (p *Peer) encodeOwn(base context.Context, own kind, v reflect.Value) (data jsontext.Value, err error) {
	if v.IsZero() {
		return null, nil
	}
	var wire reference
	switch own {
	case bytesKind:
		return jsonx.Marshal(v.Interface())
	case errorKind:
		return jsonx.Marshal(p.encodeError(v.Interface().(error)))
	case anyKind:
		content := v.Interface().(Any).Value
		wire.Shape = p.shapeOf(content.Type())
		wire.Value, err = p.encode(base, content)
	case funcKind:
		wire.Go = p.refs.add(&export{value: detach(v), base: base})
	case signalKind:
		wire.Go = p.refs.add(&export{value: reflect.ValueOf(p.waiter(v.Interface().(context.Context))), base: p.life})
	case streamKind:
		wire.Go = p.refs.add(p.exportStream(detach(v)))
	default:
		wire, err = p.encodeHandle(own, v)
	}
	if err != nil {
		return nil, err
	}
	return jsonx.Marshal(wire)
}

func (p *Peer) encodeHandle(own kind, v reflect.Value) (wire reference, err error) {
	if stub, ok := v.Interface().(interface{ Script() *Object }); ok && stub.Script().peer == p {
		return reference{Script: stub.Script().id}, nil
	}
	lifetime := lifetimeOf(v.Interface())
	id, pinnedNow := p.refs.addHandle(v, lifetime != nil)
	if pinnedNow {
		context.AfterFunc(lifetime, func() { p.out.send(&frame{Kind: "unpin", Target: id}) })
	}
	wire = reference{Go: id, Pinned: pinnedNow}
	if own != handleKind || v.Kind() != reflect.Pointer {
		return wire, nil
	}
	fields := map[string]jsontext.Value{}
	for _, f := range fieldsOf(v.Type().Elem()) {
		if fields[f.name], err = p.encode(p.life, v.Elem().FieldByIndex(f.Index)); err != nil {
			return wire, err
		}
	}
	wire.Value, err = jsonx.Marshal(fields)
	return wire, err
}

// decode converts data onto an addressable value. It runs on the reader alone,
// so a reference is resolved before the frame that releases it is read.
func (p *Peer) decode(data jsontext.Value, into reflect.Value) error {
	if len(data) == 0 || data.Kind() == 'n' {
		return nil
	}
	return jsonx.UnmarshalWith(data, into.Addr().Interface(), p.options)
}

// unmarshalHook is offered a pointer to each value within one that is being decoded.
func (p *Peer) unmarshalHook(in *jsontext.Decoder, pointer any) error {
	into := reflect.ValueOf(pointer).Elem()
	own := p.ownKind(into.Type())
	switch next := in.PeekKind(); {
	case own == rawKind && into.Kind() == reflect.Interface && (next == '{' || next == '['):
		// Kept as text, so that keys stay in their order.
		data, err := in.ReadValue()
		into.Set(reflect.ValueOf(data.Clone()))
		return err
	case own == "" || own == rawKind || own == bytesKind:
		return errors.ErrUnsupported
	case next == 'n':
		return in.SkipValue()
	case own == errorKind:
		thrown := new(Error)
		err := json.UnmarshalDecode(in, thrown)
		into.Set(reflect.ValueOf(p.decodeError(thrown)))
		return err
	}
	var wire reference
	if err := json.UnmarshalDecode(in, &wire); err != nil {
		return err
	}
	value, err := p.resolve(own, wire, into.Type())
	if err != nil {
		return err
	}
	if !value.Type().AssignableTo(into.Type()) {
		return fmt.Errorf("expected %s, got %s", into.Type(), value.Type())
	}
	into.Set(value)
	return nil
}

func (p *Peer) resolve(own kind, wire reference, t reflect.Type) (reflect.Value, error) {
	switch {
	case own == signalKind:
		return reflect.ValueOf(p.signal(wire.Signal).Context), nil
	case wire.Go != 0:
		e := p.refs.get(wire.Go)
		if e == nil || !e.value.IsValid() {
			return reflect.Value{}, errGone
		}
		return reflect.ValueOf(e.value.Interface()), nil
	case own == funcKind && wire.Script == 0:
		return p.constant(t, wire.Value)
	case own == funcKind:
		return p.newObject(wire, t).function(t), nil
	case own == streamKind:
		return p.importStream(p.newObject(wire, t), t), nil
	case own == opaqueKind:
		return reflect.ValueOf(p.newObject(wire, t)), nil
	case own == handleKind && t.Kind() == reflect.Pointer:
		made := reflect.New(t.Elem())
		return made, p.decode(wire.Value, made.Elem())
	case p.catalog.Types[t].Stub != nil:
		return reflect.ValueOf(p.catalog.Types[t].Stub(p.newObject(wire, t))), nil
	}
	return reflect.Value{}, fmt.Errorf("a plugin cannot make a %s of its own", t)
}

// constant is the function that stands for a plain value.
func (p *Peer) constant(t reflect.Type, value jsontext.Value) (reflect.Value, error) {
	results, err := p.decodeResults(p.signatureOf(t), value)
	return reflect.MakeFunc(t, func([]reflect.Value) []reflect.Value { return results }), err
}
