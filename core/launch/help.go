package launch

import (
	"slices"

	"github.com/spf13/pflag"
)

// WantsHelp reports whether the arguments ask for help, for a command that has no flags to parse.
func WantsHelp(args []string) bool {
	return slices.Contains(args, "--help") || slices.Contains(args, "-h")
}

// FlagHelp lists a command's own flags, and points to the launcher's.
func FlagHelp(flags *pflag.FlagSet) string {
	listed := pflag.NewFlagSet("", pflag.ContinueOnError)
	listed.SortFlags = flags.SortFlags
	flags.VisitAll(func(flag *pflag.Flag) {
		plain := *flag
		if flag.Value.Type() == "bool" {
			plain.Value = struct{ pflag.Value }{flag.Value} // or pflag writes [=true|false] after it
		}
		listed.AddFlag(&plain)
	})
	return listed.FlagUsages() + "\ndsh --help lists the flags of every command, such as --patch.\n"
}
