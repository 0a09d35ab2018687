package search

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
)

// spill saves a list that is too long to show, and returns its path or "".
// A program that calls a tool gets the whole list as the value, and needs no file.
func (s *searcher) spill(call *tool.Call, write func(io.Writer)) string {
	store, ok := machine.Spill.Lookup(s.c)
	if !ok || call.Parent != nil {
		return ""
	}
	file, path, err := store.Create(call.Name + "-results.txt")
	if err == nil {
		buffered := bufio.NewWriterSize(file, 64<<10)
		write(buffered)
		err = errors.Join(buffered.Flush(), file.Close())
	}
	if err != nil {
		s.c.Log().Warn("the whole result could not be saved", "tool", call.Name, "error", err)
		return ""
	}
	return path
}

func whereTheRestIs(spillPath string) string {
	if spillPath == "" {
		return "Narrow the search to see the rest."
	}
	return "The whole list is in " + spillPath + " for read or grep."
}

func footer(note string) string {
	if note == "" {
		return ""
	}
	return "\n\n(" + note + ")"
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// meta is what the log keeps for a result's card.
type meta struct {
	Shape     string             `json:"shape"`
	Paths     []string           `json:"paths,omitzero"`
	Files     []tool.FileMatches `json:"files,omitzero"`
	Truncated bool               `json:"truncated"`
	Total     int                `json:"total"`
}

// fitting returns the longest head of items that encodes within a meta of limit bytes.
func fitting[T any](items []T, limit int) []T {
	const otherFields = 80
	size := otherFields
	for i, item := range items {
		if size += len(jsonx.Must(item)) + 1; size > limit {
			return items[:i]
		}
	}
	return items
}

func callCard(verb, pattern, path, include string) *tool.Card {
	title := verb + " " + pattern
	if path != "" {
		title += " in " + path
	}
	if include != "" {
		title += " (" + include + ")"
	}
	return &tool.Card{Card: tool.GenericCard, Title: title, Kind: "search", RawInput: jsonx.Must(pattern)}
}

func resultCard[A any](_ A, shown tool.Shown) *tool.Card {
	var m meta
	if shown.IsError || jsonx.Unmarshal(shown.Meta, &m) != nil || m.Shape == "" {
		return nil
	}
	return &tool.Card{Card: tool.SearchCard, Shape: m.Shape, Paths: m.Paths, Files: m.Files, Truncated: m.Truncated, Total: m.Total}
}
