package kernel

import (
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/jsonx"
)

// Spec describes a plugin whose config is a C.
type Spec[C any] struct {
	// Name is what a row's name field says to get this plugin.
	Name string
	// Needs lists the services that must be provided while Setup's effects last.
	Needs []Dep
	// Exposes lists services and events declared outside core that plugins in
	// other languages may use.
	Exposes []Point
	// Defaults is the config before a row's keys are laid over it. Unknown keys
	// are refused, and if C has a method Validate() error, it is called.
	Defaults C
	// Setup registers the plugin's effects. Setups run one at a time in tree
	// order, so one that waits for anything slow calls [Context.Yield] first.
	Setup func(c *Context, config C) error
}

// NoConfig is the config of a plugin that takes none.
type NoConfig struct{}

// Plugin is a [Spec] with its config type erased.
type Plugin struct {
	Name    string
	Needs   []Dep
	Exposes []Point
	// Defaults is the zero-key config; its type describes the config.
	Defaults any

	prepare func(config any) (setup func(*Context) error, err error)
}

// ConfigFunc computes a fiber's config each time it starts, when its services are bound.
type ConfigFunc func(c *Context) (any, error)

// Define makes a plugin.
func Define[C any](spec Spec[C]) *Plugin {
	return &Plugin{
		Name: spec.Name, Needs: spec.Needs, Exposes: spec.Exposes, Defaults: spec.Defaults,
		prepare: func(given any) (func(*Context) error, error) {
			config, err := DecodeConfig(spec.Defaults, given)
			if err != nil {
				return nil, fmt.Errorf("invalid config: %w", err)
			}
			return func(c *Context) error { return spec.Setup(c, config) }, nil
		},
	}
}

// Check reports whether the plugin would accept config.
func (p *Plugin) Check(config any) error {
	_, err := p.prepare(config)
	return err
}

// DecodeConfig lays given over a copy of defaults and validates the outcome.
// Given is nil, a C (taken as it is), JSON text or a value that encodes as JSON.
func DecodeConfig[C any](defaults C, given any) (C, error) {
	config, typed := given.(C)
	if !typed {
		var err error
		if config, err = overlay(defaults, given); err != nil {
			return config, err
		}
	}
	if checked, ok := any(&config).(interface{ Validate() error }); ok {
		return config, checked.Validate()
	}
	return config, nil
}

func overlay[C any](defaults C, given any) (C, error) {
	if text, ok := given.(jsontext.Value); given == nil || ok && len(text) == 0 {
		return defaults, nil
	}
	keys, err := jsonx.Marshal(given)
	if err != nil || keys.Kind() == 'n' {
		return defaults, err
	}
	// Decoding writes into maps and slices, so it gets a deep copy.
	var config C
	if !reflect.ValueOf(&defaults).Elem().IsZero() {
		if err := jsonx.Unmarshal(jsonx.Must(defaults), &config); err != nil {
			return config, err
		}
	}
	err = jsonx.Strict(keys, &config)
	return config, err
}
