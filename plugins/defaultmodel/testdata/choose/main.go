// Command choose is dsh with a plugin that saves a new default model.
package main

import (
	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

func main() {
	app.Main(app.With(kernel.Define(kernel.Spec[kernel.NoConfig]{
		Name:  "choose",
		Needs: []kernel.Dep{llm.DefaultModel},
		Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
			return llm.DefaultModel.Get(c).SaveSelection(c.Lifetime(), llm.Selection{Provider: "deepseek-official", Model: "new"})
		},
	})))
}
