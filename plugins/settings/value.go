package settings

import (
	"maps"
	"slices"
	"strconv"

	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/jsonx"
)

// The functions here work on decoded JSON, and may change what they are given.

type object = map[string]any

// detach copies a value as decoded JSON.
func detach(value any) (copied any, err error) {
	data, err := jsonx.Marshal(value)
	if err == nil {
		err = jsonx.Unmarshal(data, &copied)
	}
	return copied, err
}

// plain is detach for values that came from JSON; any other counts as null.
func plain(value any) any {
	copied, _ := detach(value)
	return copied
}

// merge lays over on under. With skipBlank, a key left blank changes nothing.
func merge(under, over any, skipBlank bool) any {
	if over == nil && skipBlank {
		return under
	}
	below, isObject := under.(object)
	above, alsoObject := over.(object)
	if !isObject || !alsoObject {
		return over
	}
	for key, value := range above {
		below[key] = merge(below[key], value, skipBlank)
	}
	return below
}

// index reads a step of a path as a place in a list.
func index(value any, step string) (list []any, i int, ok bool) {
	list, _ = value.([]any)
	i, err := strconv.Atoi(step)
	return list, i, err == nil && i >= 0 && i < len(list)
}

func set(value any, path []string, leaf any) any {
	if len(path) == 0 {
		return leaf
	}
	if list, i, ok := index(value, path[0]); ok {
		list[i] = set(list[i], path[1:], leaf)
		return list
	}
	entries, ok := value.(object)
	if !ok {
		entries = object{}
	}
	entries[path[0]] = set(entries[path[0]], path[1:], leaf)
	return entries
}

func unset(value any, path []string) any {
	if len(path) == 0 {
		return object{}
	}
	entries, _ := value.(object)
	list, i, inList := index(value, path[0])
	switch child, found := entries[path[0]]; {
	case inList && len(path) == 1:
		return slices.Delete(list, i, i+1)
	case inList:
		list[i] = unset(list[i], path[1:])
	case found && len(path) == 1:
		delete(entries, path[0])
	case found:
		entries[path[0]] = unset(child, path[1:])
	}
	return value
}

// redact removes the secrets from a descriptor and lists those of its value.
func redact(d *settings.Descriptor, patterns [][]string) {
	conceal(d.Base, nil, patterns)
	conceal(d.User, nil, patterns)
	d.Secrets = append([]settings.Secret{}, conceal(d.Value, nil, patterns)...)
	for _, pattern := range patterns {
		listed := slices.ContainsFunc(d.Secrets, func(s settings.Secret) bool { return slices.Equal(s.Path, pattern) })
		if !listed && !slices.Contains(pattern, "*") {
			d.Secrets = append(d.Secrets, settings.Secret{Path: pattern})
		}
	}
}

func conceal(value any, path []string, patterns [][]string) (found []settings.Secret) {
	visit := func(step string, child any, remove func()) {
		at := append(slices.Clip(path), step)
		if !isSecret(at, patterns) {
			found = append(found, conceal(child, at, patterns)...)
			return
		}
		remove()
		found = append(found, settings.Secret{Path: at, Set: child != nil && child != ""})
	}
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			visit(key, value[key], func() { delete(value, key) })
		}
	case []any:
		for i, item := range value {
			visit(strconv.Itoa(i), item, func() { value[i] = nil })
		}
	}
	return found
}

func isSecret(path []string, patterns [][]string) bool {
	last := len(path) - 1
	return path[last] == "apiKey" || last > 0 && path[last-1] == "headers" ||
		slices.ContainsFunc(patterns, func(pattern []string) bool {
			return slices.EqualFunc(pattern, path, func(want, step string) bool { return want == "*" || want == step })
		})
}
