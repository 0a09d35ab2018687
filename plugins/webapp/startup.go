package webapp

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/kernel"
)

const help = `Usage: dsh web [flags]

Serves the browser app, prints an address that signs a browser in, and opens it.

Flags:
`

// Startup is the row web-startup. It reads the command line.
var Startup = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-web-app/startup",
	Needs: []kernel.Dep{launch.Service, launch.CmdlineArgs, launch.AppExit},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		run := launch.Service.Get(c)
		flags, err := parse(launch.CmdlineArgs.Get(c).Get(), run.Stdout)
		switch {
		case err == nil:
			return server.StartupService.Provide(c, flags)
		case errors.Is(err, pflag.ErrHelp):
			launch.AppExit.Get(c)(0)
		default:
			run.Report(err.Error() + "; see dsh web --help")
			launch.AppExit.Get(c)(1)
		}
		return nil
	},
})

func parse(args []string, stdout io.Writer) (*server.Startup, error) {
	var flags server.Startup
	f := pflag.NewFlagSet("dsh web", pflag.ContinueOnError)
	f.SortFlags, f.Usage = false, func() { fmt.Fprint(stdout, help, launch.FlagHelp(f)) }
	f.SetOutput(io.Discard)
	f.StringVar(&flags.Host, "host", "", "listen on this `address` (default 127.0.0.1)")
	port := f.Uint16("port", 3080, "listen on this `port`; 0 takes any free one")
	f.StringSliceVar(&flags.TrustedHosts, "trusted-host", nil, "also answer to this `host[:port]`, as behind a tunnel; may be repeated")
	noOpen := f.Bool("no-open", false, "don't open a browser")
	if err := f.Parse(args); err != nil {
		return nil, err
	}
	if f.NArg() > 0 {
		return nil, fmt.Errorf("dsh web takes no %q", f.Arg(0))
	}
	if net.ParseIP(flags.Host).IsUnspecified() {
		return nil, fmt.Errorf("--host %s would serve the whole network without encryption; use a tunnel, or name one address", flags.Host)
	}
	for _, host := range flags.TrustedHosts {
		if host == "" || strings.ContainsAny(host, "/@ *") {
			return nil, fmt.Errorf("--trusted-host takes host or host:port, not %q", host)
		}
	}
	if f.Changed("port") {
		flags.Port = new(int(*port))
	}
	flags.OpenBrowser = !*noOpen
	return &flags, nil
}
