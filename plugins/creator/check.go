package creator

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/dsh/dsh/sdk"
)

// maxCode is about as much as a person will read before approving.
const maxCode = 64 << 10

// check refuses code that would do other than it shows.
func (a runArgs) check() error {
	if a.Name == "" || len(a.Name) > 64 || strings.Trim(a.Name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return errors.New("the name must be up to 64 lower-case letters, digits and dashes")
	}
	if len(a.Code) > maxCode {
		return fmt.Errorf("the code is longer than %d KiB; write a bundle and install it", maxCode>>10)
	}
	for _, r := range strings.ReplaceAll(a.Code, "\r\n", "\n") {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			return fmt.Errorf("the code holds the invisible character %U; write it as an escape", r)
		}
	}
	imports := func(build api.PluginBuild) {
		build.OnResolve(api.OnResolveOptions{Filter: ".*"}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
			if strings.Contains(args.Path, "..") || !strings.HasPrefix(args.Path, "node:") && !sdk.Reserved(args.Path) {
				return api.OnResolveResult{}, fmt.Errorf("%s can't be imported, as the user would not have seen it; only node: modules and dsh's own can", args.Path)
			}
			return api.OnResolveResult{External: true}, nil
		})
	}
	result := api.Build(api.BuildOptions{
		Stdin:  &api.StdinOptions{Contents: a.Code, Sourcefile: a.Name + ".ts", Loader: api.LoaderTS},
		Bundle: true, Format: api.FormatESModule, Plugins: []api.Plugin{{Name: "imports", Setup: imports}},
	})
	if len(result.Errors) > 0 {
		return errors.New(strings.TrimSpace(api.FormatMessages(result.Errors[:1], api.FormatMessagesOptions{})[0]))
	}
	return nil
}
