// Package quickjs runs JavaScript inside the process.
//
// A script has no I/O of its own: it reaches only the functions bound to its
// machine. Its memory and call depth are capped, and it stops when its context
// ends, even inside a loop or a regular expression. Values cross as JSON.
package quickjs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"modernc.org/quickjs"
)

// Func is a Go function that scripts can call. It gets the arguments as a JSON
// array. A nil result is undefined, and an error is thrown.
type Func func(args jsontext.Value) (jsontext.Value, error)

// Machine is one JavaScript realm. It is not safe for concurrent use.
type Machine struct{ vm *quickjs.VM }

// New starts a machine that may allocate maxBytes. The caller closes it.
func New(maxBytes int) (*Machine, error) {
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, fmt.Errorf("start JavaScript: %w", err)
	}
	vm.SetMemoryLimit(uintptr(maxBytes))
	return &Machine{vm}, nil
}

// Close frees the machine's memory, which Go's collector does not see.
func (m *Machine) Close() error { return m.vm.Close() }

const wrapFunc = `(name) => {
	const call = globalThis[name], {parse, stringify} = JSON
	globalThis[name] = (...args) => { const json = call(stringify(args)); return json ? parse(json) : undefined }
}`

// Bind makes fn a global function.
func (m *Machine) Bind(name string, fn Func) error {
	err := m.vm.RegisterHostFunc(name, func(args []any) (any, error) {
		text, _ := args[0].(string) // only wrapFunc can call this
		result, err := fn(jsontext.Value(text))
		return string(result), err
	})
	if err == nil {
		_, err = m.vm.Call("("+wrapFunc+")", name)
	}
	return err
}

// Eval runs a script and returns the value of its last expression, or nil for
// one that JSON can't hold, such as undefined. An error is what the script
// threw, or the context's cause.
func (m *Machine) Eval(ctx context.Context, script string) (jsontext.Value, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	done := make(chan struct{})
	defer close(done)
	defer context.AfterFunc(ctx, func() { m.interrupt(done) })()
	result, err := m.vm.Call("((script) => JSON.stringify((0, eval)(script)))", script)
	var thrown *quickjs.Error
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.As(err, &thrown) && thrown.Name != "":
		return nil, fmt.Errorf("%s: %s", thrown.Name, thrown.Message)
	case err != nil:
		return nil, err
	}
	if text, ok := result.(string); ok {
		return jsontext.Value(text), nil
	}
	return nil, nil
}

// interrupt repeats its request, as the engine forgets one made before the script began.
func (m *Machine) interrupt(done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		default:
			m.vm.Interrupt()
			time.Sleep(time.Millisecond)
		}
	}
}
