// Package settings is what the user has stored in the home: settings by
// namespace, and credentials by name.
package settings

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/kernel"
)

var (
	// Service reads and writes settings.yaml.
	Service = kernel.Key[Settings]{Name: "settings"}
	// CredentialService finds keys.
	CredentialService = kernel.Key[Credentials]{Name: "credentials"}
)

// Settings is the user's settings file.
type Settings interface {
	// Stored returns a namespace's section as it is in the file now, or nil.
	//
	//dsh:goonly
	Stored(namespace string) jsontext.Value
}

// Credentials finds secrets by name.
type Credentials interface {
	// Resolve returns the secret, or nil if there is none.
	Resolve(ctx context.Context, ref string) (*Credential, error)
}

// Credential is a secret and where it was found: env, file, project-env or user-env.
type Credential struct {
	Value  string `json:"value"`
	Source string `json:"source"`
}

// Bind lays the user's section over a row's config and returns a function that
// gives the current outcome. The pointer stays the same until the section
// changes. A bad section is an error at first; later the last good value stays.
// Without a settings service, the row's config stands.
func Bind[T any](c *kernel.Context, namespace string, row T) (func() *T, error) {
	var (
		mu      sync.Mutex
		seen    string
		current = &row
	)
	refresh := func() (*T, error) {
		mu.Lock()
		defer mu.Unlock()
		service, ok := Service.Lookup(c)
		if !ok {
			return current, nil
		}
		section := service.Stored(namespace)
		if string(section) == seen {
			return current, nil
		}
		seen = string(section)
		value, err := kernel.DecodeConfig(row, section)
		if err != nil {
			return current, fmt.Errorf("settings.yaml: %s: %w", namespace, err)
		}
		current = &value
		return current, nil
	}
	if _, err := refresh(); err != nil {
		return nil, err
	}
	return func() *T {
		value, err := refresh()
		if err != nil {
			c.Log().Warn(err.Error())
		}
		return value
	}, nil
}
