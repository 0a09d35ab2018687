package script

import (
	"context"
	"reflect"

	"github.com/dsh/dsh/internal/bridge"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/script/catalog"
)

// Patchable is for [kernel.Kernel.Decorate]. It lets Go's callers of a service
// meet what TypeScript plugins assign over its methods.
func Patchable(name string, service any) any {
	if _, scripted := service.(interface{ Script() *bridge.Object }); scripted {
		return service // each call looks its method up anyway
	}
	return catalog.Front(name, service)
}

// patcher is the way to patch one method.
type patcher struct {
	Signal int `json:"signal,omitzero"`
	// Patch takes a [bridge.Seam]'s wrapper, and gives a [kernel.Dispose].
	Patch bridge.Any `json:"patch"`
}

// patcher reports false if Go's callers can't be given a patch of the method.
func (h *host) patcher(c *kernel.Context, service kernel.Description, method string) (patcher, bool) {
	key := kernel.Key[any]{Name: service.Name}
	found, ok := key.Declared(c)
	if !ok {
		found, _ = key.Lookup(c)
	}
	front, ok := found.(interface{ Patchable() *bridge.Patches })
	if !ok {
		return patcher{}, false
	}
	seam, ok := h.peer.Seam(front.Patchable(), service.Payload, method)
	if !ok {
		return patcher{}, false
	}
	patch := function([]reflect.Type{seam.Wrapper}, []reflect.Type{disposeType}, func(args []reflect.Value) (any, error) {
		undo := seam.Patch(args[0])
		stop := context.AfterFunc(h.peer.Lifetime(), undo)
		return kernel.Dispose(func() { stop(); undo() }), nil
	})
	return patcher{seam.Signal, bridge.Any{Value: patch}}, true
}
