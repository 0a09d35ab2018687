package bridge

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// Patches lets JavaScript stand in for single methods of a Go service. The
// catalog has a front for each service, which embeds one and asks it at each call.
type Patches struct {
	// Own is the service as it was provided.
	Own any

	mu      sync.Mutex
	methods atomic.Pointer[map[string]*patch] // by their Go names
}

type patch struct{ function any }

// Undecorated implements [kernel.Decorated].
func (s *Patches) Undecorated() any { return s.Own }

// Patchable returns s. Fronts are known by this method.
func (s *Patches) Patchable() *Patches { return s }

// Patched gives the function that stands in for a method, or nil.
func (s *Patches) Patched(method string) any {
	if methods := s.methods.Load(); methods != nil && (*methods)[method] != nil {
		return (*methods)[method].function
	}
	return nil
}

func (s *Patches) change(edit func(map[string]*patch)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	methods := map[string]*patch{}
	if old := s.methods.Load(); old != nil {
		methods = maps.Clone(*old)
	}
	edit(methods)
	s.methods.Store(&methods)
}

// Seam is where one method of a service can be patched.
type Seam struct {
	// Wrapper is the type of JavaScript's function. It takes the service's own
	// method, and then that method's arguments.
	Wrapper reflect.Type
	// Signal is as in [Member].
	Signal int

	peer    *Peer
	patches *Patches
	sig     *signature
	places  []int // the parameters that cross: all but the caller
}

// Seam finds a method by JavaScript's name, in a service of the interface type t.
// Registrations have none, as what Go registers can't cross.
func (p *Peer) Seam(patches *Patches, t reflect.Type, member string) (*Seam, bool) {
	sig := p.membersOf(t)[member]
	if sig == nil || sig.Property || sig.results == 1 && sig.Type.Out(0) == disposeType {
		return nil, false
	}
	s := &Seam{Signal: sig.Signal, peer: p, patches: patches, sig: sig}
	var params []reflect.Type
	for i := range sig.Type.NumIn() {
		if i != sig.caller {
			s.places, params = append(s.places, i), append(params, sig.Type.In(i))
		}
	}
	results := slices.Collect(sig.Type.Outs())
	own := reflect.FuncOf(params, results, sig.Type.IsVariadic())
	s.Wrapper = reflect.FuncOf(slices.Insert(params, 0, own), results, sig.Type.IsVariadic())
	return s, true
}

// Patch sends Go's calls of the method through wrapper, until undo is called or another takes its place.
func (s *Seam) Patch(wrapper reflect.Value) (undo func()) {
	method := reflect.ValueOf(s.patches.Own).MethodByName(s.sig.goName)
	added := &patch{reflect.MakeFunc(s.sig.Type, func(args []reflect.Value) []reflect.Value {
		crossing := []reflect.Value{reflect.MakeFunc(s.Wrapper.In(0), func(changed []reflect.Value) []reflect.Value {
			all := slices.Clone(args)
			for n, i := range s.places {
				all[i] = s.peer.withHidden(changed[n], args[i])
			}
			return callWith(method, all)
		})}
		for _, i := range s.places {
			crossing = append(crossing, args[i])
		}
		return callWith(wrapper, crossing)
	}).Interface()}
	s.patches.change(func(methods map[string]*patch) { methods[s.sig.goName] = added })
	return func() {
		s.patches.change(func(methods map[string]*patch) {
			maps.DeleteFunc(methods, func(_ string, one *patch) bool { return one == added })
		})
	}
}

// callWith takes the arguments of a variadic function as MakeFunc gives them.
func callWith(function reflect.Value, args []reflect.Value) []reflect.Value {
	if function.Type().IsVariadic() {
		return function.CallSlice(args)
	}
	return function.Call(args)
}

// withHidden gives a value that has been to JavaScript, with the original's fields that do not cross.
func (p *Peer) withHidden(changed, original reflect.Value) reflect.Value {
	switch t := changed.Type(); {
	case p.ownKind(t) != "":
	case t.Kind() == reflect.Pointer && !changed.IsNil() && !original.IsNil():
		return detach(p.withHidden(changed.Elem(), original.Elem())).Addr()
	case t.Kind() == reflect.Struct:
		changed = detach(changed)
		for i := range t.NumField() {
			if field := t.Field(i); field.IsExported() && field.Tag.Get("json") == "-" {
				changed.Field(i).Set(original.Field(i))
			} else if field.IsExported() {
				changed.Field(i).Set(p.withHidden(changed.Field(i), original.Field(i)))
			}
		}
	}
	return changed
}
