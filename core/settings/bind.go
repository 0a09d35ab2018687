package settings

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/kernel"
)

// Bind lays the user's section over a row's config and returns a function that
// gives the current outcome. The pointer stays the same until the section
// changes. A bad section is an error at first; later the last good value stays.
// Without a settings service, the row's config stands.
//
// A key that T lacks is an error if it looks like a slip for one that T has,
// and is otherwise passed over with a warning.
func Bind[T any](c *kernel.Context, namespace string, row T) (func() *T, error) {
	b := &binding[T]{c: c, namespace: namespace, row: &row}
	b.last.Store(&row)
	if _, err := b.section(); err != nil {
		return nil, err
	}
	return b.get, nil
}

// binding follows the settings service, which may come and go without the row restarting.
type binding[T any] struct {
	c         *kernel.Context
	namespace string
	row       *T
	last      atomic.Pointer[T]

	mu         sync.Mutex
	service    Settings
	registered Section
}

func (b *binding[T]) get() *T {
	section, err := b.section()
	if err != nil {
		b.c.Log().Warn(err.Error())
	}
	if section == nil {
		return b.last.Load()
	}
	value, ok := section.Get().(*T)
	if !ok { // a service written in another language
		return b.convert(section.Get())
	}
	b.last.Store(value)
	return value
}

func (b *binding[T]) convert(foreign any) *T {
	if value, err := jsonx.Convert[*T](foreign); err == nil && value != nil && !reflect.DeepEqual(value, b.last.Load()) {
		b.last.Store(value)
	}
	return b.last.Load()
}

func (b *binding[T]) section() (_ Section, err error) {
	service, ok := Service.Lookup(b.c)
	if !ok {
		return nil, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if service != b.service {
		b.service = service
		b.registered, err = service.Register(b.c, b.namespace, Schema{Resolve: decode[T]}, RegisterOptions{Base: b.row, Shared: true})
	}
	return b.registered, err
}

func decode[T any](merged any) (any, error) {
	if row, ok := merged.(*T); ok {
		return row, nil
	}
	data, err := jsonx.Marshal(merged)
	if err != nil {
		return nil, err
	}
	var zero T
	value, err := kernel.DecodeConfig(zero, data)
	if err == nil {
		return &value, nil
	}
	// The library's own error has the place, which the worded one lacks.
	cause, ok := errors.AsType[*json.SemanticError](json.Unmarshal(data, new(T), jsonx.Options, json.RejectUnknownMembers(true)))
	if !ok {
		return nil, err
	}
	fault := &KeyError{Path: slices.Collect(cause.JSONPointer.Tokens()), Err: err}
	if errors.Is(cause.Err, json.ErrUnknownName) {
		hint := suggest.Hint(cause.JSONPointer.LastToken(), keysOf(cause.GoType))
		fault.Err, fault.Foreign = fmt.Errorf("%w%s", err, hint), hint == ""
	}
	return nil, fault
}

func keysOf(t reflect.Type) (keys []string) {
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}
