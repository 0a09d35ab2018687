// Package treeview describes running plugins for people and for the model.
package treeview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
)

// Row is a configured plugin as it is now.
type Row struct {
	launch.Row
	Status
}

// Status is a plugin's state, with all that it has mounted.
type Status struct {
	State      string   `json:"state"`
	Error      string   `json:"error,omitzero"`
	WaitsFor   []string `json:"waitsFor,omitzero"`
	Registered []string `json:"registered,omitzero"`
	Children   []Child  `json:"children,omitzero"`
}

// Child is a plugin that another has mounted.
type Child struct {
	ID string `json:"id"`
	Status
}

// Of looks at rows.
func Of(rows []launch.Row) []Row {
	seen := make([]Row, len(rows))
	for i, row := range rows {
		if seen[i] = (Row{row, Status{State: "disabled"}}); row.Fiber != nil {
			seen[i].Status = statusOf(row.Fiber.Inspect())
		}
	}
	return seen
}

func statusOf(info kernel.Info) Status {
	s := Status{State: info.State.String(), Error: info.Error, WaitsFor: info.Missing}
	for _, effect := range info.Effects {
		s.Registered = append(s.Registered, strings.TrimSpace(effect))
	}
	for _, child := range info.Children {
		s.Children = append(s.Children, Child{child.ID, statusOf(child)})
	}
	return s
}

// Text gives a line for each plugin, and below it what it waits for or has registered.
func Text(rows []Row) string {
	var out strings.Builder
	for _, row := range rows {
		title := strings.Join(append(slices.Clip(row.Groups), row.ID), " > ")
		if row.Name != row.ID {
			title += " (" + row.Name + ")"
		}
		row.write(&out, "", title)
	}
	return out.String()
}

func (s Status) write(out *strings.Builder, indent, title string) {
	fmt.Fprintf(out, "%s%s: %s\n", indent, title, s.State)
	indent += "    "
	for _, line := range [][2]string{{"error: ", s.Error}, {"waits for: ", strings.Join(s.WaitsFor, ", ")}, {"", strings.Join(s.Registered, ", ")}} {
		if line[1] != "" {
			fmt.Fprintln(out, indent+line[0]+strings.ReplaceAll(line[1], "\n", "\n"+indent))
		}
	}
	for _, child := range s.Children {
		child.write(out, indent, child.ID)
	}
}

// Names lists what a plugin and its children have registered of one kind, such as "tool".
func (s Status) Names(kind string) (names []string) {
	for _, effect := range s.Registered {
		if name, ok := strings.CutPrefix(effect, kind+" "); ok {
			names = append(names, name)
		}
	}
	for _, child := range s.Children {
		names = append(names, child.Names(kind)...)
	}
	return names
}
