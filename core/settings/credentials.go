package settings

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/kernel"
)

var (
	// CredentialService finds keys.
	CredentialService = kernel.Key[Credentials]{Name: "credentials"}

	// ReferenceUpdated fires with the name of a stored secret that was set, changed or removed.
	ReferenceUpdated = kernel.Event[string]{Name: "credentials/reference-updated"}
	// RecordUpdated fires with the key of a record that was set, changed or removed.
	RecordUpdated = kernel.Event[string]{Name: "credentials/record-updated"}
)

// Credentials keeps secrets. A reference is named like an environment variable;
// a record's key is "<owner>/<id>". Ask at each use: the answer may change.
type Credentials interface {
	// Resolve returns the secret, or nil if there is none.
	Resolve(ctx context.Context, ref string) (*Credential, error)
	// Describe says whether there is a secret, without revealing it.
	Describe(ctx context.Context, ref string) (CredentialInfo, error)
	// Set stores a secret. It is refused if the inherited environment would hide it.
	Set(ctx context.Context, ref, value string) error
	// Unset removes a stored secret.
	Unset(ctx context.Context, ref string) error

	// ReadRecord returns a record, or nil.
	ReadRecord(ctx context.Context, key string) (*Record, error)
	// DescribeRecord says whether there is a record, without revealing it.
	DescribeRecord(ctx context.Context, key string) (CredentialInfo, error)
	// ListRecords lists the records by key.
	ListRecords(ctx context.Context) ([]RecordEntry, error)
	// ModifyRecord stores what modify makes of the present record, and returns
	// it; nil leaves the record as it is. No other writer, in any process, runs
	// meanwhile, so modify may refresh a token but must not write credentials.
	ModifyRecord(ctx context.Context, key string, modify func(ctx context.Context, current *Record) (*Record, error)) (*Record, error)
	// DeleteRecord removes a record.
	DeleteRecord(ctx context.Context, key string) error
}

// Credential is a secret and where it was found: env, file, project-env or user-env.
type Credential struct {
	Value  string `json:"value"`
	Source string `json:"source"`
}

// CredentialInfo is what a user interface may know of a reference or a record.
type CredentialInfo struct {
	Configured bool   `json:"configured"`
	Source     string `json:"source,omitzero"` // of a reference
	Kind       string `json:"kind,omitzero"`   // of a record
	Writable   bool   `json:"writable"`
}

// The kinds of [Record].
const (
	KindAPIKey = "api-key"
	KindGrant  = "grant"
)

// Record is a plugin's credential: an API key with its environment, or a grant
// whose payload only its owner understands.
type Record struct {
	Kind    string            `json:"kind"`
	Key     string            `json:"key,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	Payload jsontext.Value    `json:"payload,omitzero"`
}

// RecordEntry names a stored record.
type RecordEntry struct {
	Key  string `json:"key"`
	Kind string `json:"kind"`
}
