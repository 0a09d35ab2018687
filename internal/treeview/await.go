package treeview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
)

// childPatience is short, as nothing says that a row's child plugins ever finish starting.
const childPatience = 2 * time.Second

// Await waits for rows that have just been mounted, and names those that aren't running.
func Await(ctx context.Context, rows []launch.Row) error {
	ctx, cancel := context.WithTimeout(ctx, kernel.Patience)
	defer cancel()
	rows = slices.DeleteFunc(slices.Clone(rows), func(row launch.Row) bool { return row.Fiber == nil })
	// A row that waits for another's service starts only after that one has.
	for range rows {
		for _, row := range rows {
			_ = row.Fiber.Wait(ctx) // its state tells
		}
		if !slices.ContainsFunc(rows, func(row launch.Row) bool { return row.Fiber.State() != kernel.Active }) {
			brief, stop := context.WithTimeout(ctx, childPatience)
			defer stop()
			for _, row := range rows {
				awaitChildren(brief, row.Fiber)
			}
			return nil
		}
	}
	var faults []error
	for _, row := range rows {
		if info := row.Fiber.Inspect(); info.State != kernel.Active {
			faults = append(faults, fmt.Errorf("row %s (%s) %s", row.ID, row.Place, info.Fault()))
		}
	}
	return errors.Join(faults...)
}

func awaitChildren(ctx context.Context, f *kernel.Fiber) {
	for _, child := range f.Children() {
		_ = child.Wait(ctx) // a child's failure is reported by itself, and does not fail its row
		awaitChildren(ctx, child)
	}
}
