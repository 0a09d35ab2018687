package kernel

import (
	"fmt"
	"reflect"
)

// Dep is a service that a plugin needs.
type Dep interface{ ServiceName() string }

// Key names a service of type T. Key[any] reaches any service by name.
type Key[T any] struct{ Name string }

// slot is where one instance of a service lives.
type slot struct {
	name  string
	realm any
}

type provision struct {
	slot      slot
	value     any
	owner     *life
	withdrawn bool
}

// ServiceName implements [Dep].
func (key Key[T]) ServiceName() string { return key.Name }

// Describe implements [Point].
func (key Key[T]) Describe() Description {
	return Description{Name: key.Name, Mode: ModeService, Payload: reflect.TypeFor[T]()}
}

// Provide publishes a service until c unloads. Consumers start once c is active.
func (key Key[T]) Provide(c *Context, service T) error {
	_, err := key.Offer(c, service)
	return err
}

// Offer is Provide with a way to withdraw the service early.
func (key Key[T]) Offer(c *Context, service T) (Dispose, error) {
	k := c.Kernel()
	p := &provision{slot: c.slot(key.Name), value: service, owner: c.life}
	if k.decorate != nil {
		p.value = k.decorate(key.Name, service)
	}
	var err error
	k.update(func() { err = k.publish(p) })
	if err != nil {
		return nil, err
	}
	return c.Defer("service "+key.Name, func() { k.update(func() { k.withdraw(p) }) }), nil
}

// Decorate lets front choose what consumers get in the place of each service.
// It must be called before anything is mounted.
func (k *Kernel) Decorate(front func(name string, service any) any) { k.decorate = front }

// Decorated is what stands in front of a service.
type Decorated interface{ Undecorated() any }

// Undecorated gives a service as it was provided, for a type assertion.
func Undecorated(service any) any {
	if front, ok := service.(Decorated); ok {
		return front.Undecorated()
	}
	return service
}

// Get returns a service that c's plugin, or one that encloses it, needs or
// provides. It is the same instance for as long as c lives. Asking for any other
// service is a programming error and panics.
func (key Key[T]) Get(c *Context) T {
	service, ok := key.Declared(c)
	if !ok {
		panic(fmt.Sprintf("add service %q to the plugin's Needs; it must be a %v", key.Name, reflect.TypeFor[T]()))
	}
	return service
}

// Declared is Get that reports failure instead of panicking.
func (key Key[T]) Declared(c *Context) (T, bool) {
	k, wanted := c.Kernel(), c.slot(key.Name)
	k.mu.Lock()
	defer k.mu.Unlock()
	for l := c.life; ; l = l.fiber.parent.life {
		for _, p := range [...]*provision{l.bindings[key.Name], l.provisions[key.Name]} {
			if p != nil && p.slot == wanted {
				return valueOf[T](p)
			}
		}
		if l.fiber.parent == nil {
			return valueOf[T](nil)
		}
	}
}

// Lookup returns the service if it is provided right now. It is for optional
// services: the caller is not restarted when the provider changes, so it should
// look again at each use.
func (key Key[T]) Lookup(c *Context) (T, bool) {
	k, wanted := c.Kernel(), c.slot(key.Name)
	k.mu.Lock()
	defer k.mu.Unlock()
	return valueOf[T](k.available(wanted))
}

func valueOf[T any](p *provision) (service T, ok bool) {
	if p != nil {
		service, ok = p.value.(T)
	}
	return service, ok
}

func (c *Context) slot(name string) slot { return slot{name, c.Value(realmKey(name))} }

func (k *Kernel) available(s slot) *provision {
	if p := k.services[s]; p != nil && p.owner.fiber.state == Active {
		return p
	}
	return nil
}

func (k *Kernel) publish(p *provision) error {
	l := p.owner
	if l.doomed() {
		return ErrClosed
	}
	if held := k.services[p.slot]; held != nil {
		// A provider on its way out gives way, so that a swap does not depend on timing.
		if !held.owner.doomed() {
			return fmt.Errorf("service %q is already provided by %s", p.slot.name, held.owner.fiber.id)
		}
		k.withdraw(held)
	}
	if l.provisions[p.slot.name] != nil {
		return fmt.Errorf("service %q is already provided by this plugin", p.slot.name)
	}
	if l.provisions == nil {
		l.provisions = map[string]*provision{}
	}
	k.services[p.slot], l.provisions[p.slot.name] = p, p
	if l.fiber.state == Active {
		k.reviewConsumers(p.slot)
	}
	return nil
}

func (k *Kernel) withdraw(p *provision) {
	// An unloading plugin's own disposers may still ask for its service.
	if l := p.owner; !l.leaving && l.provisions[p.slot.name] == p {
		delete(l.provisions, p.slot.name)
	}
	if p.withdrawn {
		return
	}
	p.withdrawn = true
	delete(k.services, p.slot)
	k.reviewConsumers(p.slot)
}

// reviewConsumers acts on a change of provider, which also gives a consumer
// that failed with the old one another try.
func (k *Kernel) reviewConsumers(s slot) {
	for f := range k.consumers[s.name] {
		if f.parent.slot(s.name) != s {
			continue
		}
		if !f.halted {
			f.err = nil
		}
		k.review(f)
	}
}

func (k *Kernel) recordNeeds(f *Fiber) {
	for _, name := range f.needs {
		if k.consumers[name] == nil {
			k.consumers[name] = map[*Fiber]struct{}{}
		}
		k.consumers[name][f] = struct{}{}
	}
}

func (k *Kernel) forgetNeeds(f *Fiber) {
	for _, name := range f.needs {
		delete(k.consumers[name], f)
	}
}

func (f *Fiber) missing() (names []string) {
	for _, name := range f.needs {
		if f.kernel.available(f.parent.slot(name)) == nil {
			names = append(names, name)
		}
	}
	return names
}

// bind takes a hold on the present provider of each needed service.
func (f *Fiber) bind() map[string]*provision {
	bindings := make(map[string]*provision, len(f.needs))
	for _, name := range f.needs {
		p := f.kernel.available(f.parent.slot(name))
		p.owner.consumers++
		bindings[name] = p
	}
	return bindings
}
