package packages

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/envfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/treeview"
	"github.com/dsh/dsh/kernel"
)

// trialLimit outlasts an import and a start that both hang, which inspect reports by itself.
const trialLimit = 25 * time.Second

// tryOut refuses a bundle with a row that fails at its start, as that would end every run.
// The rows start in another process: a plugin may be an app, which reads input and exits.
func (in *install) tryOut(ctx context.Context, rows []launch.Row) error {
	scripted := func(row launch.Row) bool {
		return row.Origin == in.name && !row.Disabled && !slices.ContainsFunc(in.loader.Plugins(), named(row.Name))
	}
	if !slices.ContainsFunc(rows, scripted) {
		return nil
	}
	if _, err := exec.LookPath("node"); err != nil {
		in.notef("it needs Node 20 or later, and there is no node on PATH")
		return nil
	}
	started, err := in.inspectApart(ctx)
	if err != nil {
		in.notef("its start could not be checked, as happens if it is an app: %v", err)
		return context.Cause(ctx)
	}
	var faults []error
	for _, row := range started {
		switch {
		case strings.Contains(row.Error, "invalid config"): // the user's to give, once the row exists
			in.notef("row %s needs a config in the profile's patch before it can start: %s", row.ID, row.Error)
		case row.State == kernel.Failed.String():
			faults = append(faults, fmt.Errorf("%s: row %s fails at its start: %s", in.name, row.ID, row.Error))
		case slices.ContainsFunc(row.WaitsFor, isLacked):
			in.notef("row %s waits for the service %s, which dsh does not have. Runs will stop or ask before each tool call, until you run: dsh plugin --profile %s disable %[1]s",
				row.ID, row.WaitsFor[slices.IndexFunc(row.WaitsFor, isLacked)], in.run.Profile)
		case len(row.WaitsFor) > 0 && in.run.Profile == "headless": // elsewhere the app, which is left out, may provide it
			in.notef("row %s waits for the service %s; until a row provides it, dsh run won't start", row.ID, strings.Join(row.WaitsFor, ", "))
		case row.State == kernel.Loading.String():
			faults = append(faults, fmt.Errorf("%s: the start of row %s hangs", in.name, row.ID))
		}
	}
	if faults != nil {
		faults = append(faults, errors.New("nothing was changed; --no-trial installs it without starting it"))
	}
	return errors.Join(faults...)
}

func isLacked(service string) bool {
	return slices.Contains(strings.Split(lackedServices, "|"), service)
}

func (in *install) inspectApart(ctx context.Context) (rows []treeview.Row, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	inspect := exec.CommandContext(ctx, self, "plugin", "--profile", in.run.Profile, "inspect", "--json", "--", in.name)
	inspect.Env, inspect.WaitDelay = envfile.TrustedEnviron(), time.Second
	out, err := inspect.Output()
	if err != nil {
		return nil, err
	}
	err = jsonx.Unmarshal(out, &rows)
	return rows, err
}
