package webpages

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/schema"
	"github.com/dsh/dsh/internal/yamledit"
	"github.com/dsh/dsh/internal/yamlfile"
	"github.com/dsh/dsh/kernel"
)

// mask stands for a secret in a config.
const mask = "••••••••"

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(key|token|secret|password|passphrase|credentials?|authorization|cookie)s?$|^(headers|env)$`)
	})
	// secretText finds a password or a key within an address or a command's arguments.
	secretText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)://[^/@\s]+@|(key|token|secret|password)=|\bbearer\s`)
	})
)

// form is what a row's config is edited with. Expressions in Config are not evaluated.
type form struct {
	Schema   jsontext.Value `json:"schema,omitzero"` // as text, to keep the order of its fields
	Defaults any            `json:"defaults"`
	Config   any            `json:"config"`
}

func (p *profile) form(ctx context.Context, wanted named) (f form, err error) {
	row, err := p.row(wanted.ID)
	if err != nil {
		return f, err
	}
	var defaults any
	if plugin := p.pluginOf(row); plugin != nil {
		defaults = plugin.Defaults
	}
	var described any
	switch defaults := defaults.(type) {
	case nil, jsontext.Value:
	case launch.ConfigSchema:
		f.Schema, err = defaults(ctx)
	default:
		f.Schema = schema.Of(reflect.TypeOf(defaults)).JSON()
		f.Defaults, err = jsonx.Convert[any](defaults)
	}
	if err == nil && len(f.Schema) > 0 {
		err = jsonx.Unmarshal(f.Schema, &described)
	}
	if err == nil && len(row.Config) > 0 {
		err = jsonx.Unmarshal(row.Config, &f.Config)
	}
	f.Config = masked(f.Config, described, false)
	return f, err
}

// pluginOf is nil for an outside plugin that is off, as its code is not loaded.
func (p *profile) pluginOf(row launch.Row) *kernel.Plugin {
	if row.Fiber != nil {
		plugin, _ := row.Fiber.Plugin()
		return plugin
	}
	all := p.loader.Plugins()
	if at := slices.IndexFunc(all, func(plugin *kernel.Plugin) bool { return plugin.Name == row.Name }); at >= 0 {
		return all[at]
	}
	return nil
}

// masked hides the texts that the schema calls secret, or that look it.
func masked(value, described any, secret bool) any {
	facts, _ := described.(object)
	secret = secret || facts["writeOnly"] == true
	switch value := value.(type) {
	case string:
		if value != "" && (secret || secretText().MatchString(value)) {
			return mask
		}
	case []any:
		afterFlag := false
		for i, item := range value {
			value[i] = masked(item, facts["items"], secret || afterFlag)
			text, _ := item.(string)
			afterFlag = len(text) > 1 && text[0] == '-' && !strings.Contains(text, "=") && secretName().MatchString(text)
		}
	case object:
		properties, _ := facts["properties"].(object)
		for key, item := range value {
			inner, known := properties[key]
			if !known {
				inner = facts["additionalProperties"]
			}
			value[key] = masked(item, inner, secret || secretName().MatchString(key))
		}
	}
	return value
}

// configChange sets single values, so that expressions and secrets beside them stay. Null restores the default.
type configChange struct {
	named
	Changes []struct {
		Path  []string       `json:"path"`
		Value jsontext.Value `json:"value"`
	} `json:"changes"`
}

func (p *profile) configure(ctx context.Context, request configChange) error {
	before, err := p.row(request.ID)
	if err = errors.Join(err, p.checkUnlocked(request.ID)); err != nil || len(request.Changes) == 0 {
		return err
	}
	return p.edit(ctx, request.ID, func(text []byte, items []*yaml.Node) (_ []byte, err error) {
		at := lastMerge(items, request.ID)
		if at < 0 {
			at = len(items)
			text, err = yamledit.Append(p.patchPath(), text, jsonx.Must(request.named))
		}
		for _, change := range request.Changes {
			if len(change.Path) == 0 || len(change.Value) == 0 {
				return nil, errors.New("a change needs a path and a value")
			}
			if bytes.Contains(change.Value, []byte(mask)) || bytes.Contains(change.Value, []byte(strconv.Quote(expressionKey))) {
				return nil, fmt.Errorf("%s holds a hidden value or an expression: type it anew, or edit %s", change.Path[0], p.patchPath())
			}
			if err == nil {
				text, err = yamledit.SetInItem(p.patchPath(), text, at, append([]string{"merge"}, change.Path...), change.Value)
			}
		}
		return text, err
	}, func(after launch.Row) error {
		if bytes.Equal(before.Config, after.Config) {
			return fmt.Errorf("this changes nothing, or a patch after the profile's overrides it: see %s", after.Place)
		}
		return nil
	})
}

// expressionKey is how a !!js expression appears in a config's JSON.
const expressionKey = "__jsExpr"

// lastMerge finds the item that has the last word on a row's config, if that is a merge.
func lastMerge(items []*yaml.Node, id string) int {
	for i, item := range slices.Backward(items) {
		merge := yamlfile.Value(yamlfile.Lookup(item, "merge"))
		if hasID(item, id) && merge != nil && merge.Kind == yaml.MappingNode {
			return i
		}
		if hasID(item, id) && yamlfile.Lookup(item, "config") != nil {
			break
		}
	}
	return -1
}
