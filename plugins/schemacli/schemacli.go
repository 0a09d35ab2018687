// Package schemacli prints JSON Schemas of the files that users write, for their editors.
// They come from the types of the built-in plugins, and allow the rows and sections that other plugins add.
package schemacli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/schema"
	"github.com/dsh/dsh/kernel"
)

const usage = `Usage: dsh schema patch|settings

Prints a JSON Schema, for an editor, of a patch file or of settings.yaml.
`

type object = map[string]any

// Command is `dsh schema`. Only running rows say which sections of settings they read.
var Command = launch.Command{
	Name: "schema", Summary: "print a JSON Schema of patches or settings", Standalone: true,
	NeedsRows: func(args []string) bool { return slices.Equal(args, []string{"settings"}) },
	Plugin: kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "dsh:schema",
		Needs: []kernel.Dep{launch.LoaderService},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			return launch.Run(c, func(_ context.Context, run *launch.Launch, args []string) error {
				return printSchema(c, run.Stdout, args)
			})
		},
	}),
}

func printSchema(c *kernel.Context, out io.Writer, args []string) (err error) {
	var described object
	switch word := strings.Join(args, " "); {
	case launch.WantsHelp(args):
		_, err = io.WriteString(out, usage)
		return err
	case word == "patch":
		described, err = ofPatch(c)
	case word == "settings":
		described, err = ofSettings(c)
	default:
		err = errors.New("schema takes one word: patch or settings")
	}
	if err != nil {
		return err
	}
	described["$schema"] = "http://json-schema.org/draft-07/schema#"
	text, err := jsonx.Indented(described)
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

func ofConfig(value any) object {
	if value == nil {
		return object{}
	}
	return schema.Of(reflect.TypeOf(value)).ForEditors()
}

func ofSettings(c *kernel.Context) (object, error) {
	service, ok := settings.Service.Lookup(c)
	if !ok {
		return nil, errors.New("this profile has no settings")
	}
	sections := object{}
	for _, section := range service.Describe(settings.DescribeOptions{}) {
		sections[section.Namespace] = ofConfig(service.Get(section.Namespace))
	}
	return object{"title": "dsh settings", "type": []string{"object", "null"}, "properties": sections}, nil
}

func ofPatch(c *kernel.Context) (object, error) {
	loader := launch.LoaderService.Get(c)
	rows, err := loader.Plan()
	if err != nil {
		return nil, err
	}
	var ids, names []string
	var cases []object
	definitions := object{}
	for i, plugin := range loader.Plugins() {
		key := fmt.Sprint("config", i)
		definitions[key], names = ofConfig(plugin.Defaults), append(names, plugin.Name)
		matches := []object{having("name", plugin.Name)}
		for _, row := range rows {
			if row.Name == plugin.Name {
				byID := having("id", row.ID)
				byID["not"] = object{"required": []string{"name"}} // with a name, it may be a new row of another plugin
				ids, matches = append(ids, row.ID), append(matches, byID)
			}
		}
		config := object{"$ref": "#/definitions/" + key}
		merge := object{"if": object{"type": "boolean"}, "else": config}
		cases = append(cases, when(object{"anyOf": matches}, object{"config": config, "merge": merge}))
	}
	list := object{"type": []string{"array", "null"}, "items": object{"$ref": "#/definitions/row"}}
	cases = append(cases, when(having("name", "cordis:group"), object{"config": list}))
	definitions["row"] = object{"type": "object", "additionalProperties": false, "allOf": cases, "properties": object{
		"id":        object{"type": "string", "description": "The row to change, or the id of a new one.", "examples": ids},
		"name":      object{"type": "string", "description": "The plugin: built in, a package or a file.", "examples": names},
		"config":    object{"description": "The plugin's config, which replaces the one before."},
		"merge":     object{"description": "Config keys to change, leaving the others."},
		"disabled":  object{"type": []string{"boolean", "string", "null"}},
		"group":     object{"description": "Makes config a list of rows."},
		"inject":    object{"description": "More services to wait for."},
		"isolate":   object{"description": "Services that are separate below this row."},
		"intercept": object{"description": "Config for services, as this row sees them."},
		"insert":    list,
	}}
	return object{"title": "dsh patch", "type": list["type"], "items": list["items"], "definitions": definitions}, nil
}

func when(condition, properties object) object {
	return object{"if": condition, "then": object{"properties": properties}}
}

func having(key, value string) object {
	return object{"required": []string{key}, "properties": object{key: object{"const": value}}}
}
