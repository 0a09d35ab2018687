package script

import (
	"context"
	"reflect"
	"slices"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/internal/bridge"
	"github.com/dsh/dsh/kernel"
)

var (
	contextType = reflect.TypeFor[context.Context]()
	callerType  = reflect.TypeFor[*kernel.Context]()
	disposeType = reflect.TypeFor[kernel.Dispose]()
	errorType   = reflect.TypeFor[error]()
)

// event is the way to hear and to dispatch one event. Both are functions whose
// types are made from the event's, so they cross by the ordinary rules.
type event struct {
	Mode     kernel.Mode `json:"mode"`
	Arity    int         `json:"arity"`
	Mutable  bool        `json:"mutable"`
	Default  bridge.Any  `json:"fallback,omitzero"`
	Listen   bridge.Any  `json:"listen"`
	Dispatch bridge.Any  `json:"dispatch"`
}

type listenOptions struct {
	Prepend bool `json:"prepend"`
	Global  bool `json:"global"`
}

// eventShape relates an event's payload to the arguments of its listeners.
type eventShape struct {
	bridge.Point
	kernel.Description
	spread  []int // the payload's fields that are arguments, or nil if it is one itself
	args    []reflect.Type
	results []reflect.Type
}

func (h *host) event(point bridge.Point) event {
	e := eventShape{Point: point, Description: point.Describe()}
	if e.Result != nil {
		e.results = []reflect.Type{e.Result}
	}
	if e.spread = bridge.Spread(e.Payload); e.spread == nil {
		e.args = []reflect.Type{e.Payload}
	}
	for _, i := range e.spread {
		e.args = append(e.args, e.Payload.Field(i).Type)
	}
	described := event{Mode: e.Mode, Arity: len(e.args), Mutable: e.Mutable, Listen: bridge.Any{Value: e.listen(h)}, Dispatch: bridge.Any{Value: e.dispatch()}}
	if e.Mode == kernel.ModeWaterfall && !valueOf(e.Result, e.Default).IsZero() {
		described.Default.Value = valueOf(e.Result, e.Default)
	}
	return described
}

func (e eventShape) argsOf(payload any) []reflect.Value {
	value := valueOf(e.Payload, payload)
	if e.spread == nil {
		return []reflect.Value{value}
	}
	var args []reflect.Value
	for _, i := range e.spread {
		args = append(args, value.Field(i))
	}
	return args
}

func (e eventShape) payloadOf(args []reflect.Value) any {
	if e.spread == nil {
		return args[0].Interface()
	}
	payload := reflect.New(e.Payload).Elem()
	for n, i := range e.spread {
		payload.Field(i).Set(args[n])
	}
	return payload.Interface()
}

// nextParams are those of a listener's next. For a mutable event they include the arguments as changed.
func (e eventShape) nextParams() []reflect.Type {
	if e.Mutable {
		return append([]reflect.Type{contextType}, e.args...)
	}
	return []reflect.Type{contextType}
}

func (e eventShape) listenerType() reflect.Type {
	params := append([]reflect.Type{contextType}, e.args...)
	switch {
	case e.NoWait:
		return reflect.FuncOf(e.args, []reflect.Type{reflect.TypeFor[bridge.NoWait]()}, false)
	case e.Mode == kernel.ModeEmit:
		params = e.args
	case e.Mode == kernel.ModeWaterfall:
		params = append(params, functionType(e.nextParams(), e.results))
	}
	return functionType(params, e.results)
}

func (e eventShape) listen(h *host) reflect.Value {
	params := []reflect.Type{callerType, e.listenerType(), reflect.TypeFor[listenOptions]()}
	policy := reflect.Indirect(reflect.ValueOf(e.Point.Point)).FieldByName("Policy")
	return function(params, []reflect.Type{disposeType}, func(args []reflect.Value) (any, error) {
		c, given := args[0].Interface().(*kernel.Context), args[2].Interface().(listenOptions)
		var options []kernel.ListenOption
		if given.Prepend {
			options = append(options, kernel.Prepend)
		}
		if given.Global {
			options = append(options, kernel.Global)
		}
		handler, forget := e.handler(args[1]), func() {}
		if e.Name == agent.Created.Name {
			handler, forget = h.resolver.greetings.follow(h, c, handler)
		}
		stop := e.Listen(c, handler, options...)
		dispose := kernel.Dispose(func() { stop(); forget() })
		h.registered(c, dispose, policy.IsValid() && policy.Bool())
		return dispose, nil
	})
}

func (e eventShape) handler(listener reflect.Value) kernel.Handler {
	return func(ctx context.Context, payload any, next kernel.Next[any]) (any, error) {
		args := e.argsOf(payload)
		if e.Mode == kernel.ModeEmit {
			_, err := outcome(listener.Call(args))
			return nil, bridge.Located(err)
		}
		all := append([]reflect.Value{reflect.ValueOf(ctx)}, args...)
		if next != nil {
			all = append(all, function(e.nextParams(), e.results, func(given []reflect.Value) (any, error) {
				for i, changed := range given[1:] {
					if changed.Kind() == reflect.Pointer && !changed.IsNil() && !args[i].IsNil() && changed.Pointer() != args[i].Pointer() {
						args[i].Elem().Set(changed.Elem())
					}
				}
				return next(given[0].Interface().(context.Context))
			}))
		} else if e.Mode == kernel.ModeWaterfall {
			all = append(all, reflect.Zero(functionType(e.nextParams(), e.results)))
		}
		return outcome(listener.Call(all))
	}
}

func (e eventShape) dispatch() reflect.Value {
	params := append([]reflect.Type{callerType}, e.args...)
	if e.Mode == kernel.ModeWaterfall {
		params = append(params, functionType([]reflect.Type{contextType}, e.results))
	}
	if e.Mode != kernel.ModeEmit {
		params = append(params, contextType)
	}
	return function(params, e.results, func(args []reflect.Value) (any, error) {
		c := args[0].Interface().(*kernel.Context)
		ctx := c.Lifetime()
		if e.Mode != kernel.ModeEmit {
			ctx = args[len(args)-1].Interface().(context.Context)
		}
		return e.Dispatch(ctx, c, e.payloadOf(args[1:]), func(ctx context.Context) (any, error) {
			return outcome(args[1+len(e.args)].Call([]reflect.Value{reflect.ValueOf(ctx)}))
		})
	})
}

// functionType is that of a function with at most one result before its error.
func functionType(params, results []reflect.Type) reflect.Type {
	return reflect.FuncOf(params, append(slices.Clip(results), errorType), false)
}

func function(params, results []reflect.Type, body func([]reflect.Value) (any, error)) reflect.Value {
	return reflect.MakeFunc(functionType(params, results), func(args []reflect.Value) []reflect.Value {
		result, err := body(args)
		if len(results) == 0 {
			return []reflect.Value{valueOf(errorType, err)}
		}
		return []reflect.Value{valueOf(results[0], result), valueOf(errorType, err)}
	})
}

// outcome undoes [function].
func outcome(results []reflect.Value) (result any, err error) {
	err, _ = results[len(results)-1].Interface().(error)
	if len(results) > 1 {
		result = results[0].Interface()
	}
	return result, err
}

// valueOf gives v the static type t, which decides how it crosses.
func valueOf(t reflect.Type, v any) reflect.Value {
	value := reflect.New(t).Elem()
	if v != nil {
		value.Set(reflect.ValueOf(v))
	}
	return value
}
