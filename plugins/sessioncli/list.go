package sessioncli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/jsonx"
)

const (
	minuteLayout = "2006-01-02 15:04"
	titleBytes   = 72
)

func (cmd *command) list(ctx context.Context) error {
	asJSON, here := cmd.flags.Bool("json", false, ""), cmd.flags.Bool("here", false, "")
	if err := cmd.flags.Parse(cmd.args); err != nil {
		return err
	}
	if cmd.flags.NArg() > 0 {
		return fmt.Errorf("sessions list takes no arguments, got %q", cmd.flags.Arg(0))
	}
	listings, err := cmd.store.List(ctx)
	if err != nil {
		return err
	}
	if *here {
		listings = slices.DeleteFunc(listings, func(l session.Listing) bool { return l.Cwd != cmd.cwd })
	}
	switch {
	case *asJSON:
		return cmd.printJSON(append(jsonx.Must(listings), '\n'))
	case len(listings) == 0:
		_, err := fmt.Fprintln(cmd.out, `No sessions yet. Start one with: dsh run "the task"`)
		return err
	}
	table := tabwriter.NewWriter(cmd.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tCHANGED\tFOLDER\tTITLE")
	for _, l := range listings {
		changed := time.UnixMilli(l.UpdatedAt).Format(minuteLayout)
		fmt.Fprintln(table, oneLine(l.ID)+"\t"+changed+"\t"+oneLine(l.Cwd)+"\t"+oneLine(caption(l)))
	}
	return table.Flush()
}

func caption(l session.Listing) string {
	switch {
	case l.Problem != "":
		return "(" + l.Problem + ")"
	case l.Origin == session.FromSubagent:
		return "(subagent) " + brief(l.Title, titleBytes)
	case l.ParentSession != "":
		return "(fork) " + brief(l.Title, titleBytes)
	}
	return brief(l.Title, titleBytes)
}

func brief(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return cut.Head(text, size) + "…"
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return r
	}, inert.Text(text))
}

func (cmd *command) printJSON(encoded []byte) error {
	_, err := cmd.out.Write(inert.JSON(encoded))
	return err
}
