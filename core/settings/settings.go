// Package settings is what the user has stored in the home: settings by
// namespace, and credentials by name.
package settings

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/kernel"
)

var (
	// Service reads and writes settings.yaml.
	Service = kernel.Key[Settings]{Name: "settings"}

	// Updated fires when a namespace's value has changed.
	Updated = kernel.Event[Update]{Name: "settings/updated"}
	// DocumentUpdated fires when a namespace's section has changed, even if its value has not.
	DocumentUpdated = kernel.Event[DocumentUpdate]{Name: "settings/document-updated"}
)

// Settings is the user's settings file: a section for each namespace. A
// namespace's value is its section merged over its base, as its schema
// completes it. Maps merge at every depth; lists and scalars replace.
//
// Reads see the file as it is now. Values are shared and must not be changed.
// A write is refused if its outcome is invalid, or if expectedRevision is given
// and the section has changed since: see [ConflictError].
type Settings interface {
	// Register claims a namespace until c unloads. An invalid section is an
	// error now; later the last good value stays. Go plugins use [Bind].
	Register(c *kernel.Context, namespace string, schema Schema, options RegisterOptions) (Section, error)
	// Get returns a namespace's value, or nil if it is not registered.
	Get(namespace string) any
	// Describe lists the registered namespaces.
	Describe(options DescribeOptions) []Descriptor
	// Update merges an object into a section.
	Update(ctx context.Context, namespace string, patch any, expectedRevision *int) error
	// Replace stores an object as the whole section.
	Replace(ctx context.Context, namespace string, section any, expectedRevision *int) error
	// Mutate sets and removes single values in a section, all or none.
	Mutate(ctx context.Context, namespace string, ops []PathOp, expectedRevision *int) error
	// DocumentPath is the file's path.
	//
	//dsh:property
	DocumentPath() string
	// Stored returns a namespace's section as it is in the file now, or nil.
	//
	//dsh:goonly
	Stored(namespace string) jsontext.Value
}

// Section is a registered namespace.
//
//dsh:handle
type Section interface {
	// Get returns the value.
	Get() any
	// Watch calls back after each change of the value, until the namespace's plugin unloads.
	Watch(callback func(next, prev any)) kernel.Dispose
	// Update merges an object into the section.
	Update(ctx context.Context, patch any) error
	// Replace stores an object as the whole section.
	Replace(ctx context.Context, section any) error
}

// Schema says what a namespace's value may be.
type Schema struct {
	// Resolve checks the merged layers and returns the value, defaults filled
	// in. It gets the base itself if nothing is stored, and otherwise a
	// map[string]any. A [*KeyError] lets the message name the exact line.
	Resolve func(merged any) (any, error) `json:"resolve"`
	// Description is handed to user interfaces, which draw a form from it.
	Description jsontext.Value `json:"description,omitzero"`
	// Secrets are paths that user interfaces may not read; "*" is any key or
	// index. An apiKey and the values of headers are secret wherever they stand.
	Secrets [][]string `json:"secrets,omitzero"`
}

// RegisterOptions completes a registration.
type RegisterOptions struct {
	// Base lies under the section. It is usually the row's config.
	Base any `json:"base,omitzero"`
	// Applies tells user interfaces when a change takes effect: "live", the default, or "restart".
	Applies string `json:"applies,omitzero"`
	// Validate may refuse a value that the schema accepts.
	Validate func(value any) error `json:"validate,omitzero"`
	// Shared lets several rows read one namespace if all of them say so. The
	// first answers Get and Describe; a write must suit them all.
	Shared bool `json:"shared,omitzero"`
}

// PathOp is one step of a Mutate.
type PathOp struct {
	Op    string   `json:"op"` // "set" or "unset"
	Path  []string `json:"path"`
	Value any      `json:"value,omitzero"`
}

// DescribeOptions says how much Describe reveals.
type DescribeOptions struct {
	RedactSecrets bool `json:"redactSecrets,omitzero"`
}

// Descriptor is a namespace as a user interface needs it.
type Descriptor struct {
	Namespace string         `json:"ns"`
	Schema    jsontext.Value `json:"schema,omitzero"`
	Value     any            `json:"value"`
	Revision  int            `json:"revision"` // counts changes of the section
	Base      any            `json:"base,omitzero"`
	User      any            `json:"user,omitzero"` // the section
	Applies   string         `json:"applies"`
	Secrets   []Secret       `json:"secrets,omitzero"` // what was redacted
}

// Secret is a place in a value whose content was withheld.
type Secret struct {
	Path []string `json:"path"`
	Set  bool     `json:"set"`
}

// Update is the payload of [Updated].
type Update struct {
	kernel.Args
	Namespace string `json:"ns"`
	Next      any    `json:"next"`
	Prev      any    `json:"prev"`
	Source    string `json:"source"` // "update" for a write of ours, "provider" for an outside edit
}

// DocumentUpdate is the payload of [DocumentUpdated].
type DocumentUpdate struct {
	kernel.Args
	Namespace string `json:"ns"`
	Revision  int    `json:"revision"`
}

// KeyError blames one place in a section.
type KeyError struct {
	Path []string
	Err  error
	// Foreign marks a key that may belong to another program sharing the file.
	// It is passed over with a warning.
	Foreign bool
}

func (e *KeyError) Error() string { return e.Err.Error() }
func (e *KeyError) Unwrap() error { return e.Err }

// ConflictError refuses a write that was based on an older section.
type ConflictError struct {
	Namespace string `json:"ns"`
	Expected  int    `json:"expected"`
	Actual    int    `json:"actual"`
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the settings of %s have changed meanwhile (revision %d, not %d); read them again", e.Namespace, e.Actual, e.Expected)
}

// ErrorCode is the error's code in TypeScript and on the wire.
func (*ConflictError) ErrorCode() string { return "SETTINGS_CONFLICT" }
