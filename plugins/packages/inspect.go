package packages

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/internal/treeview"
)

func (cmd *command) inspect(context.Context) error {
	rows := treeview.Of(launch.LoaderService.Get(cmd.c).Rows())
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.ID, row.Name, row.Origin)
	}
	for _, id := range cmd.args {
		if !slices.Contains(ids, id) {
			return fmt.Errorf("profile %s has no row or bundle %q%s", cmd.run.Profile, id, suggest.Hint(id, ids))
		}
	}
	rows = slices.DeleteFunc(rows, func(row treeview.Row) bool {
		return len(cmd.args) > 0 && !slices.ContainsFunc(cmd.args, func(id string) bool { return id == row.ID || id == row.Name || id == row.Origin })
	})
	if cmd.json {
		return cmd.printJSON(rows)
	}
	cmd.printf("%s", strings.TrimSpace(treeview.Text(rows)))
	return nil
}
