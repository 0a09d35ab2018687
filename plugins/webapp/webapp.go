// Package webapp is the app dsh web: its command line, its page and its address.
package webapp

import (
	"context"
	_ "embed" // for the prompt
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

// Config is the config of the row web-runtime.
type Config struct {
	OpenBrowser bool `json:"openBrowser"`
	PrintURL    bool `json:"printUrl"`
	// SurfaceContext tells the model that its answers are drawn in a browser.
	SurfaceContext bool `json:"surfaceContext"`
	// TrustedHosts adds to the command line's.
	TrustedHosts []string `json:"trustedHosts,omitzero"`
}

// Plugin is the row web-runtime.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-web-app",
	Needs:    []kernel.Dep{launch.Service, launch.Attended, server.StartupService, server.Service, server.ConnectionService},
	Defaults: Config{OpenBrowser: true, PrintURL: true, SurfaceContext: true},
	Setup: func(c *kernel.Context, config Config) error {
		web, run := server.Service.Get(c), launch.Service.Get(c)
		pages := server.ConnectionService.Get(c)
		launch.Attended.Get(c).TakeNotices(c, func(notice launch.Notice) {
			run.Report(notice.Text)
			pages.Broadcast("host/notice", []jsontext.Value{jsonx.Must(notice)})
		})
		launch.Ready.On(c, func(kernel.Args) {
			if config.PrintURL {
				fmt.Fprintln(run.Stdout, "dsh web:", web.SignInURL(false))
			}
			remote := os.Getenv("SSH_CONNECTION") != "" || os.Getenv("SSH_TTY") != ""
			if config.OpenBrowser && server.StartupService.Get(c).OpenBrowser && !remote {
				// Other processes can read a command line, so its token works only once.
				openBrowser(c, web.SignInURL(true))
			}
		})
		trusted := slices.Concat(config.TrustedHosts, server.StartupService.Get(c).TrustedHosts)
		_, err := web.Admit(c, server.Admission{TrustedHosts: trusted})
		if config.SurfaceContext {
			c.Mount(surface, kernel.Options{})
		}
		return errors.Join(err, server.RuntimeService.Provide(c, &server.Runtime{TrustedHosts: trusted}), servePage(c, web), server.Handle(c, "host.describe", func(context.Context, struct{}) (any, error) {
			home, _ := os.UserHomeDir() // without one, paths are shown in full
			return map[string]string{"version": run.Version, "cwd": run.Cwd, "home": home, "platform": runtime.GOOS}, nil
		}))
	},
})

//go:embed surface.md
var surfaceText string

var surface = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-web-app/surface",
	Needs: []kernel.Dep{prompt.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		_, err := prompt.Service.Get(c).Section(c, prompt.Section{Name: "app:web-surface", Order: 90, Text: prompt.Static(surfaceText)})
		return err
	},
})

// openBrowser does not use the subprocess service, as the browser is to outlive dsh.
func openBrowser(c *kernel.Context, url string) {
	command := exec.Command("xdg-open", url)
	switch runtime.GOOS {
	case "darwin":
		command = exec.Command("open", url)
	case "windows":
		command = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	go func() {
		if err := command.Run(); err != nil {
			c.Log().Info("no browser was opened: " + err.Error())
		}
	}()
}
