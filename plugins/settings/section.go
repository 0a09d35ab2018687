package settings

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/kernel"
)

const (
	// maxForeignKeys bounds the work on a section, which is checked anew after each.
	maxForeignKeys = 100
	// maxResolving ends the recursion of a validator that reads its own namespace.
	maxResolving = 32
)

// section is one registration of a namespace.
type section struct {
	service   *service
	owner     *kernel.Context
	namespace string
	schema    settings.Schema
	options   settings.RegisterOptions

	state     atomic.Pointer[state]
	resolving atomic.Int32
	announced *state // what listeners last heard of

	mu       sync.Mutex
	watchers []*func(next, prev any)
}

// state is a section as of one version of the file.
type state struct {
	version  int64
	stored   jsontext.Value // valid or not
	fault    string         // why this version was refused
	value    any            // the last good one
	revision int
}

func (s *section) start(doc *document) error {
	stored, err := doc.section(s.namespace)
	if err != nil {
		return err
	}
	value, foreign, err := s.resolve(stored)
	if err != nil {
		return doc.blame(s.namespace, err)
	}
	s.passOver(doc, foreign)
	s.announced = &state{version: doc.version, stored: stored, value: value}
	s.state.Store(s.announced)
	return nil
}

// follow returns the state as of doc, or a newer one. Goroutines may race to
// compute it; one wins, and only that one reports faults.
func (s *section) follow(doc *document) *state {
	for {
		old := s.state.Load()
		if old.version >= doc.version || s.resolving.Load() >= maxResolving {
			return old
		}
		next, foreign := s.advance(*old, doc)
		if !s.state.CompareAndSwap(old, &next) {
			continue
		}
		if s.passOver(doc, foreign); next.fault != "" && next.fault != old.fault {
			s.service.refused(errors.New(next.fault))
		}
		return &next
	}
}

func (s *section) advance(now state, doc *document) (state, []error) {
	now.version = doc.version
	stored, err := doc.section(s.namespace)
	if err != nil {
		now.fault = err.Error()
		return now, nil
	}
	if now.fault = ""; bytes.Equal(stored, now.stored) {
		return now, nil
	}
	now.stored = stored
	now.revision++
	value, foreign, err := s.resolve(stored)
	switch {
	case errors.Is(err, kernel.ErrClosed): // a late read by a plugin that has unloaded
	case err != nil:
		now.fault = doc.blame(s.namespace, err).Error()
	case !reflect.DeepEqual(plain(value), plain(now.value)):
		now.value = value
	}
	return now, foreign
}

// resolve gives the value that a stored section makes, and the keys that it passed over.
func (s *section) resolve(stored jsontext.Value) (value any, foreign []error, err error) {
	s.resolving.Add(1)
	defer s.resolving.Add(-1)
	merged := s.options.Base
	if stored != nil {
		merged = merge(plain(merged), plain(stored), true)
	}
	for {
		err = s.owner.Call(func() (err error) {
			if value = merged; s.schema.Resolve != nil {
				value, err = s.schema.Resolve(merged)
			}
			if err == nil && s.options.Validate != nil {
				err = s.options.Validate(value)
			}
			return err
		})
		fault, ok := errors.AsType[*settings.KeyError](err)
		if !ok || !fault.Foreign || stored == nil || len(foreign) == maxForeignKeys {
			return value, foreign, err
		}
		foreign, merged = append(foreign, err), unset(merged, fault.Path)
	}
}

func (s *section) passOver(doc *document, foreign []error) {
	for _, err := range foreign {
		s.service.c.Log().Warn(doc.blame(s.namespace, err).Error() + "; ignoring it")
	}
}

// announce tells listeners what has changed since it was last called.
func (s *section) announce(doc *document) {
	prev, next := s.announced, s.follow(doc)
	if s.announced = next; prev.revision == next.revision {
		return
	}
	c, speaks := s.service.c, s.service.find(s.namespace) == s
	if speaks {
		settings.DocumentUpdated.Emit(c, settings.DocumentUpdate{Namespace: s.namespace, Revision: next.revision})
	}
	if reflect.DeepEqual(plain(prev.value), plain(next.value)) {
		return
	}
	if speaks {
		settings.Updated.Emit(c, settings.Update{Namespace: s.namespace, Next: next.value, Prev: prev.value, Source: doc.source})
	}
	s.mu.Lock()
	watchers := slices.Clone(s.watchers)
	s.mu.Unlock()
	for _, watcher := range watchers {
		err := s.owner.Call(func() error { (*watcher)(next.value, prev.value); return nil })
		if err != nil && !errors.Is(err, kernel.ErrClosed) {
			s.owner.Log().Warn(err.Error())
		}
	}
}

func (s *section) Get() any { return s.follow(s.service.store.Get()).value }

func (s *section) Watch(callback func(next, prev any)) kernel.Dispose {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers = append(s.watchers, &callback)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if i := slices.Index(s.watchers, &callback); i >= 0 {
			s.watchers = slices.Delete(s.watchers, i, i+1)
		}
	}
}

func (s *section) Update(ctx context.Context, patch any) error {
	return s.service.Update(ctx, s.namespace, patch, nil)
}

func (s *section) Replace(ctx context.Context, section any) error {
	return s.service.Replace(ctx, s.namespace, section, nil)
}
