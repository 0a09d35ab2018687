// Package todo provides todo_write, which keeps the agent's to-do list in the log.
package todo

import (
	"context"
	_ "embed" // for the Markdown beside this file
	"errors"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/plan"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	AllowParallel bool `json:"allowParallelInProgress"`
}

//go:embed tool.md
var description string

// Plugin is the row tool-todo.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-tool-todo",
	Needs:    []kernel.Dep{tool.Service},
	Defaults: Config{AllowParallel: true},
	Setup: func(c *kernel.Context, config Config) error {
		_, err := tool.Service.Get(c).Register(c, tool.Define(tool.Spec[plan.TodoList, written]{
			Name: "todo_write", Description: strings.TrimSpace(description), Effects: tool.NoEffects,
			Run: config.write, CallCard: card,
			Text: func(_ plan.TodoList, w written) string {
				return fmt.Sprintf("The list has %d pending, %d in progress, %d completed.", w.Counts.Pending, w.Counts.InProgress, w.Counts.Completed)
			},
		}))
		return err
	},
})

type written struct {
	Todos  []plan.Todo `json:"todos"`
	Counts counts      `json:"counts"`
}

type counts struct {
	Pending    int `json:"pending"`
	InProgress int `json:"inProgress"`
	Completed  int `json:"completed"`
}

func (c Config) write(_ context.Context, call *tool.Call, list plan.TodoList) (written, error) {
	if call.Agent == nil {
		return written{}, errors.New("a to-do list needs an agent")
	}
	seen, statuses := map[string]bool{"": true}, map[string]int{}
	for i := range list.Todos {
		item := &list.Todos[i]
		if item.Content = strings.TrimSpace(item.Content); seen[item.Content] {
			return written{}, tool.InvalidArgs("item %d is empty or repeats another", i+1)
		}
		seen[item.Content] = true
		statuses[item.Status]++
	}
	tally := counts{statuses["pending"], statuses["in_progress"], statuses["completed"]}
	if tally.InProgress > 1 && !c.AllowParallel {
		return written{}, tool.InvalidArgs("only one item may be in_progress")
	}
	_, err := plan.TodosWritten.Append(call.Agent.Session(), list)
	return written{list.Todos, tally}, err
}

func card(list plan.TodoList) *tool.Card {
	marks := map[string]string{"pending": "[ ]", "in_progress": "[~]", "completed": "[x]"}
	var lines []string
	for _, item := range list.Todos {
		lines = append(lines, "- "+marks[item.Status]+" "+item.Content)
	}
	return &tool.Card{Card: tool.GenericCard, Title: "Update the to-do list", Content: []llm.Block{llm.Text(strings.Join(lines, "\n"))}}
}
