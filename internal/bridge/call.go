package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/stack"
	"github.com/dsh/dsh/kernel"
)

// cancelGrace is how long JavaScript has to wind a cancelled call down.
const cancelGrace = time.Second

// pending is a call of JavaScript that has no answer yet.
type pending struct {
	ctx   context.Context // nil for a synchronous call
	sig   *signature
	owner string
	heard int64 // how many frames had arrived when it was made

	done    chan struct{}
	results []reflect.Value
	err     error
}

// function wraps a JavaScript function as a Go one of type t.
func (o *Object) function(t reflect.Type) reflect.Value {
	sig := o.peer.signatureOf(t)
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		results, err := o.call("", sig, args)
		return o.complete(sig, results, err)
	})
}

// Invoke calls a method of the JavaScript object behind a stub. Its arguments
// point to the method's parameters and then to its results.
func (o *Object) Invoke(method string, pointers ...any) {
	values := make([]reflect.Value, len(pointers))
	for i, pointer := range pointers {
		values[i] = reflect.ValueOf(pointer).Elem()
	}
	name := cmp.Or(o.peer.catalog.Types[o.as].Members[method].Name, Name(method))
	var results []reflect.Value
	err := fmt.Errorf("%s.%s is for Go alone, so the plugin that provides it cannot serve this: %w", o.as, method, errors.ErrUnsupported)
	sig := o.peer.membersOf(o.as)[name]
	if sig != nil {
		results, err = o.call(name, sig, values[:sig.Type.NumIn()])
	} else {
		declared, _ := o.as.MethodByName(method)
		if sig = newSignature(declared.Type, true); !sig.fails {
			err = nil
		}
	}
	for i, result := range o.complete(sig, results, err) {
		values[sig.Type.NumIn()+i].Set(result)
	}
}

// complete gives a call's outcome as Go results. An error that they have no room for is logged.
func (o *Object) complete(sig *signature, results []reflect.Value, err error) []reflect.Value {
	if results == nil || err != nil {
		results = zeroResults(sig)
	}
	carried := sig.fails
	if sig.results == 1 && o.peer.ownKind(sig.Type.Out(0)) == streamKind && results[0].IsNil() {
		results[0] = failedStream(sig.Type.Out(0), err)
		carried = carried || sig.Type.Out(0).CanSeq2()
	}
	if sig.fails {
		results[len(results)-1] = errorValue(err)
	}
	if !carried {
		o.report(err)
	}
	return results
}

func (o *Object) report(err error) {
	if err != nil && o.peer.life.Err() == nil && !errors.Is(err, context.Canceled) {
		o.peer.hooks.Report(o.owner, Located(err))
	}
}

func zeroResults(sig *signature) []reflect.Value {
	results := make([]reflect.Value, sig.Type.NumOut())
	for i := range results {
		results[i] = reflect.New(sig.Type.Out(i)).Elem()
	}
	return results
}

func (o *Object) call(member string, sig *signature, args []reflect.Value) ([]reflect.Value, error) {
	defer runtime.KeepAlive(o)
	p := o.peer
	call := &pending{sig: sig, owner: o.owner, heard: p.heard.Load(), done: make(chan struct{})}
	base := p.life
	if sig.context >= 0 {
		call.ctx = args[sig.context].Interface().(context.Context)
		base = call.ctx
	}
	f := &frame{Kind: "call", Target: o.id, Member: member}
	for _, i := range sig.params {
		arg, err := p.encode(base, args[i])
		if err != nil {
			return nil, err
		}
		f.Args = append(f.Args, arg)
	}
	if sig.caller >= 0 {
		f.Value, _ = p.encode(base, args[sig.caller]) // a reference always encodes
	}
	if sig.noWait {
		if p.life.Err() == nil {
			p.out.send(f)
		}
		return nil, nil
	}
	return p.await(f, call)
}

func (p *Peer) await(f *frame, call *pending) ([]reflect.Value, error) {
	p.mu.Lock()
	p.lastCall++
	f.ID = p.lastCall
	p.pending[f.ID] = call
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.pending, f.ID)
	}()
	var cancelled <-chan struct{}
	switch {
	case p.life.Err() != nil:
	case call.ctx == nil:
		p.out.sendSync(f)
	default:
		cancelled = call.ctx.Done()
		p.out.send(f)
	}
	var patience <-chan time.Time
	for {
		select {
		case <-call.done:
			return call.results, call.err
		case <-p.life.Done():
			return nil, context.Cause(p.life)
		case <-cancelled:
			p.out.send(&frame{Kind: "abort", ID: f.ID})
			p.hooks.Cancelled()
			cancelled, patience = nil, time.After(cancelGrace)
		case <-patience:
			p.out.send(&frame{Kind: "forget", ID: f.ID})
			return nil, context.Cause(call.ctx)
		}
	}
}

