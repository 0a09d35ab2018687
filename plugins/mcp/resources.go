package mcp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
)

var (
	//go:embed list_resources.md
	listDescription string
	//go:embed read_resource.md
	readDescription string
)

type listArguments struct {
	Server string `json:"server,omitzero" jsonschema:"Default: all servers."`
}

type readArguments struct {
	Server string `json:"server"`
	URI    string `json:"uri"`
}

// listed is a resource or a template for some. A server that could not be asked has only an Error.
type listed struct {
	Server      string `json:"server"`
	URI         string `json:"uri,omitzero"`
	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero"`
	Error       string `json:"error,omitzero"`
}

func (l listed) text() string {
	if l.Error != "" {
		return l.Error
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s (%s): %s", l.Server, l.URI, l.Name, l.Description), ": ")
}

func listResources(session *sdk.ClientSession, ctx context.Context, limit int) (all []listed, _ error) { //nolint:revive // the form of a method, for ask
	resources, err := first(limit, session.Resources(ctx, nil))
	if err != nil {
		return nil, err
	}
	for _, r := range resources {
		all = append(all, listed{URI: r.URI, Name: r.Name, Description: r.Description})
	}
	templates, err := first(limit, session.ResourceTemplates(ctx, nil))
	for _, t := range templates {
		all = append(all, listed{URI: t.URITemplate, Name: t.Name, Description: t.Description})
	}
	if len(all) > 0 {
		return all, nil // templates are optional, and some servers answer for them with any error
	}
	return nil, err
}

// hasResources registers the two tools when the first server with a resource appears.
func (x *server) hasResources(ctx context.Context, l *link) bool {
	some, err := listResources(l.session, ctx, 1)
	if err != nil {
		x.warn("could not list its resources: %v", l.explain(err))
	}
	if len(some) > 0 {
		x.service.resourceTools.Do(x.service.offerResources)
	}
	return len(some) > 0
}

func (s *service) offerResources() {
	for _, d := range []*tool.Definition{
		tool.Define(tool.Spec[listArguments, []listed]{
			Name: "list_mcp_resources", Description: listDescription, Run: s.list, Parallel: true, Effects: tool.NoEffects,
			Text: func(_ listArguments, all []listed) string { return cmp.Or(joined(all, listed.text), "(no resources)") },
		}),
		tool.Define(tool.Spec[readArguments, []resource]{
			Name: "read_mcp_resource", Description: readDescription, Run: s.read, Parallel: true, Effects: tool.NoEffects,
			Text: func(_ readArguments, parts []resource) string { return cmp.Or(joined(parts, resource.text), "(empty)") },
		}),
	} {
		d.Offered = func(a agent.Agent) bool {
			_, err := s.withResources(a, "")
			return err == nil
		}
		if _, err := s.tools.Register(s.c, d); err != nil {
			s.c.Log().Warn(err.Error())
		}
	}
}

// withResources returns the agent's server of that name or, for "", all that have resources.
func (s *service) withResources(a agent.Agent, name string) ([]*server, error) {
	servers := slices.DeleteFunc(s.visible(a), func(x *server) bool { return !x.Status().Resources || x.root != "" && a == nil })
	if len(servers) == 0 {
		return nil, errors.New("no MCP server has resources")
	}
	if name == "" {
		return servers, nil
	}
	var names []string
	for i, x := range servers {
		if names = append(names, x.config.ServerName); names[i] == name {
			return servers[i : i+1], nil
		}
	}
	return nil, tool.InvalidArgs("%q is not a server with resources; those are: %s", name, strings.Join(names, ", "))
}

func (s *service) list(ctx context.Context, call *tool.Call, args listArguments) (all []listed, _ error) {
	servers, err := s.withResources(call.Agent, args.Server)
	for _, x := range servers {
		found, err := ask(ctx, x, listResources, maxListed)
		if err != nil {
			found = []listed{{Error: err.Error()}}
		}
		for _, item := range found {
			item.Server = x.config.ServerName
			all = append(all, item)
		}
	}
	return all, err
}

func (s *service) read(ctx context.Context, call *tool.Call, args readArguments) ([]resource, error) {
	servers, err := s.withResources(call.Agent, args.Server)
	if err != nil {
		return nil, err
	}
	result, err := ask(ctx, servers[0], (*sdk.ClientSession).ReadResource, &sdk.ReadResourceParams{URI: args.URI})
	if err != nil {
		return nil, err
	}
	return jsonx.Convert[[]resource](result.Contents)
}
