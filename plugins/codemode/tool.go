package codemode

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/code"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/prompt"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

const runCode = "run_code"

//go:embed run_code.md
var description string

// PresentationConfig is the config of [Presentation].
type PresentationConfig struct {
	Mode tool.Mode `json:"mode"`
}

// Presentation sets the tool mode in its scope, such as a preset's.
var Presentation = kernel.Define(kernel.Spec[PresentationConfig]{
	Name:  "@deepseek-ai/dsh-agent-tool-presentation",
	Needs: []kernel.Dep{tool.Service},
	Setup: func(c *kernel.Context, config PresentationConfig) error {
		_, err := tool.Service.Get(c).PresentAs(c, config.Mode)
		return err
	},
})

// Tool is the row tool-run-code. It gives the modes code and both their meaning.
var Tool = kernel.Define(kernel.Spec[kernel.NoConfig]{
	Name:  "@deepseek-ai/dsh-tool-run-code",
	Needs: []kernel.Dep{tool.Service},
	Setup: func(c *kernel.Context, _ kernel.NoConfig) error {
		m := &mode{c: c, tools: tool.Service.Get(c)}
		m.definition = tool.Define(tool.Spec[args, output]{
			Name: runCode, Description: description, Run: m.run,
			Effects: tool.NoEffects, // each inner call is judged and synced by its own
			Text:    func(_ args, value output) string { return value.text("(no output)") },
			CallCard: func(a args) *tool.Card {
				return &tool.Card{Card: tool.GenericCard, Kind: "execute", Title: a.Description, Content: []llm.Block{llm.Text(a.Code)}}
			},
		})
		m.definition.Offered = func(a agent.Agent) bool { return m.tools.Presentation(a) != tool.Native }
		prompt.Assembling.On(c, m.present)
		tool.Execute.On(c, m.refuseDirect)
		_, err := m.tools.Register(c, m.definition)
		return err
	},
})

type mode struct {
	c          *kernel.Context
	tools      tool.Tools
	definition *tool.Definition
	typings    typings
}

type args struct {
	Code        string `json:"code"`
	Description string `json:"description" jsonschema:"What it does, in a few words."`
}

type output struct {
	Logs   []string       `json:"logs"`
	Result jsontext.Value `json:"result,omitzero"`
}

func (o output) text(otherwise string) string {
	lines := slices.Clip(o.Logs)
	if o.Result != nil {
		text := string(o.Result)
		if o.Result.Kind() == '"' {
			_ = jsonx.Unmarshal(o.Result, &text) // the engine wrote it
		}
		lines = append(lines, text)
	}
	if len(lines) == 0 {
		return otherwise
	}
	return strings.Join(lines, "\n")
}

func (m *mode) refuseDirect(ctx context.Context, call *tool.Call, next kernel.Next[tool.Result]) (tool.Result, error) {
	if call.Agent != nil && call.Parent == nil && call.Name != runCode && m.tools.Presentation(call.Agent) == tool.Code {
		return tool.Failure(tool.Errorf("ToolNotFoundError", tool.CodeUnknownTool, "only %s can be called directly: call tools.%s from a program", runCode, call.Name)), nil
	}
	return next(ctx)
}

// present adds the typings and, in the mode code, takes the other tools off the list.
func (m *mode) present(ctx context.Context, draft prompt.Draft, next kernel.Next[*prompt.Assembly]) (*prompt.Assembly, error) {
	assembly, err := next(ctx)
	a := draft.Subject.Agent
	presentation := m.tools.Presentation(a)
	if err != nil || assembly == nil || presentation == tool.Native {
		return assembly, err
	}
	if m.tools.Get(runCode, a) == nil {
		if presentation == tool.Both || a == nil {
			return assembly, nil
		}
		// A list of allowed tools must not take away the only way to call them.
		withdraw, err := m.tools.Register(m.c.In(agent.ScopeOf(a)), m.definition)
		if err != nil {
			return nil, err
		}
		a.Ctx().Defer(runCode, withdraw)
	}
	text := m.typings.of(m.tools, a, withoutRunCode(assembly.Tools), presentation == tool.Code)
	assembly.Sections = append(assembly.Sections, prompt.Part{Name: "tools:sdk", Text: text, Literal: true})
	if presentation == tool.Code {
		assembly.Tools = []*llm.ToolSchema{{Name: runCode, Description: strings.TrimSpace(description), Parameters: m.definition.Parameters}}
	}
	return assembly, nil
}

func withoutRunCode(schemas []*llm.ToolSchema) []*llm.ToolSchema {
	return slices.DeleteFunc(slices.Clone(schemas), func(s *llm.ToolSchema) bool { return s.Name == runCode })
}

func (m *mode) run(ctx context.Context, call *tool.Call, a args) (output, error) {
	if m.tools.Presentation(call.Agent) == tool.Native {
		return output{}, tool.Errorf("ToolNotFoundError", tool.CodeUnknownTool, "there is no tool %q in the tool mode native", runCode)
	}
	runtime, ok := code.Service.Lookup(m.c)
	if !ok {
		return output{}, errors.New("no plugin provides the service codeRuntime")
	}
	d := newDispatcher(m.c, m.tools, call)
	result, err := runtime.Run(ctx, code.Request{Program: a.Code, Bindings: []code.Namespace{d.namespace()}})
	if err != nil {
		return output{}, err
	}
	value := output{Logs: result.Logs, Result: result.Value}
	if result.Error != nil {
		return output{}, tool.Errorf("CodeRunFailedError", "CODE_RUN_FAILED", "the program failed (%s): %s",
			result.Error.Kind, strings.TrimSpace(result.Error.Message+"\n"+value.text("")))
	}
	if n := d.dropped.Load(); n > 0 {
		value.Logs = append(value.Logs, fmt.Sprintf("[the program ended before %d of its calls, which were cancelled]", n))
	}
	return value, nil
}