// answer runs on the reader.
func (p *Peer) answer(f *frame) {
	p.mu.Lock()
	call := p.pending[f.ID]
	delete(p.pending, f.ID)
	p.mu.Unlock()
	if call == nil {
		return
	}
	defer close(call.done)
	if f.Error != nil {
		call.err = p.decodeError(f.Error)
		return
	}
	p.answering = call.ctx
	defer func() { p.answering = nil }()
	if call.results, call.err = p.decodeResults(call.sig, f.Value); call.err != nil {
		call.err = fmt.Errorf("a plugin returned the wrong thing: %w", call.err)
	}
}

// Several results cross as a list; a value and a bool, as the value or nothing.
func (p *Peer) decodeResults(sig *signature, data jsontext.Value) ([]reflect.Value, error) {
	results, parts := zeroResults(sig), []jsontext.Value{data}
	if sig.results > 1 {
		if err := jsonx.Unmarshal(data, &parts); err != nil {
			return results, err
		}
	}
	if sig.optional {
		results[1].SetBool(len(data) > 0 && data.Kind() != 'n')
	}
	for i := range min(sig.results, len(parts)) {
		if err := p.decode(parts[i], results[i]); err != nil {
			return results, err
		}
	}
	return results, nil
}

func (p *Peer) encodeResults(sig *signature, results []reflect.Value) (data jsontext.Value, err error) {
	if sig.fails && !results[len(results)-1].IsNil() {
		return nil, results[len(results)-1].Interface().(error)
	}
	if sig.results == 0 || sig.optional && !results[1].Bool() {
		return nil, nil
	}
	parts := make([]jsontext.Value, sig.results)
	for i := range parts {
		if parts[i], err = p.encode(p.life, results[i]); err != nil {
			return nil, err
		}
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return jsonx.Marshal(parts)
}

// serve prepares a call from JavaScript on the reader, and runs it beside it.
func (p *Peer) serve(f *frame) {
	synchronous := f.Blocking
	if synchronous {
		p.out.block()
	}
	run, err := p.prepare(f)
	go func() {
		stack.Reserve()
		reply := &frame{Kind: "reply", ID: f.ID}
		if err == nil {
			reply.Value, err = run()
		}
		if err != nil {
			reply.Error = p.encodeError(err)
		}
		if synchronous {
			p.out.unblock(reply)
		} else {
			p.out.send(reply)
		}
	}()
}

func (p *Peer) prepare(f *frame) (run func() (jsontext.Value, error), err error) {
	defer recoverInto(&err)
	target := p.refs.get(f.Target)
	if target == nil {
		return nil, errGone
	}
	function, base := target.value, target.base
	var sig *signature
	if f.Member == "" {
		sig = p.signatureOf(function.Type())
	} else {
		sig = p.membersOf(function.Type())[f.Member]
		function, base = function.MethodByName(sig.goName), p.life
	}
	args := make([]reflect.Value, sig.Type.NumIn())
	for n, i := range sig.params {
		if args[i] = reflect.New(sig.Type.In(i)).Elem(); n < len(f.Args) {
			if err := p.decode(f.Args[n], args[i]); err != nil {
				return nil, fmt.Errorf("argument %d of %s: %w", n+1, cmp.Or(f.Member, "a function"), err)
			}
		}
	}
	var caller *kernel.Context
	if e := p.refs.get(f.Caller); e != nil {
		caller = e.value.Interface().(*kernel.Context)
		base = caller.Lifetime()
	}
	if sig.caller >= 0 {
		if caller == nil {
			return nil, fmt.Errorf("%s must be called on a service that was read from a context", f.Member)
		}
		args[sig.caller] = reflect.ValueOf(caller)
	}
	if sig.context >= 0 {
		args[sig.context] = reflect.ValueOf(p.withSignal(base, f.Signal))
	}
	return func() (data jsontext.Value, err error) {
		defer recoverInto(&err)
		results := callWith(function, args)
		if sig.caller >= 0 && sig.results == 1 && sig.Type.Out(0) == disposeType && !results[0].IsNil() {
			p.hooks.Registered(caller, results[0].Interface().(kernel.Dispose), sig.Policy)
		}
		return p.encodeResults(sig, results)
	}, nil
}
