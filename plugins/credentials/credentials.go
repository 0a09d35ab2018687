// Package credentials finds secrets in the environment, .credentials.yaml and
// the .env files, and stores them in the second.
//
// Every lookup sees the files as they are then; while .credentials.yaml is bad,
// its last good content stays. No secret enters the process's environment or an
// error message. The file keeps its layout, because released upstream reads only
// the flat one: it becomes version 1 when the first record needs that.
package credentials

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/envfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/livefile"
	"github.com/dsh/dsh/internal/yamledit"
	"github.com/dsh/dsh/kernel"
)

// lockWait is long because the lock's holder may be refreshing a token over the network.
const lockWait = 30 * time.Second

// Plugin provides the service "credentials".
var Plugin = kernel.Define(kernel.Spec[livefile.Options]{
	Name:     "@deepseek-ai/dsh-credentials-local",
	Needs:    []kernel.Dep{launch.Service},
	Defaults: livefile.DefaultOptions(),
	Setup:    setup,
})

type service struct{ store *livefile.Store[document] }

func setup(c *kernel.Context, options livefile.Options) error {
	path, err := options.File(launch.Service.Get(c).Home, ".credentials.yaml")
	if err != nil {
		return err
	}
	store, err := livefile.Open(path, options, livefile.Hooks[document]{
		Parse:   func(content livefile.Content, _ bool) (*document, error) { return parse(path, content) },
		Refused: func(err error) { c.Log().Warn(err.Error() + "; keeping the last good credentials") },
		Changed: func(prev, next *document) {
			announce(c, settings.ReferenceUpdated, prev.refs, next.refs)
			announce(c, settings.RecordUpdated, prev.records, next.records)
		},
	})
	if err != nil {
		return err
	}
	c.Go(store.Follow)
	return settings.CredentialService.Provide(c, &service{store})
}

func announce[V any](c *kernel.Context, event kernel.Event[string], prev, next map[string]V) {
	both := maps.Clone(prev)
	maps.Copy(both, next)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if !reflect.DeepEqual(prev[name], next[name]) {
			event.Emit(c, name)
		}
	}
}

func (s *service) Resolve(_ context.Context, ref string) (*settings.Credential, error) {
	if err := checkRef(ref); err != nil {
		return nil, err
	}
	value, source := envfile.Lookup(ref)
	if source != envfile.Inherited {
		if stored, ok := s.store.Get().refs[ref]; ok {
			value, source = stored, "file"
		}
	}
	if value == "" {
		return nil, nil
	}
	return &settings.Credential{Value: value, Source: string(source)}, nil
}

func (s *service) Describe(ctx context.Context, ref string) (settings.CredentialInfo, error) {
	found, err := s.Resolve(ctx, ref)
	if found == nil {
		return settings.CredentialInfo{Writable: err == nil}, err
	}
	return settings.CredentialInfo{Configured: true, Source: found.Source, Writable: found.Source != string(envfile.Inherited)}, nil
}

func (s *service) Set(ctx context.Context, ref, value string) error {
	if value == "" {
		return errors.New("a secret cannot be empty")
	}
	return s.writeRef(ctx, ref, jsonx.Must(value))
}

func (s *service) Unset(ctx context.Context, ref string) error { return s.writeRef(ctx, ref, nil) }

func (s *service) writeRef(ctx context.Context, ref string, value jsontext.Value) error {
	if info, err := s.Describe(ctx, ref); err != nil {
		return err
	} else if !info.Writable {
		return fmt.Errorf("%s comes from the environment, which outranks stored secrets; unset it where you start dsh", ref)
	}
	return s.store.Edit(ctx, lockWait, func(d *document, data []byte) ([]byte, error) {
		if _, stored := d.refs[ref]; !stored && value == nil {
			return data, nil
		}
		if d.versioned || ref == "version" {
			return d.setVersioned(data, "refs", ref, value)
		}
		return yamledit.Set(d.path, data, []string{ref}, value)
	})
}

// setVersioned sets an entry of the version 1 layout, converting a flat file first.
func (d *document) setVersioned(data []byte, part, name string, value jsontext.Value) (_ []byte, err error) {
	if !d.versioned {
		if data, err = yamledit.Nest(d.path, data, "refs"); err != nil {
			return nil, err
		}
		if data, err = yamledit.Set(d.path, data, []string{"version"}, jsontext.Value("1")); err != nil {
			return nil, err
		}
	}
	return yamledit.Set(d.path, data, []string{part, name}, value)
}

func (s *service) ReadRecord(_ context.Context, key string) (*settings.Record, error) {
	return s.store.Get().record(key), checkKey(key)
}

func (s *service) DescribeRecord(ctx context.Context, key string) (settings.CredentialInfo, error) {
	record, err := s.ReadRecord(ctx, key)
	if record == nil {
		return settings.CredentialInfo{Writable: err == nil}, err
	}
	return settings.CredentialInfo{Configured: true, Kind: record.Kind, Writable: true}, nil
}

func (s *service) ListRecords(context.Context) ([]settings.RecordEntry, error) {
	d, entries := s.store.Get(), []settings.RecordEntry{}
	for _, key := range slices.Sorted(maps.Keys(d.records)) {
		entries = append(entries, settings.RecordEntry{Key: key, Kind: d.record(key).Kind})
	}
	return entries, nil
}

func (s *service) ModifyRecord(ctx context.Context, key string, modify func(context.Context, *settings.Record) (*settings.Record, error)) (*settings.Record, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	var outcome *settings.Record
	err := s.store.Edit(ctx, lockWait, func(d *document, data []byte) (_ []byte, err error) {
		if outcome, err = modify(ctx, d.record(key)); err != nil || outcome == nil {
			outcome = d.record(key)
			return data, err
		}
		text, err := jsonx.Marshal(outcome)
		if err = errors.Join(err, checkRecord(outcome)); err != nil {
			return nil, err
		}
		return d.setVersioned(data, "records", key, text)
	})
	if err != nil {
		return nil, err
	}
	return outcome, nil
}

func (s *service) DeleteRecord(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	return s.store.Edit(ctx, lockWait, func(d *document, data []byte) ([]byte, error) {
		if d.records[key] == nil {
			return data, nil
		}
		return d.setVersioned(data, "records", key, nil)
	})
}
