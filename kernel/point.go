package kernel

import (
	"context"
	"reflect"
)

// Point is an extension point, a service key or an event, that can describe
// itself to code which does not know its types, such as a language bridge.
type Point interface{ Describe() Description }

// Mode is the kind of an extension point.
type Mode string

// The kinds of extension point.
const (
	ModeService   Mode = "service"
	ModeEmit      Mode = "emit"
	ModeParallel  Mode = "parallel"
	ModeSerial    Mode = "serial"
	ModeWaterfall Mode = "waterfall"
)

// Args is embedded in a payload struct to say that in other languages its
// fields are separate arguments. On its own it is an event without arguments.
type Args struct{}

// Handler is a listener of any mode with its types erased. Only a waterfall has a next,
// and not if that could only give the default: another process need not ask for it.
type Handler func(ctx context.Context, payload any, next Next[any]) (any, error)

// Description is an extension point with its types erased.
type Description struct {
	Name string
	Mode Mode
	// Payload is the type of the service, or of the event's argument.
	Payload reflect.Type
	// Result is the type that listeners return, or nil.
	Result reflect.Type
	// Default is that of a waterfall.
	Default any
	// Listen and Dispatch are nil for a service.
	Listen   func(c *Context, handler Handler, options ...ListenOption) Dispose
	Dispatch func(ctx context.Context, c *Context, payload any, last Next[any]) (any, error)
}

// Describe implements [Point].
func (ev Event[P]) Describe() Description {
	return Description{
		Name: ev.Name, Mode: ModeEmit, Payload: reflect.TypeFor[P](),
		Listen: func(c *Context, handler Handler, options ...ListenOption) Dispose {
			return ev.On(c, func(payload P) {
				_, err := handler(c.Lifetime(), payload, nil)
				c.Fiber().report(err)
			}, options...)
		},
		Dispatch: func(_ context.Context, c *Context, payload any, _ Next[any]) (any, error) {
			ev.Emit(c, as[P](payload))
			return nil, nil
		},
	}
}

// Describe implements [Point].
func (ev Parallel[P]) Describe() Description {
	return Description{
		Name: ev.Name, Mode: ModeParallel, Payload: reflect.TypeFor[P](),
		Listen: func(c *Context, handler Handler, options ...ListenOption) Dispose {
			return ev.On(c, func(ctx context.Context, payload P) error {
				_, err := handler(ctx, payload, nil)
				return err
			}, options...)
		},
		Dispatch: func(ctx context.Context, c *Context, payload any, _ Next[any]) (any, error) {
			return nil, ev.Run(ctx, c, as[P](payload))
		},
	}
}

// Describe implements [Point].
func (ev Serial[P, R]) Describe() Description {
	return Description{
		Name: ev.Name, Mode: ModeSerial, Payload: reflect.TypeFor[P](), Result: reflect.TypeFor[R](),
		Listen: func(c *Context, handler Handler, options ...ListenOption) Dispose {
			return ev.On(c, func(ctx context.Context, payload P) (R, error) {
				answer, err := handler(ctx, payload, nil)
				return as[R](answer), err
			}, options...)
		},
		Dispatch: func(ctx context.Context, c *Context, payload any, _ Next[any]) (any, error) {
			return ev.Run(ctx, c, as[P](payload))
		},
	}
}

// Describe implements [Point].
func (ev Waterfall[P, R]) Describe() Description {
	return Description{
		Name: ev.Name, Mode: ModeWaterfall, Payload: reflect.TypeFor[P](), Result: reflect.TypeFor[R](), Default: ev.Default,
		Listen: func(c *Context, handler Handler, options ...ListenOption) Dispose {
			return listen(c, ev.Name, ev.Policy, handler, options)
		},
		Dispatch: func(ctx context.Context, c *Context, payload any, last Next[any]) (any, error) {
			return ev.Run(ctx, c, as[P](payload), func(ctx context.Context) (R, error) {
				result, err := last(ctx)
				return as[R](result), err
			})
		},
	}
}

// as asserts that v is a T, taking nil for the zero T.
func as[T any](v any) (typed T) {
	if v != nil {
		typed = v.(T)
	}
	return typed
}
