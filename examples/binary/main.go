// Command binary is dsh with one more tool, written in Go.
package main

import (
	"context"
	"strings"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

type config struct {
	Ending string `json:"ending"`
}

type arguments struct {
	Text string `json:"text" jsonschema:"What to shout."`
}

var shout = kernel.Define(kernel.Spec[config]{
	Name:     "shout",
	Needs:    []kernel.Dep{tool.Service},
	Defaults: config{Ending: "!"},
	Setup: func(c *kernel.Context, config config) error {
		run := func(_ context.Context, _ *tool.Call, args arguments) (string, error) {
			return strings.ToUpper(args.Text) + config.Ending, nil
		}
		_, err := tool.Service.Get(c).Register(c, tool.New("shout", "Say a text loudly.", run))
		return err
	},
})

func main() { app.Main(app.With(shout)) }
