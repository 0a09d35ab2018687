package halves

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/human"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// forwardEvents lets halves hear of changes, with ctx.remote.$on. No event holds a value, which may be a secret.
func forwardEvents(c *kernel.Context) {
	tell := func(name string, args ...any) {
		encoded := []jsontext.Value{}
		for _, arg := range args {
			encoded = append(encoded, jsonx.Must(arg))
		}
		server.ConnectionService.Get(c).Broadcast(name, encoded)
	}
	settings.DocumentUpdated.On(c, func(u settings.DocumentUpdate) { tell(settings.DocumentUpdated.Name, u.Namespace, u.Revision) })
	settings.ReferenceUpdated.On(c, func(ref string) {
		tell(settings.ReferenceUpdated.Name, ref)
		tell("credentials/updated", ref) // its name in earlier releases
	})
	for _, event := range []kernel.Event[kernel.Args]{llm.AdaptersUpdated, human.CommandsChanged} {
		event.On(c, func(kernel.Args) { tell(event.Name) })
	}
}

type credentialRequest struct {
	Refs  []string `json:"refs"`
	Ref   string   `json:"ref"`
	Value string   `json:"value"`
}

// credentials lets a half store a key and ask whether there is one. It can never read one.
var credentials = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-client-modules/credentials",
	Needs: []kernel.Dep{server.ConnectionService, settings.CredentialService},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		store := settings.CredentialService.Get(c)
		return errors.Join(
			server.Handle(c, "credentials.describe", func(ctx context.Context, r credentialRequest) (_ any, err error) {
				found := map[string]settings.CredentialInfo{}
				for _, ref := range r.Refs {
					if found[ref], err = store.Describe(ctx, ref); err != nil {
						return nil, err
					}
				}
				return map[string]any{"credentials": found}, nil
			}),
			server.Handle(c, "credentials.set", func(ctx context.Context, r credentialRequest) (struct{}, error) {
				return struct{}{}, store.Set(ctx, r.Ref, r.Value)
			}),
			server.Handle(c, "credentials.unset", func(ctx context.Context, r credentialRequest) (struct{}, error) {
				return struct{}{}, store.Unset(ctx, r.Ref)
			}))
	},
})
