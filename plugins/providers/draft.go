package providers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/keyuse"
	"github.com/dsh/dsh/kernel"
)

type object = map[string]any

// trial is a provider as it would be if a draft were saved.
type trial struct {
	*provider
	place place
	// changes holds the settings that differ, the key aside.
	changes object
	// moved says that the address has another origin than before, or is new.
	moved bool
}

func invalid(format string, args ...any) error {
	return llm.Fail(llm.CodeInvalidConfig, format, args...)
}

func (s *setup) try(draft llm.ProviderDraft) (*trial, error) {
	id := draft.Provider
	if id == "" || len(id) > 64 || strings.ContainsFunc(id, notInID) {
		return nil, invalid("a provider's id is up to 64 letters, digits, dots, dashes and underscores")
	}
	t := &trial{place: s.place(id), changes: object{}}
	var fields object
	if _ = jsonx.Unmarshal(t.place.raw, &fields); fields == nil { // a draft may replace an entry that is no map
		fields = object{}
	}
	before, _ := t.place.ready.address()
	if stored, _ := fields["baseURL"].(string); stored != "" {
		before = stored
	}
	t.note(draft, fields, before)
	maps.Copy(fields, t.changes)
	if key := strings.TrimSpace(draft.APIKey); key != "" {
		fields["apiKey"] = key
	}
	var err error
	if t.provider, err = t.place.read(jsonx.Must(fields)); err != nil {
		return nil, err
	}
	if strings.TrimSpace(draft.APIKey) != "" {
		t.keyOrigin = "what you entered"
	}
	t.moved = origin(t.BaseURL) != origin(before)
	switch {
	case t.moved && t.keyOrigin == "" && t.APIKey+t.APIKeyEnv != "":
		return nil, invalid("%s: the stored key is not sent to another address; enter the key for %s", id, origin(t.BaseURL))
	case t.moved && len(t.Headers) > 0:
		return nil, invalid("%s: its headers are not sent to another address; change %s in settings.yaml", id, t.section)
	}
	return t, nil
}

// note collects what a draft changes. A form sends back what it was shown, which changes nothing.
func (t *trial) note(draft llm.ProviderDraft, fields object, address string) {
	if typed := strings.TrimSpace(draft.BaseURL); typed != "" && typed != shownURL(address) {
		t.changes["baseURL"] = typed
	}
	if t.place.namespace == deepSeekSection {
		return
	}
	if api := cmp.Or(draft.API, llm.ChatCompletions); fields["api"] == nil && t.place.ready.api == "" || draft.API != "" && (fields["api"] != nil || api != t.place.ready.api) {
		t.changes["api"] = api
	}
	if draft.DisplayName != "" && (draft.DisplayName != t.place.ready.name || fields["displayName"] != nil) {
		t.changes["displayName"] = draft.DisplayName
	}
	if len(draft.Models) > 0 {
		t.changes["models"] = mergeModels(draft.Models, fields["models"])
	}
}

// mergeModels keeps what settings say of a model beyond what a form shows, such as its efforts.
func mergeModels(chosen []llm.DiscoveredModel, stored any) []object {
	old, _ := jsonx.Convert[[]object](stored) // a list that can't be read is replaced
	models := make([]object, len(chosen))
	for i, m := range chosen {
		if at := slices.IndexFunc(old, func(o object) bool { return o["id"] == m.ID }); at >= 0 {
			models[i] = old[at]
		}
		_ = jsonx.Unmarshal(jsonx.Must(m), &models[i]) // an object always fits a map
	}
	return models
}

func origin(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Scheme + "://" + u.Host)
}

// shownURL leaves out the parts of an address that may be secret.
func shownURL(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}

func (p *provider) someModels(ctx context.Context, c *kernel.Context) ([]llm.DiscoveredModel, error) {
	found, err := p.discover(ctx, c)
	if err == nil && len(found) == 0 {
		err = invalid("%s lists no models; name one", p.id)
	}
	return found, err
}

