package bridge

import (
	"cmp"
	"reflect"
)

// signature is a function or a method as JavaScript sees it.
type signature struct {
	Member
	Type   reflect.Type // without a receiver
	goName string

	params          []int // the parameters that JavaScript passes
	context, caller int   // the places of those that it doesn't, or -1
	results         int   // how many leading results are values
	optional        bool  // the results are a value and whether there is one
	fails           bool  // the last result is an error
	noWait          bool
}

func newSignature(t reflect.Type, method bool) *signature {
	sig := &signature{Type: t, context: -1, caller: -1, results: t.NumOut()}
	for i := range t.NumIn() {
		switch in := t.In(i); {
		case in == contextType:
			sig.context = i
		case in == callerType && method && sig.caller < 0:
			sig.caller = i
		default:
			sig.params = append(sig.params, i)
		}
	}
	if sig.results > 0 {
		last := t.Out(sig.results - 1)
		if sig.fails, sig.noWait = last == errorType, last == noWaitType; sig.fails || sig.noWait {
			sig.results--
		}
	}
	if sig.optional = sig.results == 2 && t.Out(1).Kind() == reflect.Bool; sig.optional {
		sig.results = 1
	}
	return sig
}

func (p *Peer) signatureOf(t reflect.Type) *signature {
	known, ok := p.signatures.Load(t)
	if !ok {
		known, _ = p.signatures.LoadOrStore(t, newSignature(t, false))
	}
	return known.(*signature)
}

// membersOf gives the methods of an interface or a handle by their JavaScript names.
func (p *Peer) membersOf(t reflect.Type) map[string]*signature {
	if known, ok := p.members.Load(t); ok {
		return known.(map[string]*signature)
	}
	named := t
	if t.Kind() == reflect.Pointer {
		named = t.Elem()
	}
	members := map[string]*signature{}
	for i := range t.NumMethod() {
		method := t.Method(i)
		directives := p.catalog.Types[named].Members[method.Name]
		if directives.GoOnly || !method.IsExported() {
			continue
		}
		if t.Kind() != reflect.Interface {
			method.Type = reflect.Zero(t).Method(i).Type()
		}
		sig := newSignature(method.Type, true)
		sig.Member, sig.goName = directives, method.Name
		members[cmp.Or(directives.Name, Name(method.Name))] = sig
	}
	p.members.Store(t, members)
	return members
}
