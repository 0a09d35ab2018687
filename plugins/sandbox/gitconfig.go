package sandbox

import (
	"iter"
	"slices"
	"strings"
)

// A configEntry is one line of a git config file.
type configEntry struct {
	line  string
	key   string // "section.name" in lower case, without any subsection; empty if the line sets nothing
	value string
	odd   bool // git might read more into the line than we do
}

// configEntries reads a git config line by line. Asking git would cost a process per command.
func configEntries(text string) iter.Seq[configEntry] {
	return func(yield func(configEntry) bool) {
		var section string
		for line := range strings.Lines(text) {
			entry, rest := configEntry{line: line}, strings.TrimSpace(line)
			entry.odd = strings.HasSuffix(rest, `\`)
			if header, ok := strings.CutPrefix(rest, "["); ok {
				header, rest, _ = strings.Cut(header, "]")
				section, _, _ = strings.Cut(header, " ")
				rest = strings.TrimSpace(rest)
				entry.odd = entry.odd || rest != ""
			}
			if rest != "" && rest[0] != '#' && rest[0] != ';' {
				name, value, _ := strings.Cut(rest, "=")
				entry.key, entry.value = strings.ToLower(section+"."+strings.TrimSpace(name)), configValue(value)
			}
			if !yield(entry) {
				return
			}
		}
	}
}

func configValue(text string) string {
	text = strings.TrimSpace(text)
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		text, _, _ = strings.Cut(quoted, `"`)
	} else if at := strings.IndexAny(text, "#;"); at >= 0 {
		text = strings.TrimSpace(text[:at])
	}
	return text
}

// plainKeys are what init, clone and their usual sequels set. None names a program.
const plainKeys = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
	core.precomposeunicode core.symlinks core.autocrlf core.eol core.quotepath core.worktree core.sparsecheckout
	core.sparsecheckoutcone index.sparse user.name user.email init.defaultbranch commit.gpgsign tag.gpgsign gc.auto
	pull.rebase pull.ff push.default lfs.repositoryformatversion extensions.objectformat extensions.refstorage
	extensions.partialclone extensions.worktreeconfig extensions.relativeworktrees remote.url remote.pushurl remote.fetch
	remote.tagopt remote.mirror remote.promisor remote.partialclonefilter branch.remote branch.merge branch.rebase
	submodule.url submodule.active`

// plainConfig returns a config without the lines that could make git run something.
func plainConfig(text string) string {
	var kept strings.Builder
	keys := strings.Fields(plainKeys)
	for entry := range configEntries(text) {
		if entry.odd {
			break // what follows may belong to another section than it seems to
		}
		if entry.key == "" || slices.Contains(keys, entry.key) {
			kept.WriteString(entry.line)
		}
	}
	return kept.String()
}
