package script

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/internal/bridge"
	"github.com/dsh/dsh/kernel"
)

// upstreamServices are those of DeepSeek Harness that Go has a type for. To provide one is to replace it.
const upstreamServices = `agentDefaultModel agentLoop agentPresets agents appExit approval attachments clientModules cmdlineArgs
codeRuntime commands compaction connection credentials fs goals headlessStartup jobs llm loader lsp permissionPresets planMode
sandbox sandboxPolicy sessionPersistence sessionTitle sessions settings shell shellEnv skills spillStore subagents subprocess
systemPrompt terminals tokenMeter toolResultPruner tools userQuestions web webRuntime webServer webStartup workflowEngine workspaceRegistry`

// namesakes are plugins' services that have the name of one which only dsh has,
// such as usage. Their authors never knew of ours, so they live under another
// key: TypeScript finds the plugin's, and Go keeps its own.
type namesakes struct {
	providers sync.Map // the names that each *version in use was seen to provide
}

const namesakePrefix = "plugin:"

// namesakeOf takes the name of a service that Go has a type for.
func namesakeOf(name string) string {
	if slices.Contains(strings.Fields(upstreamServices), name) {
		return ""
	}
	return namesakePrefix + name
}

var provisions = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{regexp.MustCompile(`\.provide\("(\w+)"`), regexp.MustCompile(`super\(\w+, "(\w+)"`)}
})

// note reads what a version will provide, so that its consumers wait for that and don't start with ours.
func (n *namesakes) note(v *version, catalog *bridge.Catalog) {
	var names []string
	for _, pattern := range provisions() {
		for _, found := range pattern.FindAllStringSubmatch(v.script.Code, -1) {
			typed := slices.ContainsFunc(catalog.Points, func(point bridge.Point) bool {
				described := point.Describe()
				return described.Name == found[1] && described.Mode == kernel.ModeService
			})
			if typed && namesakeOf(found[1]) != "" {
				names = append(names, found[1])
			}
		}
	}
	n.providers.Store(v, names)
}

// need is an injected service. The kernel asks for its name when every row has been compiled.
type need struct {
	*namesakes
	name string
}

func (n need) ServiceName() string {
	for _, names := range n.providers.Range {
		if slices.Contains(names.([]string), n.name) {
			return namesakeOf(n.name)
		}
	}
	return n.name
}

func (n *namesakes) needs(names []string) (deps []kernel.Dep) {
	for _, name := range names {
		deps = append(deps, need{n, name})
	}
	return deps
}

// serviceOrNamesake prefers a plugin's service to dsh's of the same name.
func (known points) serviceOrNamesake(c *kernel.Context, name string, declared bool) (bridge.Any, error) {
	if known.services[name].Payload != nil {
		key := namesakePrefix + name
		if found, _ := known.service(c, key, true); found.Value.IsValid() { // an untyped service gives no error
			return found, nil
		}
		if _, provided := (kernel.Key[any]{Name: key}).Lookup(c); provided {
			return known.service(c, key, false)
		}
	}
	return known.service(c, name, declared)
}
