package sandbox

import (
	"os"
	"slices"
	"strconv"
	"time"
)

const willName = "dsh-review"

// If dsh dies before it has reviewed a command, the helper starts this binary
// with the command's will. That process does the review here and never reaches main.
func init() {
	if len(os.Args) > 0 && os.Args[0] == willName {
		executeWill(os.Args[1:])
		os.Exit(0)
	}
}

// will holds all that [places.review] needs, as arguments. An empty one ends each list.
func (p *places) will(root string, before layout, started time.Time) []string {
	end := []string{""}
	head := []string{willName, strconv.FormatInt(started.UnixNano(), 10), p.user, root}
	return slices.Concat(head, before.writable, end, before.unborn, end, before.gitDirs, end)
}

func executeWill(args []string) {
	started, _ := strconv.ParseInt(args[0], 10, 64)
	p, root, rest := &places{user: args[1]}, args[2], args[3:]
	var before layout
	for _, list := range []*[]string{&before.writable, &before.unborn, &before.gitDirs} {
		end := slices.Index(rest, "")
		*list, rest = rest[:end], rest[end+1:]
	}
	p.review(root, before, time.Unix(0, started))
}
