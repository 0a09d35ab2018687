package sandbox

import (
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/gitconfig"
)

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
	for entry := range gitconfig.Entries(text) {
		if entry.Odd {
			break // what follows may belong to another section than it seems to
		}
		if entry.Key == "" || slices.Contains(keys, entry.Key) {
			kept.WriteString(entry.Line)
		}
	}
	return kept.String()
}
