package presets

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/preset"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/yamlfile"
	"github.com/dsh/dsh/kernel"
)

type keys = map[string]any

// sharedConfig is a preset's config for one of the profile's rows.
type sharedConfig struct {
	row    launch.Row
	config *yaml.Node
}

func (e *excerpt) adjustShared(c *kernel.Context) error {
	var unapplied []string
	for _, given := range e.configs {
		names, err := adjust(c, e.file, given.row, given.config)
		if err != nil {
			return err
		}
		unapplied = append(unapplied, names...)
	}
	if a := agent.Of(c); len(unapplied) > 0 && agent.Parent(a) == nil {
		a.Ctx().Log().Warn(fmt.Sprintf("%s: not applied, as one row serves every preset: %s; move that to the profile's patch",
			e.file, strings.Join(unapplied, ", ")))
	}
	return nil
}

// adjust applies a preset's config of a shared row to c's agent, and names the keys that would have to change for all.
func adjust(c *kernel.Context, file string, shared launch.Row, config *yaml.Node) (unapplied []string, err error) {
	plugin, _ := shared.Fiber.Plugin()
	text, err := yamlfile.JSON(file, config)
	if err != nil { // such as an expression
		return []string{fmt.Sprintf("the config of %s (line %d)", shared.ID, config.Line)}, nil
	}
	var wanted keys
	if err := jsonx.Unmarshal(text, &wanted); err != nil {
		return nil, yamlfile.Errorf(file, config, "the config of %s must be a mapping", shared.ID)
	}
	present, applied := keys{}, keys{}
	for _, layer := range []any{plugin.Defaults, shared.Config} {
		values, _ := jsonx.Convert[keys](layer) // a row may have no config
		maps.DeleteFunc(values, isComputed)
		maps.Copy(present, values)
	}
	adjustable, _ := plugin.Defaults.(preset.Adjustable)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		switch {
		case reflect.DeepEqual(wanted[key], present[key]):
		case adjustable != nil && slices.Contains(adjustable.PresetKeys(), key):
			applied[key], present[key] = wanted[key], wanted[key]
		default:
			unapplied = append(unapplied, fmt.Sprintf("%s of %s (line %d)", key, shared.ID, config.Line))
		}
	}
	if len(applied) == 0 {
		return unapplied, nil
	}
	if err := plugin.Check(jsonx.Must(present)); err != nil {
		return nil, yamlfile.Errorf(file, config, "%s: %v", shared.ID, err)
	}
	preset.Adjust(c, adjustable, jsonx.Must(applied))
	return unapplied, nil
}

// isComputed reports whether a member of a row's config holds an expression, whose value is not known here.
func isComputed(key string, value any) bool {
	return bytes.Contains(jsonx.Must(keys{key: value}), []byte(`"`+expressionKey+`":`))
}
