package sdk

import (
	_ "embed"
	"strings"
)

//go:embed reserved.txt
var ownedNames string

// Owns reports whether a specifier names a package that dsh supplies or
// replaces. Such a package is never installed.
func Owns(specifier string) bool {
	rest, scoped := strings.CutPrefix(specifier, "@deepseek-ai/")
	name, _, _ := strings.Cut(rest, "/")
	return name == "schemastery" || scoped && strings.Contains(ownedNames, "\n"+name+"\n")
}
