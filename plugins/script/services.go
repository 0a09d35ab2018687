package script

import (
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/bridge"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// untyped is a service that TypeScript provides and Go has no type for.
type untyped struct {
	Object   *bridge.Object                 `json:"object"`
	Snapshot func() (jsontext.Value, error) `json:"snapshot"`
}

// snapshotted gives an untyped service's data to `!!js` expressions.
type snapshotted struct{ untyped }

func (s snapshotted) MarshalJSON() ([]byte, error) {
	data, err := s.Snapshot()
	if len(data) == 0 {
		return []byte("null"), err
	}
	return data, err
}

func (known points) service(c *kernel.Context, name string, declared bool) (bridge.Any, error) {
	find := kernel.Key[any]{Name: name}.Lookup
	if declared {
		find = kernel.Key[any]{Name: name}.Declared
	}
	service, ok := find(c)
	if !ok {
		return bridge.Any{}, nil
	}
	if ours, ok := service.(snapshotted); ok {
		return bridge.Any{Value: reflect.ValueOf(ours.Object)}, nil
	}
	if mark, ok := service.(*hosted); ok {
		return bridge.Any{Value: reflect.ValueOf(hostedService{jsonx.Must(*mark.config.Load())})}, nil
	}
	service = kernel.Undecorated(service) // sdk/adapt/patches.ts applies the patches itself
	t := known.services[name].Payload
	if t == nil || !reflect.TypeOf(service).AssignableTo(t) {
		return bridge.Any{}, fmt.Errorf("the service %s is for Go plugins alone: its plugin does not list it in Exposes", name)
	}
	return bridge.Any{Value: valueOf(t, service)}, nil
}

// provider is the way to provide one service.
type provider struct {
	Typed bool `json:"typed"`
	// Namesake is set if only dsh has a service of this name: see [namesakes].
	Namesake string `json:"namesake,omitzero"`
	// Provide is a func(*kernel.Context, T) (kernel.Dispose, error).
	Provide bridge.Any `json:"provide"`
}

func (h *host) provider(name string, t reflect.Type) provider {
	typed, namesake := t != nil, ""
	if typed {
		namesake = namesakeOf(name)
	} else {
		t = reflect.TypeFor[untyped]()
	}
	provide := function([]reflect.Type{callerType, t}, []reflect.Type{disposeType}, func(args []reflect.Value) (any, error) {
		c, service := args[0].Interface().(*kernel.Context), args[1].Interface()
		if ours, ok := service.(untyped); ok {
			service = snapshotted{ours}
		}
		if service == nil {
			return nil, fmt.Errorf("the service %s needs a value", name)
		}
		dispose, err := kernel.Key[any]{Name: name}.Offer(c, service)
		if err == nil {
			h.endWithHost(c, dispose)
		}
		return dispose, err
	})
	return provider{typed, namesake, bridge.Any{Value: provide}}
}
