package preset

import (
	"reflect"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/kernel"
)

// Adjustable is the config of a shared row that asks [ConfigFor] for each agent's.
type Adjustable interface {
	// PresetKeys lists the keys that it takes from a preset.
	PresetKeys() []string
}

// adjustments holds a session's keys by the type of the config.
var adjustments session.Local[sync.Map]

// Adjust gives some keys of a type of config other values for the agent of c, until c ends.
func Adjust(c *kernel.Context, config Adjustable, keys jsontext.Value) {
	own := adjustments.Of(agent.Of(c).Session())
	own.Store(reflect.TypeOf(config), keys)
	c.Defer("a shared row's config", func() { own.Delete(reflect.TypeOf(config)) })
}

// ConfigFor is a row's config with what a session's preset lays over it.
func ConfigFor[C Adjustable](s *session.Session, row C) C {
	keys, _ := adjustments.Of(s).Load(reflect.TypeFor[C]())
	if config, err := kernel.DecodeConfig(row, keys); err == nil {
		return config
	}
	return row // it has changed since the two were checked together
}
