package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/kernel"
)

// How much of a broken tree is worth reading: causes, and further rows for each.
const (
	maxCauses = 5
	maxOthers = 3
)

// fault is a row that isn't running. Its cause completes the sentence "row X ...".
type fault struct {
	*entry
	cause string
}

// faults is an error that gives each cause once, with the rows that share it.
type faults []fault

func (list faults) orNil() error {
	if len(list) == 0 {
		return nil
	}
	return list
}

func (list faults) Error() string {
	var causes []string
	subjects := map[string][]string{}
	for _, f := range list {
		if subjects[f.cause] == nil {
			causes = append(causes, f.cause)
		}
		subjects[f.cause] = append(subjects[f.cause], f.subject())
	}
	var lines []string
	for _, cause := range causes[:min(len(causes), maxCauses)] {
		first, others := subjects[cause][0], subjects[cause][1:]
		if more := len(others) - maxOthers; more > 1 {
			others = append(others[:maxOthers], fmt.Sprint(more, " more"))
		}
		line := fmt.Sprintf("row %s %s", first, cause)
		if len(others) > 0 {
			line += " (likewise " + strings.Join(others, ", ") + ")"
		}
		lines = append(lines, line)
	}
	if len(causes) > maxCauses {
		lines = append(lines, "and more rows are broken")
	}
	return strings.Join(lines, "\n")
}

// subject names the row, with the place that the user can mend.
func (e *entry) subject() string {
	name := strings.Join(append(slices.Clip(e.labels), e.row.Label()), " > ")
	switch row := e.row; {
	case row.Config.At.File != "" && row.Config.At.File != row.At.File:
		return fmt.Sprintf("%s (%s)", name, row.Config.At)
	case !row.Layer.Shipped:
		return fmt.Sprintf("%s (%s)", name, row.At)
	}
	return name
}

// verify waits for the tree to settle and returns the rows that aren't running.
func (t *tree) verify(ctx context.Context) (broken, waiting faults, err error) {
	err = t.c.Kernel().Settle(ctx)
	if err != nil && !errors.Is(err, errTooSlow) {
		return nil, nil, err
	}
	for _, e := range t.running {
		if e.off || err == nil && e.fiber.State() == kernel.Active {
			continue
		}
		switch info := e.fiber.Inspect(); {
		case info.State == kernel.Failed:
			broken = append(broken, fault{e, info.Fault()})
		case isMoving(info):
			broken = append(broken, fault{e, errTooSlow.Error()})
		case len(info.Missing) > 0:
			waiting = append(waiting, fault{e, info.Fault() + ", which no running row provides"})
		}
	}
	return broken, waiting, nil
}

// blame prefers broken rows, as they are the likely reason why others wait.
// Among those that wait, the ones that miss least are nearest to the cause.
func blame(broken, waiting faults) error {
	if len(broken) > 0 {
		return broken
	}
	slices.SortStableFunc(waiting, func(a, b fault) int { return strings.Count(a.cause, ",") - strings.Count(b.cause, ",") })
	return waiting.orNil()
}

func isMoving(info kernel.Info) bool {
	return info.State == kernel.Loading || info.State == kernel.Unloading || slices.ContainsFunc(info.Children, isMoving)
}
