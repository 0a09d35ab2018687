// Command custom is dsh with plugins that show what the launcher does to them.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/app"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/kernel"
)

type config struct {
	Say  jsontext.Value `json:"say,omitzero"`
	Does string         `json:"does"`
}

var probe = kernel.Define(kernel.Spec[config]{Name: "probe", Setup: func(c *kernel.Context, cfg config) error {
	fmt.Printf("up %s\n", cfg.Say)
	c.Defer("goodbye", func() { fmt.Printf("down %s\n", cfg.Say) })
	launch.Ready.On(c, func(kernel.Args) { fmt.Println("ready") })
	switch cfg.Does {
	case "fail":
		return errors.New("no \x1b[2Jdatabase")
	case "panic":
		panic("out of range")
	case "hang":
		select {}
	case "linger":
		c.Defer("linger", func() { fmt.Println("lingering"); select {} })
	case "echo":
		return echo(c, kernel.NoConfig{})
	}
	return nil
}})

func echo(c *kernel.Context, _ kernel.NoConfig) error {
	return launch.Run(c, func(_ context.Context, run *launch.Launch, args []string) error {
		_, err := fmt.Fprintf(run.Stdout, "%s %q\n", run.Profile, args)
		return err
	})
}

func main() {
	plain := kernel.Define(kernel.Spec[kernel.NoConfig]{Name: "echo", Setup: echo})
	needy := kernel.Define(kernel.Spec[kernel.NoConfig]{Name: "needy", Needs: []kernel.Dep{kernel.Key[any]{Name: "db"}}, Setup: echo})
	hello := kernel.Define(kernel.Spec[kernel.NoConfig]{Name: "hello", Setup: func(*kernel.Context, kernel.NoConfig) error {
		_, err := fmt.Println("hello from the binary")
		return err
	}})
	app.Main(app.With(hello), app.Extension{Plugins: []*kernel.Plugin{probe}, Commands: []launch.Command{
		{Name: "echo", Summary: "Print the arguments", Plugin: plain},
		{Name: "alone", Plugin: plain, Standalone: true},
		{Name: "needy", Plugin: needy},
	}})
}
