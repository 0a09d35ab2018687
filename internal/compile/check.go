package compile

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/evanw/esbuild/pkg/api"
)

// Check compiles a plugin as [Plugin] does, though its dependencies need not be
// installed. It returns the files that it read, and each reason why they would not load.
func Check(main string) (files []string, problems []error) {
	b := &build{inputs: Inputs{}, uninstalled: true}
	for _, message := range b.run(main).Errors {
		problems = append(problems, describe(filepath.Dir(main), []api.Message{message}))
	}
	return slices.Sorted(maps.Keys(b.inputs)), problems
}
