// Package tools provides the tools service: the registry and the pipeline that
// every call passes through. No call runs while a plugin that may be a policy
// is missing, unless the user approves it.
package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

// Config is the row's config.
type Config struct {
	// Mode defaults to DSH_TOOLS_MODE, or else native.
	Mode tool.Mode `json:"mode,omitzero"`
	// MaxParallelSubCalls bounds the overlapping calls of a batch that sets no bound of its own.
	MaxParallelSubCalls int `json:"maxParallelSubCalls"`
}

// Plugin is the row tools.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:     "@deepseek-ai/dsh-tools",
	Needs:    []kernel.Dep{prompt.Service},
	Defaults: Config{MaxParallelSubCalls: 10},
	Setup: func(c *kernel.Context, config Config) error {
		config.Mode = cmp.Or(config.Mode, tool.Mode(os.Getenv("DSH_TOOLS_MODE")), tool.Native)
		if err := checkMode(config.Mode); err != nil {
			return fmt.Errorf("mode or DSH_TOOLS_MODE: %w", err)
		}
		changed := func() { tool.Changed.Emit(c, kernel.Args{}) }
		r := &registry{
			c: c, config: config,
			tools:        kernel.NewTable[*registered](c, kernel.TableOptions{Kind: "tool", Changed: changed}),
			restrictions: kernel.NewTable[tool.Restriction](c, kernel.TableOptions{Kind: "restriction", Policy: true, Changed: changed}),
			guards:       kernel.NewTable[func(*tool.Call) (string, error)](c, kernel.TableOptions{Kind: "guard", Policy: true}),
			modes:        kernel.NewTable[tool.Mode](c, kernel.TableOptions{Kind: "presentation", Changed: changed}),
		}
		_, err := prompt.Service.Get(c).Tools(c, func(s agent.Subject) []*llm.ToolSchema { return r.Schemas(s.Agent) })
		return errors.Join(err, tool.Service.Provide(c, r))
	},
})

type registry struct {
	c            *kernel.Context
	config       Config
	tools        *kernel.Table[*registered]
	restrictions *kernel.Table[tool.Restriction]
	guards       *kernel.Table[func(*tool.Call) (string, error)]
	modes        *kernel.Table[tool.Mode]
}

type registered struct {
	*tool.Definition
	schema llm.ToolSchema
	// detachable is schema with run_in_background, if the tool allows that.
	detachable *llm.ToolSchema
	execute    func(context.Context, jsontext.Value, *tool.Call) (tool.Rendered, error)
}

type entry = kernel.Entry[*registered]

func (r *registry) Register(c *kernel.Context, d *tool.Definition) (kernel.Dispose, error) {
	if d == nil || d.Execute == nil {
		return nil, errors.New("a tool needs a name and an execute function")
	}
	// A provider refuses the whole request over one bad name or schema.
	if d.Name == "" || len(d.Name) > 64 || strings.ContainsFunc(d.Name, isNotInNames) {
		return nil, fmt.Errorf("tool %q: a name is 1 to 64 ASCII letters, digits, underscores and dashes", d.Name)
	}
	parameters := d.Parameters
	if len(parameters) == 0 {
		parameters = jsontext.Value(`{"type":"object","properties":{}}`)
	}
	if parameters.Kind() != '{' {
		return nil, fmt.Errorf("tool %q: parameters must be a JSON Schema object", d.Name)
	}
	schema := llm.ToolSchema{Name: d.Name, Description: strings.TrimSpace(d.Description), Parameters: parameters}
	execute := func(ctx context.Context, arguments jsontext.Value, call *tool.Call) (tool.Rendered, error) {
		value, err := d.Execute(ctx, arguments, call)
		return tool.Rendered{Value: value}, err
	}
	if d.ExecuteAndRender != nil {
		d = new(*d)
		execute, d.ExecuteAndRender = d.ExecuteAndRender, nil
	}
	return r.tools.Add(c, d.Name, &registered{d, schema, withBackground(d, schema), execute})
}