func (s *setup) Save(ctx context.Context, draft llm.ProviderDraft) error {
	if s.servedElsewhere(draft.Provider) {
		return invalid("%s belongs to a plugin, which keeps its own settings", draft.Provider)
	}
	t, err := s.try(draft)
	if err != nil {
		return err
	}
	if err := t.complete(ctx, s.c, t.section, t.route(llm.Model{Provider: t.id})); err != nil {
		return err
	}
	if t.ready.id == "" && len(t.Models) == 0 {
		found, err := t.someModels(ctx, s.c)
		if err != nil {
			return err
		}
		t.changes["models"] = found
	}
	var ops []settings.PathOp
	if t.keyOrigin != "" {
		if err := s.storeKey(ctx, t); err != nil {
			return err
		}
		ops = append(ops, settings.PathOp{Op: "unset", Path: append(slices.Clip(t.place.path), "apiKey")})
	}
	if t.ready.local() && !t.place.configured {
		t.changes["baseURL"] = t.BaseURL // an entry is what says that the server is in use
	}
	for _, key := range slices.Sorted(maps.Keys(t.changes)) {
		ops = append(ops, settings.PathOp{Op: "set", Path: append(slices.Clip(t.place.path), key), Value: t.changes[key]})
	}
	defer llm.AdaptersUpdated.Emit(s.c, kernel.Args{})
	if len(t.changes) == 0 && !t.place.configured {
		return nil
	}
	return settings.Service.Get(s.c).Mutate(ctx, t.place.namespace, ops, nil)
}

// storeKey gives a key for a new address a name of its own, so that it replaces no other and goes nowhere else.
func (s *setup) storeKey(ctx context.Context, t *trial) error {
	credentials, ok := settings.CredentialService.Lookup(s.c)
	if !ok {
		return invalid("a key can't be stored while the row credentials is disabled")
	}
	name := t.APIKeyEnv
	if t.moved || name == "" {
		stem := strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(t.id)) + "_API_KEY"
		if stem[0] <= '9' {
			stem = "_" + stem
		}
		name = stem
		for n := 2; s.inUse(ctx, name); n++ {
			name = fmt.Sprintf("%s_%d", stem, n)
		}
		t.changes["apiKeyEnv"] = name
	}
	return credentials.Set(ctx, name, t.APIKey)
}

func (s *setup) inUse(ctx context.Context, name string) bool {
	found, _ := keyuse.Credential(ctx, s.c, name) // storing the key reports a file that can't be read
	return found != nil || s.named(name, "")
}

// named reports whether a provider other than except takes its key from this credential.
func (s *setup) named(name, except string) bool {
	return slices.ContainsFunc(s.places(), func(l place) bool {
		var stored Connection
		_ = jsonx.Unmarshal(l.raw, &stored) // what could be read of a broken entry counts too
		return l.id != except && cmp.Or(stored.APIKeyEnv, l.ready.keyName) == name
	})
}

func (s *setup) Remove(ctx context.Context, id string) error {
	l := s.place(id)
	if !l.configured && l.ready.id == "" {
		return invalid("there is no provider %q in settings.yaml", id)
	}
	var stored Connection
	_ = jsonx.Unmarshal(l.raw, &stored) // a broken entry can be removed too
	defer llm.AdaptersUpdated.Emit(s.c, kernel.Args{})
	if l.configured {
		ops := []settings.PathOp{{Op: "unset", Path: l.path}}
		if l.path == nil {
			ops = []settings.PathOp{{Op: "unset", Path: []string{"baseURL"}}, {Op: "unset", Path: []string{"apiKey"}}, {Op: "unset", Path: []string{"apiKeyEnv"}}}
		}
		if err := settings.Service.Get(s.c).Mutate(ctx, l.namespace, ops, nil); err != nil {
			return err
		}
	}
	name := cmp.Or(stored.APIKeyEnv, l.ready.keyName)
	if found, _ := keyuse.Credential(ctx, s.c, name); found == nil || found.Source != "file" || s.named(name, id) { // only what Save can have stored
		return nil
	}
	credentials, _ := settings.CredentialService.Lookup(s.c)
	return credentials.Unset(ctx, name)
}
