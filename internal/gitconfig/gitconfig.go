// Package gitconfig reads git's config files, where asking git would cost a
// process for each command or search. It follows no includes.
package gitconfig

import (
	"iter"
	"strings"
)

// An Entry is one line of a git config file.
type Entry struct {
	Line  string
	Key   string // "section.name" in lower case, without any subsection; empty if the line sets nothing
	Value string
	Odd   bool // git might read more into the line than we do
}

// Entries reads a git config line by line.
func Entries(text string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var section string
		for line := range strings.Lines(text) {
			entry, rest := Entry{Line: line}, strings.TrimSpace(line)
			entry.Odd = strings.HasSuffix(rest, `\`)
			if header, ok := strings.CutPrefix(rest, "["); ok {
				header, rest, _ = strings.Cut(header, "]")
				section, _, _ = strings.Cut(header, " ")
				rest = strings.TrimSpace(rest)
				entry.Odd = entry.Odd || rest != ""
			}
			if rest != "" && rest[0] != '#' && rest[0] != ';' {
				name, raw, _ := strings.Cut(rest, "=")
				entry.Key, entry.Value = strings.ToLower(section+"."+strings.TrimSpace(name)), value(raw)
			}
			if !yield(entry) {
				return
			}
		}
	}
}

func value(text string) string {
	text = strings.TrimSpace(text)
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		text, _, _ = strings.Cut(quoted, `"`)
	} else if at := strings.IndexAny(text, "#;"); at >= 0 {
		text = strings.TrimSpace(text[:at])
	}
	return text
}