func isNotInNames(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

func (r *registry) Get(name string, a agent.Agent) *tool.Definition {
	if e := r.find(name, a); e != nil {
		return e.Value.Definition
	}
	return nil
}

func (r *registry) find(name string, a agent.Agent) *entry {
	scope := agent.ScopeOf(a)
	if e := r.tools.Get(scope, name); e != nil && permitted(e, r.restrictions.List(scope)) {
		return e
	}
	return nil
}

func (r *registry) Schemas(a agent.Agent) []*llm.ToolSchema {
	scope := agent.ScopeOf(a)
	entries, restrictions := r.tools.List(scope), r.restrictions.List(scope)
	schemas := make([]*llm.ToolSchema, 0, len(entries))
	for _, e := range entries {
		if permitted(e, restrictions) && (e.Value.Offered == nil || orZero(e, func() bool { return e.Value.Offered(a) })) {
			schemas = append(schemas, r.schemaFor(e.Value, a))
		}
	}
	slices.SortFunc(schemas, func(a, b *llm.ToolSchema) int { return cmp.Compare(a.Name, b.Name) })
	return schemas
}

// permitted applies each restriction to the tools that its scope inherits.
func permitted(e *entry, restrictions []*kernel.Entry[tool.Restriction]) bool {
	for _, restriction := range restrictions {
		if inherits(restriction.Owner, e.Owner) && excludes(restriction.Value, e.Name) {
			return false
		}
	}
	return true
}

// inherits reports whether what source registers lies outside heir's own layer.
func inherits(heir, source *kernel.Context) bool {
	return !heir.Scope().Encloses(source.Scope()) || tool.InPreset(source) && !tool.InPreset(heir)
}

func excludes(rule tool.Restriction, name string) bool {
	return rule.Allow != nil && !slices.Contains(rule.Allow, name) || slices.Contains(rule.Deny, name)
}

func (r *registry) Guard(c *kernel.Context, guard func(*tool.Call) (string, error)) (kernel.Dispose, error) {
	return r.guards.Add(c, "", guard)
}

func (r *registry) Restrict(c *kernel.Context, restriction tool.Restriction) (kernel.Dispose, error) {
	if c.Scope() == nil {
		return nil, errors.New("restrict needs a scoped context, such as agent.ctx")
	}
	for _, name := range slices.Concat(restriction.Allow, restriction.Deny) {
		if r.tools.Get(c.Scope(), name) == nil {
			return nil, fmt.Errorf("restrict: there is no tool %q", name)
		}
	}
	return r.restrictions.Add(c, "", restriction)
}

func (r *registry) PresentAs(c *kernel.Context, mode tool.Mode) (kernel.Dispose, error) {
	if err := checkMode(mode); err != nil {
		return nil, err
	}
	return r.modes.Add(c, "mode", mode)
}

func (r *registry) Presentation(a agent.Agent) tool.Mode {
	if e := r.modes.Get(agent.ScopeOf(a), "mode"); e != nil {
		return e.Value
	}
	return r.config.Mode
}

func checkMode(mode tool.Mode) error {
	if mode != tool.Native && mode != tool.Code && mode != tool.Both {
		return fmt.Errorf("%q is not one of native, code, both", mode)
	}
	return nil
}

func (r *registry) ExecutionMode(call *tool.Call) tool.Concurrency {
	if r.mayOverlap(call) {
		return tool.Concurrency{Kind: "parallel"}
	}
	return tool.Concurrency{Kind: "exclusive"}
}

func (r *registry) mayOverlap(call *tool.Call) bool {
	e := r.find(call.Name, call.Agent)
	return e != nil && e.Value.IsConcurrencySafe != nil && orZero(e, func() bool { return e.Value.IsConcurrencySafe(call.Arguments) })
}

// orZero asks a tool something for which no answer is a safe answer.
func orZero[T any](e *entry, ask func() T) (answer T) {
	err := e.Owner.Call(func() error { answer = ask(); return nil })
	if err != nil && !errors.Is(err, kernel.ErrClosed) {
		e.Owner.Log().Warn(err.Error(), "tool", e.Name)
	}
	return answer
}
