package kernel

import (
	"context"
	"log/slog"
)

// Context is a plugin's handle on the tree. Whatever is registered with it is
// undone when the plugin unloads; a restarted plugin gets a new one.
type Context struct {
	life   *life
	scope  *Scope
	values *value
}

// value is one link in a chain that derived contexts and children inherit.
type value struct {
	key, value any
	outer      *value
}

// Kernel is the tree that c belongs to.
func (c *Context) Kernel() *Kernel { return c.life.fiber.kernel }

// Fiber is the mounted plugin that c belongs to.
func (c *Context) Fiber() *Fiber { return c.life.fiber }

// Lifetime is cancelled when the plugin unloads, after its consumers have.
func (c *Context) Lifetime() context.Context { return c.life.ctx }

// Log reports under the plugin's id.
func (c *Context) Log() *slog.Logger { return c.Fiber().logger() }

// WithValue derives a context that carries a value, as do plugins mounted on it.
func (c *Context) WithValue(key, v any) *Context {
	return &Context{life: c.life, scope: c.scope, values: &value{key, v, c.values}}
}

// Value returns the innermost value for key, or nil.
func (c *Context) Value(key any) any {
	for link := c.values; link != nil; link = link.outer {
		if link.key == key {
			return link.value
		}
	}
	return nil
}

type (
	realmKey     string
	interceptKey string
)

// Isolate derives a context in which a service name means a separate instance,
// shared with other contexts that use the same comparable label. A nil label
// makes it private.
func (c *Context) Isolate(service string, label any) *Context {
	if label == nil {
		label = new(byte)
	}
	return c.WithValue(realmKey(service), label)
}

// Intercept derives a context whose calls carry config for a service.
func (c *Context) Intercept(service string, config any) *Context {
	outer := c.Intercepts(service)
	return c.WithValue(interceptKey(service), append(outer[:len(outer):len(outer)], config))
}

// Intercepts returns the configs that c carries for a service, outermost first.
func (c *Context) Intercepts(service string) []any {
	configs, _ := c.Value(interceptKey(service)).([]any)
	return configs
}

// Yield lets the next plugin start although this one's Setup has not returned.
func (c *Context) Yield() {
	k := c.Kernel()
	k.update(func() {
		if k.turn == c.life {
			k.turn = nil
		}
	})
}

type fallbackKey struct{}

// AsFallback derives a context whose named registrations give way to another
// plugin's of the same name, for as long as that lasts. Children don't inherit this.
func (c *Context) AsFallback() *Context { return c.WithValue(fallbackKey{}, c.life) }

// IsFallback reports whether c comes from [Context.AsFallback].
func (c *Context) IsFallback() bool { return c.Value(fallbackKey{}) == c.life }
