package sessioncli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dsh/dsh/core/sessiontext"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/realfile"
)

var errNoTexts = errors.New("this needs the row session-text, which is off")

func (cmd *command) search(ctx context.Context) error {
	asJSON, here, limit := cmd.flags.Bool("json", false, ""), cmd.flags.Bool("here", false, ""), cmd.flags.Int("limit", 0, "")
	if err := cmd.flags.Parse(cmd.args); err != nil {
		return err
	}
	texts, ok := sessiontext.Service.Lookup(cmd.c)
	if !ok {
		return errNoTexts
	}
	query := sessiontext.Query{Text: strings.Join(cmd.flags.Args(), " "), Limit: *limit}
	if *here {
		query.Cwd = cmd.cwd
	}
	results, err := texts.Search(ctx, query)
	if err != nil {
		return err
	}
	if *asJSON {
		return cmd.printJSON(append(jsonx.Must(results), '\n'))
	}
	for _, problem := range results.Problems {
		cmd.c.Log().Warn(problem)
	}
	if len(results.Sessions) == 0 {
		return fmt.Errorf("no session holds %q", query.Text)
	}
	for i, found := range results.Sessions {
		if i > 0 {
			cmd.say("")
		}
		cmd.showFound(found)
	}
	if results.More {
		cmd.say("\nOlder sessions hold it too; raise --limit to see them.")
	}
	return nil
}

func (cmd *command) showFound(found sessiontext.Found) {
	changed := time.UnixMilli(found.UpdatedAt).Format(minuteLayout)
	cmd.say("%s", oneLine(strings.Join([]string{found.ID, changed, found.Cwd, caption(found.Listing)}, "  ")))
	for _, match := range found.Matches {
		cmd.say("  %-9s  %s", match.Role, oneLine(match.Before+match.Text+match.After))
	}
	if more := found.Total - len(found.Matches); more > 0 {
		cmd.say("  and %d more", more)
	}
}

func (cmd *command) export(ctx context.Context) error {
	format, output := cmd.flags.String("format", "", ""), cmd.flags.StringP("output", "o", "", "")
	id, err := cmd.id(ctx)
	if err != nil {
		return err
	}
	texts, ok := sessiontext.Service.Lookup(cmd.c)
	if !ok {
		return errNoTexts
	}
	if *format == "" {
		*format = string(sessiontext.FormatOf(*output))
	}
	document, err := texts.Export(ctx, id, sessiontext.Format(*format))
	if err != nil {
		return err
	}
	if *output != "" {
		return document.Save(realfile.Join(cmd.cwd, *output))
	}
	_, err = cmd.out.WriteString(document.Content)
	return err
}
